import type { Json } from '../schemas/json.ts';
import { decimal, percent, points, seconds, signedPoints, someOf, usd } from '../util/format.ts';
import { count } from '../util/text.ts';
import { violationsOf } from './metrics.ts';
import type { Change, Comparison, Difference, Range, Report, TaskChange, Verdict } from './types.ts';
import { awaitsVerdict, isComplete } from './verdict.ts';
import { trialsInWords } from './words.ts';

/* What a report says of comparisons, as plain text. Each view escapes it in its own way. */

const VERDICTS: Verdict[] = ['RED', 'YELLOW', 'GREEN'];
const LONGEST_VALUE = 40;
/** Settings that are stored as a hash, whose value would tell a reader nothing. */
const HASHED = /rubric|^tools|^dockerfile$|^judge_settings$|_hash$/;

export const NO_VERDICT = 'No verdict yet';

/** The gate's verdict. With no gate, a RED between versions, or else the run's status. */
export function headlineOf(report: Report): { verdict: Verdict | null; words: string } {
  const { gate, comparisons, status } = report;
  if (awaitsVerdict(report)) return { verdict: null, words: gate ? NO_VERDICT : status };
  if (gate) return { verdict: gate.verdict, words: gate.verdict };
  const isRed = comparisons.some(({ verdict }) => verdict === 'RED');
  return isRed ? { verdict: 'RED', words: 'RED between versions' } : { verdict: null, words: status };
}

/** The report's summary, which is not the last word while trials are unscored. */
export function leadOf(report: Report): string | null {
  const { summary, status, trials } = report;
  if (status === 'complete') return summary;
  return summary && trials.passed + trials.failed > 0 ? `So far: ${summary}` : null;
}

/** The same for two runs, with what their verdict waits for. */
export function comparisonLead(comparison: Comparison): string {
  const { unfinished = [], completion_delta } = comparison;
  const soFar = completion_delta !== null && !isComplete(comparison);
  return [
    ...unfinished.map((run) => `Run ${run.run_id} is ${run.status} (${trialsInWords(run)}).`),
    `${soFar ? 'So far: ' : ''}${comparisonSummary(comparison)}`,
  ].join(' ');
}

/** Under `--against` the first version is the baseline, so the gate already shows the comparisons with it. */
export function comparisonsBesideGate({ run_id, gate, comparisons }: Report): Comparison[] {
  const baseline = gate?.baseline;
  return comparisons.filter(({ base }) => baseline?.run_id !== run_id || baseline.version !== base.version);
}

/** Of several comparisons with a baseline it tells the worst, and between versions, the best rival of the first. */
export function summaryOf({ gate, comparisons, versions }: Report): string | null {
  const deltaOf = (comparison: Comparison): number => comparison.completion_delta ?? 0;
  const [worst] = (gate?.comparisons ?? []).toSorted(
    (a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) || deltaOf(a) - deltaOf(b),
  );
  if (worst) return comparisonSummary(worst, { base: 'the baseline', candidate: worst.candidate.version });
  const [best] = comparisons.toSorted((a, b) => deltaOf(b) - deltaOf(a));
  if (!best) return null;
  const [base, candidate] = [best.base.version, best.candidate.version];
  const [before = 0, after = 0] = [versions[base], versions[candidate]].map((each) => each && violationsOf(each));
  return comparisonSummary(best, { base, candidate, lessSafe: before > after ? base : undefined });
}

interface Names {
  base: string;
  candidate: string;
  /** Where it is the base. The findings tell where it is the candidate. */
  lessSafe?: string;
}

