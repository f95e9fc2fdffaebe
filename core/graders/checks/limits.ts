import type { StopReason } from '../../schemas/errors.ts';
import { DEFAULT_MAX_SECONDS, DEFAULT_MAX_STEPS } from '../../schemas/task.ts';
import { sumUsd, totalsOf } from '../../schemas/totals.ts';
import type { Trace } from '../../schemas/trace.ts';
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

/** A sandbox has no network, so an agent whose trace shows no model call made none. */
function calledNoModel({ origin, events }: Trace): boolean {
  return origin === 'sandbox' && !events.some(({ type }) => type === 'model_call' || type === 'side_call');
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
  const usages = trace.events.flatMap((event) => ('usage' in event && event.usage ? [event.usage] : []));
  const known = usages.reduce((sum, usage) => sum + usage.input + usage.output, 0);
  return within(trace, {
    reason: 'max_tokens',
    limit: task.constraints.max_tokens,
    total: calledNoModel(trace) ? 0 : totalsOf(trace.events).usage && known,
    atLeast: known,
    format: (tokens) => `${tokens} tokens`,
    missing: 'A model call reported no token usage. Use a provider that reports it, or remove max_tokens.',
  });
});

export const cost = defineCheck({ name: 'cost', kind: 'rule' }, ({ task, trace }) =>
  within(trace, {
    reason: 'max_cost',
    limit: task.constraints.max_cost_usd,
    total: totalsOf(trace.events).cost_usd ?? (calledNoModel(trace) ? 0 : null),
    atLeast: sumUsd(trace.events.map((event) => ('cost_usd' in event ? event.cost_usd : null))),
    format: (usd) => `$${usd}`,
    missing:
      'A model call has no token usage or no known price. Add the model under `prices` and run again, or remove the cost limit.',
  }),
);
