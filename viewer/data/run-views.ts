import type { Report, TrialCounts } from '../../core/report/types.ts';
import { awaitsVerdict } from '../../core/report/verdict.ts';
import { isUpperBound, versionsOf } from '../../core/report/words.ts';
import { buildDigest, type Digest, digestOf, findDigest } from '../../core/runs/digest.ts';
import { readBaseline, readJudge, readReportInputs } from '../../core/runs/read-report.ts';
import { countTrials } from '../../core/schemas/counts.ts';
import type { Control, Run } from '../../core/schemas/run.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import { findPin } from '../../core/store/pins.ts';
import type { Store } from '../../core/store/store.ts';
import type { Matrix, Overview, Reason, RunSummary } from '../api.ts';
import { matrixOf } from './matrix.ts';
import { Reasons, readReasons } from './reasons.ts';
import { readScope } from './scope.ts';

/** One report, cut into what each view needs. */
export interface RunViews {
  overview: Overview;
  matrix(): Matrix;
  /** A digest lacks them, so they are read when a search first needs them. */
  reasons(): Promise<Reason[]>;
}

interface Current extends Digest {
  shards: TrialCounts[];
  reasons?: Reasons;
}

/** `known` is a report that the caller has just read. */
export async function readRunViews(store: Store, run: Run, control: Control, known?: Report): Promise<RunViews> {
  const reading: Current | Promise<Current> =
    known?.status === 'complete' ? { ...digestOf(known), shards: [] } : readCurrent(store, run);
  const [current, baseline] = await Promise.all([reading, readBaseline(store, run)]);
  const { report, shards } = current;
  let reasons: Reason[] | undefined;
  let matrix: Matrix | undefined;
  const overview: Overview = {
    report,
    shards,
    errors: errorsOf(current),
    last_active_at: control.updated_at,
    pin: null,
    temporal_url: null,
  };
  return {
    overview: await withLaterFacts(store, run, overview),
    matrix() {
      matrix ??= matrixOf(run, current, baseline);
      return matrix;
    },
    async reasons() {
      reasons ??= current.reasons?.list() ?? (await readReasons(store, run));
      return reasons;
    },
  };
}

/** A judge can be calibrated, and a run pinned, long after the run has ended. */
export async function withLaterFacts(store: Store, run: Run, overview: Overview): Promise<Overview> {
  const [judge, pin = null] = await Promise.all([readJudge(store, run), findPin(store, run.run_id)]);
  return { ...overview, report: { ...overview.report, judge }, pin };
}

function errorsOf({ report, outcomes }: Digest): Overview['errors'] {
  if (report.errors.length === 0) return [];
  const firstErrors = report.version_names.flatMap((version) =>
    Object.entries(outcomes[version] ?? {}).flatMap(([task, { first_error }]) =>
      first_error ? { task, version, ...first_error } : [],
    ),
  );
  return report.errors.map((error) => {
    const first = firstErrors.find(({ message }) => message === error.message);
    const example = first && { run: report.run_id, task: first.task, version: first.version, trial: first.trial };
    return { ...error, example: example ?? null };
  });
}

export async function readRunSummary(store: Store, run: Run, control: Control): Promise<RunSummary> {
  const { report } = await readCurrent(store, run);
  const { suite, kind, created_at, git, status, trials, gate, spend } = report;
  return {
    suite,
    kind,
    created_at,
    git,
    status,
    trials,
    verdict: gate && (awaitsVerdict(report) ? 'awaited' : gate.verdict),
    scope: await readScope(store, run, report),
    last_active_at: control.updated_at,
    spent_usd: spend.unpriced_trials > 0 ? null : spend.total_usd,
    versions: versionsOf(report).map(([name, version]) => ({
      name,
      reliability: version.reliability,
      upper_bound: isUpperBound(version),
      cost_per_success_usd: version.cost_per_success_usd,
    })),
  };
}

async function readCurrent(store: Store, run: Run): Promise<Current> {
  const stored = await findDigest(store, run.run_id);
  if (stored) return { ...stored, shards: [] };

  const shards: TrialCounts[] = [];
  const reasons = new Reasons(run.run_id);
  async function* observed(): AsyncGenerator<TrialEntry[]> {
    for await (const entries of store.entries.readRun(run)) {
      shards.push(countTrials(entries));
      reasons.add(entries);
      yield entries;
    }
  }
  const digest = buildDigest(await readReportInputs(store, run, observed()));
  return { ...digest, shards: digest.report.status === 'complete' ? [] : shards, reasons };
}
