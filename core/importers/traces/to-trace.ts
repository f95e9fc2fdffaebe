import { described } from '../../graders/checks/calls.ts';
import { costOf, freezePrices } from '../../models/prices.ts';
import type { JsonObject } from '../../schemas/json.ts';
import type { PlannedTrial } from '../../schemas/plan.ts';
import type { Run } from '../../schemas/run.ts';
import type { Suite } from '../../schemas/suite.ts';
import type { Trace, TraceEvent } from '../../schemas/trace.ts';
import type { Observed } from './trace-builder.ts';

/** Makes traces of a run out of what production recorded, with the suite's tools and prices. */
export function traceMaker(run: Run, suite: Suite): (observed: Observed, planned: PlannedTrial) => Trace {
  const prices = new Map<string, JsonObject | undefined>();

  /** Telemetry names a model with its provider, or without. */
  function priceOf(model: string): JsonObject | undefined {
    if (!prices.has(model)) {
      const stated = Object.keys(suite.prices).filter((name) => name === model || name.endsWith(`/${model}`));
      const names = [...stated, ...(model.includes('/') ? [model] : [`openai/${model}`, `anthropic/${model}`])];
      prices.set(model, Object.values(freezePrices(names, suite.prices, new Date(run.created_at)))[0]);
    }
    return prices.get(model);
  }

  function completed(event: TraceEvent): TraceEvent {
    if (event.type === 'tool_call') {
      const call = described(event, run.tools);
      return { ...call, cost_usd: run.tools.find(({ name }) => name === call.tool)?.cost_usd ?? 0 };
    }
    if (!('usage' in event) || event.cost_usd !== null || event.model === null) return event;
    return { ...event, cost_usd: costOf(event.usage, priceOf(event.model)) };
  }

  return (observed, { task, version, trial }) => ({
    format: 1,
    run_id: run.run_id,
    task_id: task.task_id,
    version: version.name,
    trial,
    origin: 'production',
    ...observed,
    started_at: observed.started_at ?? run.created_at,
    events: observed.events.map(completed),
    final_state: null,
    changed_files: null,
    stderr_base64: null,
    verifier: null,
    user_cost_usd: null,
  });
}
