import type { ModelCall, ModelResponse } from '../models/types.ts';
import type { JournalCall } from '../schemas/trial-records.ts';
import { hashBytes } from '../util/hash.ts';
import type { AgentClock } from './clock.ts';
import { callOptions, type Scene } from './scene.ts';

/** Answers from the trial's memory where it can, and otherwise asks the provider and remembers. */
export async function callOrRecall(
  scene: Scene,
  call: ModelCall,
  { signal, clock }: { signal: AbortSignal; clock: AgentClock },
): Promise<{ journalled: JournalCall; response: ModelResponse }> {
  const request_hash = hashBytes(JSON.stringify([call.model, call.request])).slice(0, 32);
  const recalled = scene.memory.recall(request_hash);
  if (recalled) {
    clock.catchUp(recalled);
    return { journalled: recalled, response: recalled };
  }

  const at = clock.seconds;
  const response = await scene.models.call(call, {
    ...callOptions(scene, call.model, signal),
    pauseClock: (since) => clock.pause(since),
  });
  const { reply, usage, raw_usage, cost_usd } = response;
  const journalled = { reply, usage, raw_usage, cost_usd, request_hash, at, seconds: clock.since(at) };
  scene.memory.remember(journalled);
  scene.memory.spend(cost_usd);
  return { journalled, response };
}
