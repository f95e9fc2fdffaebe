import { checkBaseline } from '../../core/runs/check-baseline.ts';
import { buildManifest } from '../../core/runs/manifest.ts';
import { messageOf, UsageError } from '../../core/schemas/errors.ts';
import type { PlannedTrial } from '../../core/schemas/plan.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Task } from '../../core/schemas/task.ts';
import { taskOf } from '../../core/schemas/task-of.ts';
import type { Store } from '../../core/store/store.ts';
import { type LoadedSuite, loadSuite } from '../../core/suite/load.ts';
import { checkToolNames } from '../../core/suite/tool-names.ts';
import { notice } from '../../core/util/context.ts';
import { hashBytes } from '../../core/util/hash.ts';
import { count } from '../../core/util/text.ts';
import { connectStore } from '../open-store.ts';
import { type RunEnding, readEnding } from '../run/ending.ts';
import { LocalWorker } from '../run/local-worker.ts';
import type { CommandOptions } from '../run/options.ts';
import { baselineOf } from '../run/plan.ts';
import { checkJudge, describeTools, type Evidence, gradeRun, judgingOf } from './grade-run.ts';
import { planRegrade, type StoredTrial } from './plan-regrade.ts';

/** Grades the stored traces of a run by a suite's present checks, as a new run. */
export async function regradeRun(reference: string, options: CommandOptions & { suite: string }): Promise<RunEnding> {
  const loaded = await loadSuite(options.suite, { allowNoTasks: true });
  const store = await connectStore();
  await using worker = new LocalWorker(store);
  const source = await store.runs.resolve(reference);
  const before = await store.suites.get(source.suite.hash);
  // Production traces stay held to the defaults, even where a task has since taken one's name.
  const suite = before.tasks.length === 0 ? { ...loaded.suite, tasks: [] } : loaded.suite;
  const parts = {
    suite,
    versions: source.versions,
    kind: 'regrade' as const,
    source_run_id: source.run_id,
    ...judgingOf(loaded.suite),
  };
  const draft = buildManifest({ ...parts, tasks: [] });
  checkJudge(worker, suite, draft, options);
  const mcpTools = source.tools.filter(({ service }) => service !== undefined);
  const tools = suite.tools === before.tools ? source.tools : [...(await describeTools(worker, loaded)), ...mcpTools];
  checkToolNames({ ...suite, versions: source.versions }, tools, loaded);

  const today = { suite, blobs: loaded.blobs };
  const { regradable, leftOut } = await planRegrade(worker, { source, before, today, runId: draft.run_id });
  const left_out = [...leftOut].map(([id, reason]) => `${id}: ${reason}, so only a new run can grade it.`).sort();
  if (regradable.size === 0) throw new UsageError(['No task can be regraded.', ...left_out].join('\n'));
  for (const what of left_out) notice(`Left out: ${what}`);

  const tasks = [...regradable.values()].map(({ task }) => task);
  const run = { ...buildManifest({ ...parts, run_id: draft.run_id, tasks, tools, images: source.images }), left_out };
  // The agent that is graded is still the source's.
  run.git = source.git;
  if (source.against) run.against = source.against;
  // What --decide skipped stays skipped, and its reruns stay out of the rates.
  const sourceRounds = await store.entries.readRounds(source);
  const rounds = sourceRounds?.ended ? sourceRounds : undefined;
  if (rounds) run.decide = true;
  const baseline = !source.against && suite.tasks.length > 0 ? await usableBaseline(loaded, run) : null;
  run.baseline = baseline && hashBytes(baseline);
  const stored = [...regradable.values()].flatMap(({ trials }) => trials);
  notice(`Run ${run.run_id}: ${count(stored.filter(({ key }) => key).length, 'stored trial')} of run ${source.run_id}`);
  const evidenceOf = ({ index, task }: PlannedTrial): Promise<Evidence> =>
    readEvidence(store, run, { index, fixtures: taskOf(suite, task.task_id).fixtures }, stored[index]);
  await gradeRun(worker, { ...today, run, baseline, rounds, evidenceOf }, options);
  return readEnding(store, run, options);
}

async function readEvidence(
  store: Store,
  run: Run,
  { index, fixtures }: { index: number } & Pick<Task, 'fixtures'>,
  stored: StoredTrial | undefined,
): Promise<Evidence> {
  if (!stored?.key)
    return { missing: `The trial has no trace in run ${run.source_run_id}. Finish that run, then regrade it` };
  const trace = await store.trials.getTrace(stored.key);
  if (stored.verifier === undefined) return { trace, key: stored.key };
  const reverified = { ...trace, run_id: run.run_id, verifier: stored.verifier };
  return { trace: reverified, key: await store.trials.putTrace(index, 'regrade', reverified, fixtures) };
}

/** A baseline of other checks is the very reason for many a regrade, so it is passed over rather than refused. */
async function usableBaseline(loaded: LoadedSuite, run: Run): Promise<Buffer | null> {
  const baseline = await baselineOf(loaded);
  if (!baseline) return null;
  try {
    checkBaseline(baseline, run.tasks, run.versions);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    notice(`The gate leaves the baseline out. ${messageOf(error)}`);
    return null;
  }
  return baseline;
}
