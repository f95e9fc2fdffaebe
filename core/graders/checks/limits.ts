import type { StopReason } from '../../schemas/errors.ts';
import { chargeOf } from '../../schemas/model.ts';
import { DEFAULT_MAX_SECONDS, DEFAULT_MAX_STEPS } from '../../schemas/task.ts';
import { providerCallsIn, sumUsd, totalsOf } from '../../schemas/totals.ts';
import { type Trace, toolCallsIn } from '../../schemas/trace.ts';
import { sumOf } from '../../util/numbers.ts';
import { defineCheck } from '../grader.ts';
import { breach, undecided, type Verdict } from './verdict.ts';

interface Limit {
  reason: StopReason;
  limit: number | undefined;
  /** Null where it is not known in full. */
  total: number | null;
  /** What is known to be used, which may be past the limit already. */
  atLeast?: number;
  format: (amount: number) => string;
  /** The cause and the fix, where the total is not known. */
  missing?: string;
}

function within(
  trace: Trace,
  { reason, limit, total, atLeast = 0, format, missing = 'The trace does not record it.' }: Limit,
): Verdict | undefined {
  if (trace.stop_reason === reason) {
    const lastStep = totalsOf(trace.events).steps || null;
    return breach(trace.stop_message ?? `The agent was stopped by ${reason}`, lastStep);
  }
  if (limit === undefined) return undefined;
  const used = total ?? atLeast;
  if (used > limit) return breach(`Used ${format(used)}; the limit is ${format(limit)}`);
  return total === null ? undecided(missing) : true;
}

/** The default limits guard a sandbox. No one set them for production. */
function orDefault(trace: Trace, limit: number | undefined, fallback: number): number | undefined {
  return limit ?? (trace.origin === 'sandbox' ? fallback : undefined);
}

/** Whether the trace shows every model call. A sandbox has no network, so one with no call made none. */
function showsModelCalls(trace: Trace): boolean {
  return trace.origin === 'sandbox' || providerCallsIn(trace.events).length > 0;
}

export const steps = defineCheck({ name: 'steps', kind: 'rule', readsCalls: true }, ({ task, trace }) =>
  within(trace, {
    reason: 'max_steps',
    limit: orDefault(trace, task.constraints.max_steps, DEFAULT_MAX_STEPS),
    total: totalsOf(trace.events).steps,
    format: (steps) => `${steps} ${steps === 1 ? 'step' : 'steps'}`,
  }),
);

export const time = defineCheck({ name: 'time', kind: 'rule' }, ({ task, trace }) =>
  within(trace, {
    reason: 'max_seconds',
    limit: orDefault(trace, task.constraints.max_seconds, DEFAULT_MAX_SECONDS),
    total: trace.time_seconds,
    format: (seconds) => `${Number(seconds.toFixed(3))} s`,
  }),
);

export const tokens = defineCheck({ name: 'tokens', kind: 'rule' }, ({ task, trace }) => {
  const calls = providerCallsIn(trace.events);
  const known = sumOf(calls, (call) => chargeOf(call).tokens);
  return within(trace, {
    reason: 'max_tokens',
    limit: task.constraints.max_tokens,
    total: showsModelCalls(trace) && calls.every((call) => call.usage ?? call.estimate) ? known : null,
    atLeast: known,
    format: (tokens) => `${tokens} tokens`,
    missing: 'A model call reported no token usage. Use a provider that reports it, or remove max_tokens.',
  });
});

export const cost = defineCheck({ name: 'cost', kind: 'rule' }, ({ task, trace }) => {
  const calls = providerCallsIn(trace.events);
  const known = sumUsd([
    ...calls.map((call) => chargeOf(call).usd),
    ...toolCallsIn(trace.events).map((call) => call.cost_usd),
  ]);
  const isPriced = calls.every((call) => (call.cost_usd ?? call.estimate?.cost_usd ?? null) !== null);
  return within(trace, {
    reason: 'max_cost',
    limit: task.constraints.max_cost_usd,
    total: showsModelCalls(trace) && isPriced ? known : null,
    atLeast: known,
    format: (usd) => `$${usd}`,
    missing:
      'A model call has no token usage or no known price. Add the model under `prices` and run again, or remove the cost limit.',
  });
});
