import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { checkJudge, describeTools, type Evidence, gradeRun, judgingOf } from '../../api/regrade/grade-run.ts';
import { planRegrade, type StoredTrial } from '../../api/regrade/plan-regrade.ts';
import { type ConcludeFlags, conclude } from '../../api/run/conclude.ts';
import { Host } from '../../api/run/host.ts';
import { addDriveOptions, RUN_ARGUMENT } from '../../api/run/options.ts';
import { baselineOf } from '../../api/run/source.ts';
import { checkBaseline } from '../../core/runs/check-baseline.ts';
import { buildManifest } from '../../core/runs/manifest.ts';
import { messageOf, UsageError } from '../../core/schemas/errors.ts';
import type { PlannedTrial } from '../../core/schemas/plan.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import { type LoadedSuite, loadSuite } from '../../core/suite/load.ts';
import { checkToolNames } from '../../core/suite/tool-names.ts';
import { hashBytes } from '../../core/util/hash.ts';
import { count, printable } from '../../core/util/text.ts';
import { addReportOptions } from '../report-output.ts';

interface Flags extends ConcludeFlags {
  suite: string;
}

export default function regrade(command: Command): void {
  command.argument(...RUN_ARGUMENT).requiredOption('--suite <suite>', "The suite with today's checks");
  addReportOptions(addDriveOptions(command)).action(act);
}

async function act(reference: string, flags: Flags): Promise<void> {
  const loaded = await loadSuite(flags.suite, { allowNoTasks: true });
  const store = await connectStore();
  await using host = new Host(store);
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
  checkJudge(host, suite, draft, flags);
  const tools = suite.tools === before.tools ? source.tools : await describeTools(host, loaded);
  checkToolNames({ ...suite, versions: source.versions }, tools, loaded);

  const today = { suite, blobs: loaded.blobs };
  const { regradable, leftOut } = await planRegrade(host, { source, before, today, runId: draft.run_id });
  const left_out = [...leftOut].map(([id, reason]) => `${id}: ${reason}, so only a new run can grade it.`).sort();
  if (regradable.size === 0) throw new UsageError(['No task can be regraded.', ...left_out].join('\n'));
  for (const what of left_out) console.error(printable(`Left out: ${what}`));

  const tasks = [...regradable.values()].map(({ task }) => task);
  const run = { ...buildManifest({ ...parts, run_id: draft.run_id, tasks, tools, images: source.images }), left_out };
  const baseline = suite.tasks.length > 0 ? await usableBaseline(loaded, run) : null;
  run.baseline = baseline && hashBytes(baseline);
  const stored = [...regradable.values()].flatMap(({ trials }) => trials);
  console.error(`Run ${run.run_id}: ${count(stored.length, 'stored trial')} of run ${source.run_id}`);
  const evidenceOf = ({ index }: PlannedTrial): Promise<Evidence> => readEvidence(store, run, index, stored[index]);
  await gradeRun(host, { ...today, run, baseline, evidenceOf }, flags);
  await conclude(store, run, flags);
}

async function readEvidence(store: Store, run: Run, index: number, stored: StoredTrial | undefined): Promise<Evidence> {
  if (!stored?.key)
    return { missing: `The trial has no trace in run ${run.source_run_id}. Finish that run, then regrade it` };
  const trace = await store.trials.getTrace(stored.key);
  if (stored.verifier === undefined) return { trace, key: stored.key };
  const reverified = { ...trace, run_id: run.run_id, verifier: stored.verifier };
  return { trace: reverified, key: await store.trials.putTrace(index, 'regrade', reverified) };
}

/** A baseline of other checks is the very reason for many a regrade, so it is passed over rather than refused. */
async function usableBaseline(loaded: LoadedSuite, run: Run): Promise<Buffer | null> {
  const baseline = await baselineOf(loaded, undefined);
  if (!baseline) return null;
  try {
    checkBaseline(baseline, run.tasks);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    console.error(printable(`The gate leaves the baseline out. ${messageOf(error)}`));
    return null;
  }
  return baseline;
}
