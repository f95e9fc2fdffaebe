import { freezePrices, howToPrice } from '../models/prices.ts';
import type { Models } from '../models/types.ts';
import { Fault } from '../schemas/errors.ts';
import type { Run } from '../schemas/run.ts';
import type { Suite } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';

interface Trial {
  run: Run;
  suite: Suite;
  task: Task;
  hasBudget(): Promise<boolean>;
}

/**
 * Prices the models that an `as-asked` version turns out to call, as of the day on which the run started. A model with
 * no price is not called where a budget or a cost limit would have to hold its spend.
 */
export function withAskedPrices(models: Models, { run, suite, task, hasBudget }: Trial): Models {
  return {
    ...models,
    async call(call, options) {
      const { model } = call;
      const price = options.price ?? freezePrices([model], suite.prices, new Date(run.created_at))[model];
      if (!price && call.native && (task.constraints.max_cost_usd !== undefined || (await hasBudget()))) {
        const message = `The agent asked for ${model}, which has no known price, so no budget or cost limit can hold it. ${howToPrice(model)}`;
        throw new Fault(message, { source: 'setup', remedy: 'stop_run' });
      }
      return models.call(call, { ...options, price });
    },
  };
}
