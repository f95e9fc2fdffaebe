import { statusOf } from '../schemas/counts.ts';
import type { Control } from '../schemas/run.ts';
import { sumOf, tidy } from '../util/numbers.ts';
import { compareVersions } from './compare.ts';
import { summaryOf } from './comparison-words.ts';
import { decisionOf } from './decision.ts';
import { figuresOf } from './figures.ts';
import { nextCommand } from './next-command.ts';
import { scoreOf, weighCosts } from './score.ts';
import type { Side } from './side.ts';
import { countTrials, type RunTally, scoredIn, type TaskTally } from './tally.ts';
import type { JudgeReport, Report, Spend, VersionReport } from './types.ts';
import { byTagAndTask, commonestFirst, versionReport } from './version-report.ts';

export interface ReportInputs {
  /** From `tallyRun`. */
  tally: RunTally;
  control: Pick<Control, 'state' | 'reason' | 'cause' | 'budget_usd'>;
  baseline?: Side | null;
  /** The ids of the whole suite, which tell a task that a selection left out from one that is gone. */
  suiteTaskIds?: readonly string[];
  judge?: JudgeReport | null;
  /** Leaves `by_task` and `by_tag` empty. In a large run they take much of the time and most of the size. */
  brief?: boolean;
}

const ERRORS_SHOWN = 5;

/** The one function from results to a report. Every view of a run renders what it gives. */
export function buildReport(inputs: ReportInputs): Report {
  const { tally, control, baseline = null, suiteTaskIds, judge = null, brief = false } = inputs;
  const { run } = tally;
  const tasks = [...tally.versions.values()].flatMap((version) => [...version.tasks.values()]);
  const trials = countTrials(tasks);
  const status = statusOf(trials, control.state);
  const versions = versionReports(tally, brief);
  const interrupted = trials.errored + trials.pending > 0 && !['running', 'finished'].includes(control.state);
  const report: Report = {
    format: 1,
    run_id: run.run_id,
    suite: run.suite.name,
    kind: run.kind,
    created_at: run.created_at,
    git: run.git ?? null,
    status,
    stopped: interrupted ? { state: control.state, reason: control.reason } : null,
    trials,
    summary: null,
    decision: null,
    version_names: [...tally.versions.keys()],
    versions: Object.fromEntries(versions),
    ...compareVersions(tally, baseline, suiteTaskIds),
    ...weighCosts(versions),
    spend: spendOf(tally, tasks, control.budget_usd),
    judge,
    errors: commonestFirst(tally.errors).slice(0, ERRORS_SHOWN),
    left_out: run.left_out ?? [],
    next: null,
  };
  return {
    ...report,
    summary: summaryOf(report),
    decision: decisionOf(tally, report),
    next: nextCommand(report, control.cause),
  };
}

function versionReports({ run, versions }: RunTally, brief: boolean): [string, VersionReport][] {
  const measured = [...versions.values()].map((tally) => ({ tally, figures: figuresOf([...tally.tasks.values()]) }));
  const compared = measured.map(({ figures }) => figures);
  return measured.map(({ tally, figures }) => [
    tally.version.name,
    {
      ...versionReport(run.run_id, tally, figures, scoreOf(figures, compared, run.weights)),
      ...byTagAndTask(brief ? [] : [...tally.tasks.values()]),
    },
  ]);
}

function spendOf({ spent }: RunTally, tasks: readonly TaskTally[], budget: number | null): Spend {
  return {
    total_usd: tidy(spent.total),
    unpriced_trials: sumOf(tasks, (tally) => scoredIn(tally) - tally.moments.count('cost_usd')),
    judge_usd: spent.judge && tidy(spent.judge),
    user_usd: spent.user && tidy(spent.user),
    budget_usd: budget,
  };
}
