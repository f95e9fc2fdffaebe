import { ensureStore } from '../core/local/minio.ts';
import type { Run } from '../core/schemas/run.ts';
import { openStore, type Store } from '../core/store/store.ts';

/** The store that the environment names, or else the local one, which is started if need be. */
export async function connectStore(): Promise<Store> {
  return openStore(await ensureStore());
}

/** `reference` is an id, a unique prefix of one, `latest` or `previous`. */
export async function openRun(reference: string): Promise<{ store: Store; run: Run }> {
  const store = await connectStore();
  return { store, run: await store.runs.resolve(reference) };
}
