import { ensureStore } from '../core/local/minio.ts';
import { openStore, type Store } from '../core/store/store.ts';

/** The store that the environment names, or else the local one, which is started if need be. */
export async function connectStore(): Promise<Store> {
  return openStore(await ensureStore());
}