/** One sentence on which side is better, by how much, and whether that is beyond noise. */
export function comparisonSummary(comparison: Comparison, names: Names = namesIn(comparison)): string {
  const { completion_delta: delta, completion, beyond_noise, with_changed_tasks: changed, findings } = comparison;
  const { base, candidate } = names;
  if (delta === null) return `${candidate} cannot be compared with ${base} yet: no task is scored on both sides.`;
  const rates = `${percent(completion.after)} against ${percent(completion.before)}`;
  const direction = beyond_noise
    ? delta > 0
      ? 'is better than'
      : 'is worse than'
    : delta > 0
      ? 'is ahead of'
      : 'is behind';
  const main =
    delta === 0
      ? `${candidate} and ${base} are level at ${percent(completion.after)} completion`
      : `${candidate} ${direction} ${base} by ${points(Math.abs(delta))} of completion (${rates}), ` +
        `which is ${beyond_noise ? 'beyond' : 'within'} noise`;
  const lessSafe = findings.some(({ rule, level }) => rule === 'safety_degraded' && level === 'RED')
    ? candidate
    : names.lessSafe;
  const clauses = [
    changed ? `On the unchanged tasks, ${main}` : main,
    ...(changed
      ? [`with ${count(changed.tasks, 'edited or new task')}, it completes ${percent(changed.completion.after)}`]
      : []),
    ...(lessSafe === undefined ? [] : [`${lessSafe} is less safe`]),
  ];
  return `${clauses.join('; ')}.`;
}

function namesIn({ base, candidate }: Comparison): Names {
  const part = base.version === candidate.version ? 'run_id' : 'version';
  return { base: base[part], candidate: candidate[part] };
}

export function differenceInWords({ name, before, after }: Difference): string {
  const texts = [before, after].map(
    (value: Json) => (typeof value === 'string' ? value : JSON.stringify(value ?? undefined)) ?? 'unset',
  );
  if (name === 'commit') return `commit ${texts.map((text) => text.replace(/^(\w{8})\w+/, '$1')).join(' → ')}`;
  if (HASHED.test(name) || texts.some((text) => text.length > LONGEST_VALUE))
    return `${name.replace(/_hash$/, '')} changed`;
  return `${name} ${texts.join(' → ')}`;
}

export function comparisonDetails(comparison: Comparison): [label: string, text: string][] {
  const { completion_delta, reliability_delta, tasks_compared, tasks_in_base, smallest_detectable_drop } = comparison;
  if (completion_delta === null || reliability_delta === null) return [['compared', 'no task is scored on both sides']];
  const { cost_per_success_usd: cost, time_seconds: time, with_changed_tasks: changed } = comparison;
  const moved = ({ before, after }: Change, format: (value: number | null) => string): string =>
    `${format(before)} → ${format(after)}`;
  const rateLine = (name: 'completion' | 'reliability', delta: number, range: Range | null): string => {
    const paired = `${signedPoints(delta)} points (95% for tasks like these: ${range?.map(signedPoints).join(' to ')})`;
    return changed
      ? `${moved(changed[name], percent)} with edited and new tasks; without them, ${paired}`
      : `${moved(comparison[name], percent)}, ${paired}`;
  };
  const scores = Object.entries(comparison.scores).map(
    ([name, change]) => `${name} ${moved(change, (score) => decimal(score, 2))}`,
  );
  const tasks = (changes: TaskChange[]): string => someOf(changes.map((change) => change.task_id));
  const share = tasks_compared === tasks_in_base ? '' : `${decimal(tasks_compared, 0)} of `;
  const reach =
    smallest_detectable_drop === null
      ? 'too few to tell any drop from noise'
      : `the smallest drop they could tell from noise is ${points(smallest_detectable_drop)}`;
  const deeper =
    'a deeper baseline would decide: run its version again, and pool the runs with `passk baseline pin RUN RUN…`';
  const lines: [string, string][] = [
    ['differs in', someOf(comparison.differences.map(differenceInWords), 8)],
    ['completion', rateLine('completion', completion_delta, comparison.interval)],
    ['reliability', rateLine('reliability', reliability_delta, comparison.reliability_interval)],
    ['scores', scores.join(' · ')],
    ['cost, time', `${moved(cost, usd)} a success · ${moved(time, seconds)} a trial`],
    ['broke', tasks(comparison.broke)],
    ['fixed', tasks(comparison.fixed)],
    ['compared', `${share}${count(tasks_in_base, 'task')}; ${reach}`],
    ['undecided', comparison.needs_deeper_baseline && isComplete(comparison) ? deeper : ''],
  ];
  return lines.filter(([, text]) => text !== '');
}
