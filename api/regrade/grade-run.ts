import pLimit from 'p-limit';
import { ruleResult } from '../../core/graders/grade.ts';
import { judgeOf } from '../../core/graders/judge/instructions.ts';
import { observe } from '../../core/graders/observe.ts';
import { wasCutShort } from '../../core/graders/run-graders.ts';
import { freezePrices } from '../../core/models/prices.ts';
import { checkBudgetable, providerModelsOf } from '../../core/runs/prepare-run.ts';
import { startRounds } from '../../core/runs/rounds.ts';
import { applyEvents } from '../../core/runs/state.ts';
import { type PlannedTrial, shardCount, trialsOf, trialsOfShard } from '../../core/schemas/plan.ts';
import { type Rounds, trialsAskedBy } from '../../core/schemas/rounds.ts';
import { type Control, newControl, type Run } from '../../core/schemas/run.ts';
import type { Suite, SuiteWithBlobs } from '../../core/schemas/suite.ts';
import { taskOf } from '../../core/schemas/task-of.ts';
import type { ToolSpec } from '../../core/schemas/tools.ts';
import type { Trace } from '../../core/schemas/trace.ts';
import { claimForWriting } from '../../core/store/claims.ts';
import type { Store } from '../../core/store/store.ts';
import { modelsOf } from '../../core/trial/needs.ts';
import { readWhole } from '../../core/util/blobs.ts';
import { notice } from '../../core/util/context.ts';
import type { LocalWorker } from '../run/local-worker.ts';
import { type CommandOptions, settingsOf } from '../run/options.ts';

const TRIALS_AT_ONCE = 16;
const PROGRESS_MS = 10_000;

/** A trace with its key in the store, or why the trial has none. */
export type Evidence = { trace: Trace; key: string } | { missing: string };

interface GradingPlan extends SuiteWithBlobs {
  run: Run;
  baseline?: Buffer | null;
  /** Those of a source that ran under `--decide`. */
  rounds?: Rounds;
  evidenceOf(planned: PlannedTrial): Promise<Evidence>;
}

/** The manifest's parts that concern the judge. */
export function judgingOf(suite: Suite): Pick<Run, 'judge' | 'prices'> {
  return { judge: judgeOf(suite), prices: freezePrices(modelsOf(suite, [], []), suite.prices, new Date()) };
}

/** Refuses, before any work, a judge that this process could not ask. */
export function checkJudge({ models }: LocalWorker, suite: Suite, run: Run, options: CommandOptions): void {
  if (options.budget_usd) checkBudgetable(suite, run);
  if (!options.queue) for (const model of providerModelsOf(suite, run)) models.check(model);
}

export async function describeTools(worker: LocalWorker, { suite, blobs }: SuiteWithBlobs): Promise<ToolSpec[]> {
  const bundle = suite.tools && blobs.get(suite.tools);
  return bundle ? (await worker.engine()).describeTools(await readWhole(bundle)) : [];
}

/**
 * Makes a run out of traces that exist already. Rules and graders run here, since each takes less time than scheduling it
 * would. What needs the judge goes through Temporal like any other run, with its retries, budget and `resume`.
 */
export async function gradeRun(
  { store, lazyEngine }: LocalWorker,
  plan: GradingPlan,
  options: CommandOptions,
): Promise<void> {
  const { run, suite } = plan;
  const control = newControl(settingsOf(options));
  await createUnlisted(store, plan, control);

  const lastRound = plan.rounds?.rounds.at(-1);
  const asked = lastRound && trialsAskedBy(lastRound);

  async function gradeTrial(planned: PlannedTrial): Promise<void> {
    if (asked && planned.trial >= asked(planned.task)) return;
    const errored = (message: string): Promise<void> =>
      store.trials.markErrored(run, planned.index, { source: 'worker', message });
    const evidence = await plan.evidenceOf(planned);
    if ('missing' in evidence) return errored(evidence.missing);
    const { trace, key } = evidence;
    const trial = {
      run,
      planned,
      suite,
      trace,
      task: taskOf(suite, planned.task.task_id),
      readBlob: store.suites.readBlob,
      openBlob: store.suites.openBlob,
    };
    const awaitsJudge = run.judge && !wasCutShort(trace);
    const result = awaitsJudge ? null : ruleResult({ ...trial, observed: await observe(trial, lazyEngine) });
    if (!result && wasCutShort(trace)) return errored(`A fault cut the trial short: ${trace.stop_message}`);
    await store.trials.commitRecord(run, planned.index, { format: 1, trace: key, result, spent_usd: 0 });
  }

  const limit = pLimit(TRIALS_AT_ONCE);
  let reportedAt = Date.now();
  for (let shard = 0; shard < shardCount(run); shard++) {
    options.signal?.throwIfAborted();
    await limit.map(trialsOfShard(run, shard), gradeTrial).finally(limit.clearQueue);
    if (!run.judge) await store.entries.summariseShard(run, shard);
    if (Date.now() - reportedAt < PROGRESS_MS) continue;
    reportedAt = Date.now();
    notice(`${Math.min((shard + 1) * run.shard_size, trialsOf(run).length)}/${trialsOf(run).length} checked`);
  }

  if (!run.judge) await applyEvents(store, run.run_id, { type: 'finish', complete: true });
  await store.runs.create(run, control);
  if (!run.judge) return;
  const { continueRun } = await import('../run/resume.ts');
  await continueRun(store, run, { take: 'unfinished' }, options);
}

/** Only this command has the evidence, so the run is listed once it is all stored. */
async function createUnlisted(store: Store, plan: GradingPlan, control: Control): Promise<void> {
  await using _claim = await claimForWriting(store);
  await Promise.all([store.suites.put(plan), plan.baseline && store.suites.putBlob(plan.baseline)]);
  if (plan.rounds) await startRounds(store, plan.run, plan.rounds);
  await store.runs.create(plan.run, control, { listed: false });
}
