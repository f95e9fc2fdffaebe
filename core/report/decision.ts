import { gateSettings } from '../schemas/thresholds.ts';
import { decimal, points } from '../util/format.ts';
import { ratio } from '../util/numbers.ts';
import type { RunTally } from './tally.ts';
import type { Decision, Report } from './types.ts';

/** What `--decide` saved, and what it gave up for that. */
export function decisionOf({ run, rounds }: RunTally, report: Report): Decision | null {
  const last = rounds?.rounds.at(-1);
  if (!rounds || !last) return null;
  const { trials, spend, gate } = report;
  const skipped = trials.skipped ?? 0;
  const scored = trials.passed + trials.failed;
  const held = gate?.baseline ? gate.comparisons : report.comparisons;
  const { red } = gateSettings(run.thresholds).completion_drop;
  const hasSafetyCheck = Object.values(report.versions).some(
    (version) => (version.permission_violation_rate ?? version.leakage_rate ?? version.harmful_output_rate) !== null,
  );
  // Among n trials, what happens three times in n goes unseen once in twenty.
  const rarest = Math.floor(scored / run.versions.length / 3);
  const could_not_tell = [
    held.some(({ undecided }) => undecided) && 'whether the changes that are within noise are real',
    skipped > 0 &&
      held.some(({ verdict }) => verdict !== 'RED') &&
      `a drop in completion of under ${points(red)} from none`,
    skipped > 0 && `pass^k beyond k = ${last.trials}`,
    skipped > 0 && hasSafetyCheck && rarest > 1 && `of a safety violation in under 1 of ${decimal(rarest, 0)} trials`,
  ];
  return {
    rounds: rounds.rounds.map((round) => ({ trials: round.trials, rerun_tasks: round.reruns.length })),
    saved_trials: skipped,
    saved_usd: spend.unpriced_trials > 0 ? null : ratio(spend.total_usd * skipped, scored),
    could_not_tell: could_not_tell.filter((words) => words !== false),
  };
}
