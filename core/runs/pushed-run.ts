import { z } from 'zod';
import { UsageError } from '../schemas/errors.ts';
import { type PushedSuite, suiteOrderSchema } from '../schemas/pushed.ts';
import { DEFAULT_SETTINGS, type RunRef, runIdSchema, type Settings } from '../schemas/run.ts';
import { needPushed } from '../store/pushed.ts';
import type { Store } from '../store/store.ts';
import { checkBudgetable, freezeRun, planRun, type RunPlan } from './prepare-run.ts';

/** Checks the argument of `runSuite`, as it came from outside, against the suite that it names. */
export async function planOrder(
  store: Store,
  input: unknown,
): Promise<{ plan: RunPlan; pushed: PushedSuite; settings: Settings }> {
  const { data: order, error } = suiteOrderSchema.safeParse(input);
  if (!order) {
    const keys = Object.keys(suiteOrderSchema.shape).join(', ');
    throw new UsageError(
      `The input is not valid. Give one JSON object such as {"suite": "NAME"}, whose keys can be ${keys}.\n` +
        z.prettifyError(error),
    );
  }
  const { suite: name, concurrency = DEFAULT_SETTINGS.concurrency, budget_usd = null, ...selection } = order;
  const pushed = await needPushed(store, name);
  const baseline = pushed.baseline ? await store.suites.readBlob(pushed.baseline) : undefined;
  const plan = planRun(await store.suites.get(pushed.suite), { ...selection, baseline, git: pushed.git });
  if (budget_usd) checkBudgetable(plan.suite, plan.run);
  return { plan, pushed, settings: { ...DEFAULT_SETTINGS, concurrency, budget_usd } };
}

/** `created_at` is the workflow's start, which tells a second try of this call from another use of the id. */
export async function createPushedRun(store: Store, input: unknown, ref: RunRef): Promise<void> {
  const unfit = runIdSchema.safeParse(ref.run_id).error?.issues[0]?.message;
  if (unfit) throw new UsageError(`The workflow id becomes the run's id. ${unfit}.`);
  const { plan, pushed, settings } = await planOrder(store, input);
  const existing = await store.runs.find(ref.run_id);
  if (existing && existing.created_at !== ref.created_at) {
    throw new UsageError(
      `Run ${ref.run_id} exists already. Choose another workflow id, or carry that run on with the input ` +
        `{"run_id": "${ref.run_id}"}.`,
    );
  }
  await freezeRun(store, { ...plan, run: { ...plan.run, ...ref } }, pushed, { control: settings });
}
