import { randomUUID } from 'node:crypto';
import { messageOf, UsageError } from '../schemas/errors.ts';
import type { StoreConfig } from '../store/objects.ts';
import type { TemporalConfig } from './config.ts';

const TIMEOUT_MS = 5000;
/** About the size of a long trace. A nearly full store may still take a few bytes. */
const PROBE_BYTES = 2 ** 20;

/** Rejects, with the fix, unless the server answers and has the namespace. */
export async function reachTemporal({ address, namespace, apiKey, tls }: TemporalConfig): Promise<void> {
  const { Connection } = await import('./temporal-connection.ts');
  const connection = Connection.lazy({ address, apiKey, tls, interceptors: [] });
  try {
    const describe = () => connection.workflowService.describeNamespace({ namespace });
    await connection.withDeadline(Date.now() + TIMEOUT_MS, describe);
  } catch (cause) {
    const fix = 'Check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS_*.';
    throw new UsageError(`Temporal at ${address} cannot be used: ${messageOf(cause).trim()}\n${fix}`, { cause });
  } finally {
    await connection.close();
  }
}

/** Rejects, with the fix, unless the store answers and can be written to now. Creates a missing bucket. */
export async function reachStore(config: StoreConfig): Promise<void> {
  const { openStore } = await import('../store/store.ts');
  try {
    const { objects } = await openStore(config);
    const key = `probes/${randomUUID()}`;
    await objects.put(key, Buffer.alloc(PROBE_BYTES));
    await objects.remove([key]);
  } catch (cause) {
    const { code = '' } = ((cause as Error).cause ?? {}) as { code?: string };
    const fix = /StorageFull|Quota|InsufficientCapacity/.test(code)
      ? 'The store is full. Make room on its disk, raise its quota, or delete old runs with `passk prune`.'
      : 'Check PASSK_S3_ENDPOINT, PASSK_S3_BUCKET, AWS_REGION, and AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE.';
    throw new UsageError(`${messageOf(cause)}\n${fix}`, { cause });
  }
}
