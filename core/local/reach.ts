import { messageOf, UsageError } from '../schemas/errors.ts';
import type { StoreConfig } from '../store/objects.ts';
import type { TemporalConfig } from './config.ts';

const TIMEOUT_MS = 5000;

/** Rejects, with the mend, unless the server answers and has the namespace. */
export async function reachTemporal({ address, namespace, apiKey, tls }: TemporalConfig): Promise<void> {
  const { Connection } = await import('@temporalio/client');
  const connection = Connection.lazy({ address, apiKey, tls, interceptors: [] });
  try {
    const describe = () => connection.workflowService.describeNamespace({ namespace });
    await connection.withDeadline(Date.now() + TIMEOUT_MS, describe);
  } catch (cause) {
    const mend = 'Check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS_*.';
    throw new UsageError(`Temporal at ${address} cannot be used: ${messageOf(cause).trim()}\n${mend}`, { cause });
  } finally {
    await connection.close();
  }
}

/** Rejects, with the mend, unless the store answers and takes conditional writes. Creates a missing bucket. */
export async function reachStore(config: StoreConfig): Promise<void> {
  const { openStore } = await import('../store/store.ts');
  await openStore(config).catch((cause: unknown) => {
    const mend = 'Check PASSK_S3_ENDPOINT, PASSK_S3_BUCKET, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION.';
    throw new UsageError(`${messageOf(cause)}\n${mend}`, { cause });
  });
}
