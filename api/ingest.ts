import { type FoundTrace, listTraceFiles } from '../core/importers/traces/collect.ts';
import { observe, type TraceRecord } from '../core/importers/traces/readers/registry.ts';
import { selectTraces } from '../core/importers/traces/select.ts';
import { Spill } from '../core/importers/traces/spill.ts';
import { traceMaker } from '../core/importers/traces/to-trace.ts';
import { readGitState } from '../core/runs/git.ts';
import { buildManifest } from '../core/runs/manifest.ts';
import { messageOf, UsageError } from '../core/schemas/errors.ts';
import type { PlannedTrial } from '../core/schemas/plan.ts';
import type { Run, RunTask } from '../core/schemas/run.ts';
import type { SuiteWithBlobs } from '../core/schemas/suite.ts';
import type { Task } from '../core/schemas/task.ts';
import type { Trace } from '../core/schemas/trace.ts';
import { loadSuite } from '../core/suite/load.ts';
import { notice } from '../core/util/context.ts';
import { countEach } from '../core/util/groups.ts';
import { hashBytes } from '../core/util/hash.ts';
import { count } from '../core/util/text.ts';
import { connectStore } from './open-store.ts';
import { checkJudge, describeTools, type Evidence, gradeRun, judgingOf } from './regrade/grade-run.ts';
import { type RunEnding, readEnding } from './run/ending.ts';
import { LocalWorker } from './run/local-worker.ts';
import type { CommandOptions } from './run/options.ts';

export interface IngestOptions extends CommandOptions {
  /** The suite whose defaults grade the traces. */
  suite: string;
  sample?: number;
  seed?: number;
}

/** Grades files of production traces as a run. */
export async function ingestTraces(paths: string[], options: IngestOptions): Promise<RunEnding> {
  const files = listTraceFiles(paths);
  const loaded = await loadSuite(options.suite, { allowNoTasks: true });
  const suite = { ...loaded.suite, tasks: [] };
  checkDefaults(suite.defaults, options.suite);
  const store = await connectStore();
  await using worker = new LocalWorker(store);
  const versions = [{ name: 'production' }];
  const draft = buildManifest({
    suite,
    versions,
    tasks: [suite.defaults],
    trials: 1,
    kind: 'ingest',
    ...judgingOf(loaded.suite),
  });
  checkJudge(worker, suite, draft, options);
  const tools = await describeTools(worker, loaded);
  const run = await gradeFiles(
    worker,
    files,
    { run: { ...draft, tools, git: await readGitState(loaded.folder) }, suite, blobs: loaded.blobs },
    options,
  );
  return readEnding(store, run, options);
}

/** Gives the run, whose tasks are the files' traces. All else that it holds is let go before the report is built. */
async function gradeFiles(
  worker: LocalWorker,
  files: string[],
  draft: SuiteWithBlobs & { run: Run },
  options: IngestOptions,
): Promise<Run> {
  using spill = new Spill<TraceRecord>();
  const { traces, left_out } = await selectTraces(files, spill, options);
  const run: Run = { ...draft.run, left_out, tasks: tasksOf(traces, draft.run.tasks[0] as RunTask) };
  notice(`Run ${run.run_id}: ${count(traces.length, 'trace')}`);

  const traceOf = traceMaker(run, draft.suite);
  async function evidenceOf(planned: PlannedTrial): Promise<Evidence> {
    const records = spill.read(traces[planned.index]?.position ?? 0);
    let trace: Trace;
    try {
      trace = traceOf(observe(records), planned);
    } catch (error) {
      return { missing: `The trace cannot be read: ${messageOf(error)}` };
    }
    return { trace, key: await worker.store.trials.putTrace(planned.index, 'ingest', trace) };
  }
  await gradeRun(worker, { ...draft, run, evidenceOf }, options);
  return run;
}

function checkDefaults({ constraints, expect, verification, graders }: Task, suite: string): void {
  const { answer, any_reply, calls, answer_rubric, rubrics } = expect;
  const checks = [
    ...Object.values(constraints),
    ...[answer, any_reply, calls, answer_rubric, rubrics, graders],
    verification?.type === 'rubric',
  ];
  if (checks.some(Boolean)) return;
  throw new UsageError(
    `${suite}: The suite's defaults hold nothing that a production trace can be checked by. Add this or the like to ` +
      'config.yaml: defaults: { constraints: { max_steps: 30, max_repeats: 1 } }',
  );
}

/** Each trace is a task of one trial. Its fingerprint keeps `compare` from pairing two traces that share a name. */
function tasksOf(traces: readonly FoundTrace[], defaults: RunTask): RunTask[] {
  const bearers = countEach(traces.map(({ name }) => name));
  return traces.map(({ name, identity }) => ({
    ...defaults,
    task_id: bearers.get(name) === 1 ? name : `${name}-${identity.slice(0, 8)}`,
    fingerprint: hashBytes(defaults.fingerprint + identity).slice(0, 16),
  }));
}
