import { sumOf, tidy } from '../util/numbers.ts';
import { sumUsages, type Usage } from './model.ts';
import type { TraceEvent } from './trace.ts';

interface Totals {
  steps: number;
  tool_calls: number;
  /** Null as soon as one call's share is unknown, and where no model call was seen. */
  usage: Usage | null;
  cost_usd: number | null;
}

type ProviderCall = Extract<TraceEvent, { type: 'model_call' | 'side_call' }>;

export function providerCallsIn(events: readonly TraceEvent[]): ProviderCall[] {
  return events.filter((event) => event.type === 'model_call' || event.type === 'side_call');
}

export function totalsOf(events: readonly TraceEvent[]): Totals {
  const calls = providerCallsIn(events);
  const toolCalls = events.filter((event) => event.type === 'tool_call');
  const usages = calls.flatMap((call) => call.usage ?? []);
  const costs = [...calls, ...toolCalls.filter((call) => call.cost_usd > 0)].map((call) => call.cost_usd);
  const ownCalls = toolCalls.filter((call) => call.parent_id === undefined).length;
  return {
    steps: ownCalls + calls.filter((call) => call.type === 'model_call' && call.step !== null).length,
    tool_calls: ownCalls,
    usage: calls.length === 0 || usages.length < calls.length ? null : sumUsages(usages),
    cost_usd: costs.length === 0 || costs.includes(null) ? null : sumUsd(costs),
  };
}

/** Rounded far below any price, so that binary fractions never tip a sum over a limit. */
export function sumUsd(amounts: readonly (number | null)[]): number {
  return tidy(sumOf(amounts, (amount) => amount ?? 0));
}
