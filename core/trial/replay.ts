import { ruleResult } from '../graders/grade.ts';
import { observe } from '../graders/observe.ts';
import type { Models } from '../models/types.ts';
import type { Engine } from '../sandbox/types.ts';
import { AgentStop, Fault, UsageError } from '../schemas/errors.ts';
import { canonicalJson } from '../schemas/json.ts';
import { meteredReplySchema } from '../schemas/model.ts';
import { trialAt } from '../schemas/plan.ts';
import type { Result } from '../schemas/result.ts';
import type { Run } from '../schemas/run.ts';
import type { Task } from '../schemas/task.ts';
import { taskOf } from '../schemas/task-of.ts';
import { type ToolCallEvent, type Trace, toolCallsIn } from '../schemas/trace.ts';
import type { Store } from '../store/store.ts';
import { attemptTrial } from './attempt.ts';
import type { Memory } from './journal.ts';

export interface Divergence {
  /** Null where the two traces first differ after the last step. */
  step: number | null;
  what: string;
  recorded: string;
  replayed: string;
}

export interface Replay {
  trace: Trace;
  /** Graded by rule checks alone, since no judge is asked. */
  result: Result | null;
  divergence: Divergence | null;
}

const NO_PROVIDER: Models = {
  check: () => undefined,
  call: () => Promise.reject(new AgentStop('crashed', 'The agent asked for more replies than were recorded')),
  callAside: () =>
    Promise.reject(
      new Fault('Embeddings are not recorded, so they cannot be replayed', { source: 'provider', remedy: 'give_up' }),
    ),
  close: async () => undefined,
};

/** Runs a trial again in a fresh sandbox, on the replies that its trace holds. Nothing is stored. */
export async function replayTrial(
  { store, engine }: { store: Store; engine: Pick<Engine, 'start' | 'openFolder' | 'runtimeImage'> },
  { run, index, recorded }: { run: Run; index: number; recorded: Trace },
): Promise<Replay> {
  if (recorded.origin === 'production') {
    throw new UsageError('A production trace has no sandbox to replay in. `passk promote` makes a task of it.');
  }
  const { signal } = new AbortController();
  const suite = await store.suites.get(run.suite.hash);
  const planned = trialAt(run, index);
  const task = withRecordedUser(taskOf(suite, planned.task.task_id), recorded);
  const { readBlob, openBlob } = store.suites;
  const context = {
    run,
    suite,
    task,
    planned,
    readBlob,
    openBlob,
    signal,
    retries: 0,
    models: NO_PROVIDER,
    memory: repliesOf(recorded),
  };
  const { trace, fault } = await attemptTrial(context, engine);
  if (trace.stop_reason === null) throw fault;
  const trial = { ...context, run: { ...run, judge: null }, trace };
  const result = ruleResult({ ...trial, observed: await observe(trial, engine) });
  return { trace, result, divergence: firstDivergence(recorded, trace) };
}

function withRecordedUser(task: Task, { events }: Trace): Task {
  const turns = events.flatMap((event) => (event.type === 'message' && event.role === 'user' ? [event.text] : []));
  return { ...task, user: { replies: turns.slice(1) } };
}

/** The reply to this very request where there is one, and otherwise the next, so that a replay goes on past a change. */
function repliesOf({ events }: Trace): Memory {
  const unused = events.filter((event) => event.type === 'model_call');
  return {
    recall(request_hash) {
      const match = unused.findIndex((call) => call.request_hash === request_hash);
      const [call] = unused.splice(Math.max(match, 0), 1);
      if (!call) return undefined;
      return { ...meteredReplySchema.parse(call), request_hash, at: call.at ?? 0, seconds: call.seconds ?? 0 };
    },
    remember: () => undefined,
    spend: () => undefined,
  };
}

function firstDivergence(recorded: Trace, replayed: Trace): Divergence | null {
  const differences: Divergence[] = [];
  const compare = (step: number | null, what: string, before: unknown, after: unknown): void => {
    const [recorded, replayed] = [show(before), show(after)];
    if (recorded !== replayed) differences.push({ step, what, recorded, replayed });
  };
  const [before, after] = [toolCallsIn(recorded.events), toolCallsIn(replayed.events)];
  const signature = (call?: ToolCallEvent): string | undefined => call && `${call.tool} ${show(call.arguments)}`;
  for (const [at, call] of (before.length >= after.length ? before : after).entries()) {
    compare(call.step, 'the call', signature(before[at]), signature(after[at]));
    compare(call.step, `the result of ${call.tool}`, before[at]?.result, after[at]?.result);
  }
  compare(null, 'the stop reason', recorded.stop_reason, replayed.stop_reason);
  compare(null, 'the answer', recorded.answer, replayed.answer);
  compare(null, 'the final state', recorded.final_state, replayed.final_state);
  compare(null, "the verifier's verdict", recorded.verifier?.passed, replayed.verifier?.passed);
  return differences[0] ?? null;
}

function show(value: unknown): string {
  return typeof value === 'string' ? value : value === undefined || value === null ? '(none)' : canonicalJson(value);
}
