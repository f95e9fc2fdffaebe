import { keys } from '../../core/store/keys.ts';
import type { Store } from '../../core/store/store.ts';
import { within } from '../../core/util/deadline.ts';

const SLOW_MS = 1_500;
const SILENT_MS = 2_500;

/**
 * The store's client waits out an outage for 90 s, which suits a trial, but would leave a page looking live. Whenever
 * an answer is slow, this asks the store for one small object, and rejects if that too stays away.
 */
export function watchStore(store: Store): <Value>(work: Promise<Value>) => Promise<Value> {
  let probe: Promise<boolean> | undefined;
  async function ask(): Promise<boolean> {
    try {
      return (await store.objects.get(keys.marker)) !== undefined;
    } finally {
      probe = undefined;
    }
  }

  return async (work) => {
    const boxed = work.then((value) => ({ value }));
    for (;;) {
      const done = await within(SLOW_MS, boxed);
      if (done) return done.value;
      probe ??= ask();
      if ((await within(SILENT_MS, Promise.race([probe, boxed]))) === undefined) {
        throw new Error('The store does not answer.');
      }
    }
  };
}
