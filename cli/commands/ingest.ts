import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { checkJudge, describeTools, type Evidence, gradeRun, judgingOf } from '../../api/regrade/grade-run.ts';
import { type ConcludeFlags, conclude } from '../../api/run/conclude.ts';
import { Host } from '../../api/run/host.ts';
import { addDriveOptions } from '../../api/run/options.ts';
import { type FoundTrace, listTraceFiles } from '../../core/importers/traces/collect.ts';
import { observe, type TraceRecord } from '../../core/importers/traces/readers/records.ts';
import { DEFAULT_SAMPLE, selectTraces } from '../../core/importers/traces/select.ts';
import { Spill } from '../../core/importers/traces/spill.ts';
import { traceMaker } from '../../core/importers/traces/to-trace.ts';
import { buildManifest } from '../../core/runs/manifest.ts';
import { messageOf, UsageError } from '../../core/schemas/errors.ts';
import type { PlannedTrial } from '../../core/schemas/plan.ts';
import type { Run, RunTask } from '../../core/schemas/run.ts';
import type { SuiteWithBlobs } from '../../core/schemas/suite.ts';
import type { Task } from '../../core/schemas/task.ts';
import type { Trace } from '../../core/schemas/trace.ts';
import { loadSuite } from '../../core/suite/load.ts';
import { hashBytes } from '../../core/util/hash.ts';
import { count } from '../../core/util/text.ts';
import { wholeNumber } from '../flags.ts';
import { addReportOptions } from '../report-output.ts';

interface Flags extends ConcludeFlags {
  suite: string;
  sample?: number;
  seed?: number;
}

export default function ingest(command: Command): void {
  command
    .argument('<file...>', 'OTLP, OpenAI chat messages or ATIF, as JSON or JSON lines; or folders of them')
    .requiredOption('--suite <suite>', 'The suite whose defaults grade the traces')
    .option(
      '--sample <n>',
      `Grade at most this many traces, drawn at random (default: ${DEFAULT_SAMPLE})`,
      wholeNumber(1),
    )
    .option('--seed <n>', 'Decides the sample (default: 0)', wholeNumber(0));
  addReportOptions(addDriveOptions(command)).action(act);
}

async function act(paths: string[], flags: Flags): Promise<void> {
  const files = listTraceFiles(paths);
  const loaded = await loadSuite(flags.suite, { allowNoTasks: true });
  const suite = { ...loaded.suite, tasks: [] };
  checkDefaults(suite.defaults, flags.suite);
  const store = await connectStore();
  await using host = new Host(store);
  const versions = [{ name: 'production' }];
  const draft = buildManifest({
    suite,
    versions,
    tasks: [suite.defaults],
    trials: 1,
    kind: 'ingest',
    ...judgingOf(loaded.suite),
  });
  checkJudge(host, suite, draft, flags);
  const tools = await describeTools(host, loaded);
  const run = await gradeFiles(host, files, { run: { ...draft, tools }, suite, blobs: loaded.blobs }, flags);
  await conclude(store, run, flags);
}

/** Gives the run, whose tasks are the files' traces. All else that it holds is let go before the report is built. */
async function gradeFiles(
  host: Host,
  files: string[],
  draft: SuiteWithBlobs & { run: Run },
  flags: Flags,
): Promise<Run> {
  using spill = new Spill<TraceRecord>();
  const { traces, left_out } = await selectTraces(files, spill, flags);
  const run: Run = { ...draft.run, left_out, tasks: tasksOf(traces, draft.run.tasks[0] as RunTask) };
  console.error(`Run ${run.run_id}: ${count(traces.length, 'trace')}`);

  const traceOf = traceMaker(run, draft.suite);
  async function evidenceOf(planned: PlannedTrial): Promise<Evidence> {
    const records = spill.read(traces[planned.index]?.position ?? 0);
    let trace: Trace;
    try {
      trace = traceOf(observe(records), planned);
    } catch (error) {
      return { missing: `The trace cannot be read: ${messageOf(error)}` };
    }
    return { trace, key: await host.store.trials.putTrace(planned.index, 'ingest', trace) };
  }
  await gradeRun(host, { ...draft, run, evidenceOf }, flags);
  return run;
}

function checkDefaults({ constraints, expect, verification }: Task, suite: string): void {
  const checks = [...Object.values(constraints), expect.answer, expect.answer_rubric, verification?.type === 'rubric'];
  if (checks.some(Boolean)) return;
  throw new UsageError(
    `${suite}: The suite's defaults hold nothing that a production trace can be checked by. Add this or the like to ` +
      'config.yaml: defaults: { constraints: { max_steps: 30, max_repeats: 1 } }',
  );
}

/** Each trace is a task of one trial. Its fingerprint keeps `compare` from pairing two traces that share a name. */
function tasksOf(traces: readonly FoundTrace[], defaults: RunTask): RunTask[] {
  const bearers = new Map<string, number>();
  for (const { name } of traces) bearers.set(name, (bearers.get(name) ?? 0) + 1);
  return traces.map(({ name, identity }) => ({
    ...defaults,
    task_id: bearers.get(name) === 1 ? name : `${name}-${identity.slice(0, 8)}`,
    fingerprint: hashBytes(defaults.fingerprint + identity).slice(0, 16),
  }));
}
