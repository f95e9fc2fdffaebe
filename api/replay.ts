import { ensureDocker } from '../core/local/docker.ts';
import { createEngine } from '../core/sandbox/engine.ts';
import type { Result } from '../core/schemas/result.ts';
import { openImageStore } from '../core/store/images.ts';
import { type Replay, replayTrial } from '../core/trial/replay.ts';
import { connectStore } from './open-store.ts';
import { resolveTrial } from './run-reference.ts';

/** Runs a trial again in a fresh sandbox, from its recorded model replies. */
export async function replayStoredTrial(
  reference: string,
  taskId: string,
  trial: number,
): Promise<{ recorded: Result; replayed: Replay }> {
  const store = await connectStore();
  const { run, entry, trace: recorded } = await resolveTrial(store, reference, taskId, trial);
  const engine = await createEngine({ dockerHost: await ensureDocker(), imageStore: openImageStore(store) });
  const replayed = await replayTrial({ store, engine }, { run, index: entry.index, recorded }).finally(() =>
    engine.close(),
  );
  return { recorded: entry.result, replayed };
}
