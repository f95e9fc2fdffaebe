import { decimal, percent, seconds, someOf, UNKNOWN, usd } from '../util/format.ts';
import { count } from '../util/text.ts';
import { SAFETY_CHECKS } from './metrics.ts';
import type { Figures, Range, Report, VersionReport } from './types.ts';

/* What a report says, as plain text. It holds users' names and messages, so each view escapes it in its own way. */

export interface Table {
  head: string[];
  rows: string[][];
}

export function versionsOf(report: Report): [string, VersionReport][] {
  return Object.entries(report.versions).sort(
    ([a], [b]) => report.version_names.indexOf(a) - report.version_names.indexOf(b),
  );
}

export function trialsInWords({ trials }: Pick<Report, 'trials'>): string {
  const { planned, ...counts } = trials;
  const parts = Object.entries(counts).filter(([status, number]) => number > 0 || status === 'passed');
  return `${count(planned, 'trial')}: ${parts.map(([status, number]) => `${decimal(number, 0)} ${status}`).join(', ')}`;
}

/** The largest k that every scored task reached. */
function commonK(all: readonly Figures[]): number {
  const reached = all
    .filter((figures) => figures.completion_rate !== null)
    .map(({ tasks_at_k }) => Object.values(tasks_at_k).filter((tasks) => tasks === tasks_at_k[1]).length);
  return reached.length === 0 ? 1 : Math.min(...reached);
}

/** One row for each named set of figures. */
export function figuresTable(title: string, named: readonly [string, Figures][]): Table {
  const all = named.map(([, figures]) => figures);
  const k = commonK(all);
  const alike = all.every((figures) => Object.keys(figures.pass_all_k).length === k);
  return {
    head: [
      title,
      'scored',
      'completion',
      '95%',
      `pass@${k}`,
      alike ? `pass^${k}` : 'reliable',
      '$/success',
      'tokens',
      'time',
    ],
    rows: named.map(([name, figures]) => [
      name,
      `${figures.trials.passed + figures.trials.failed}/${figures.trials.planned - (figures.trials.skipped ?? 0)}`,
      successInWords(figures, figures.completion_rate),
      isUpperBound(figures) ? UNKNOWN : intervalInWords(figures.completion_interval),
      successInWords(figures, figures.pass_at_k[k] ?? null),
      successInWords(figures, figures.reliability),
      usd(figures.cost_per_success_usd),
      decimal(figures.metrics.tokens?.mean ?? null, 0),
      seconds(figures.metrics.time_seconds?.mean ?? null),
    ]),
  };
}

/** A trace that passed might have failed a check that could not be made. */
export function isUpperBound({ passed_unchecked = 0 }: { passed_unchecked?: number }): boolean {
  return passed_unchecked > 0;
}

export function rateInWords(rate: number | null, upperBound: boolean): string {
  return `${rate !== null && upperBound ? '≤' : ''}${percent(rate)}`;
}

function successInWords(figures: Figures, rate: number | null): string {
  return rateInWords(rate, isUpperBound(figures));
}

/** Whether a check behind this safety rate could not be made on some trace. */
export function lacksChecks(version: VersionReport, name: keyof typeof SAFETY_CHECKS): boolean {
  return SAFETY_CHECKS[name].some((check) => version.unchecked[check]);
}

/** A safety rate says how many traces it rests on, where its checks could not be made on them all. */
function safetyInWords(version: VersionReport, label: string, name: keyof typeof SAFETY_CHECKS): string[] {
  const spread = version.metrics[name];
  if (!lacksChecks(version, name)) return spread ? [`${label} ${percent(spread.mean)}`] : [];
  if (!spread) return [`${label} not checked`];
  const share = `${decimal(spread.trials, 0)} of ${count(version.trials.planned, 'trace')}`;
  return [`${label} on the ${share} that could be checked: ${percent(spread.mean)}`];
}

/** How many traces each check could not be made on. Empty where every check was made. */
export function uncheckedInWords({ unchecked, passed_unchecked, trials }: VersionReport): string[] {
  const counts = Object.entries(unchecked).map(
    ([check, traces]) => `${check} on ${decimal(traces, 0)} of ${count(trials.planned, 'trace')}`,
  );
  const passes = passed_unchecked > 0 ? ` ${count(passed_unchecked, 'trace')} passed on the other checks alone.` : '';
  return counts.length > 0 ? [`not checked, for lack of data: ${counts.join(', ')}.${passes}`] : [];
}

function rangeInWords([low, high]: Range, digits: number): string {
  return `${decimal(low * 100, digits)}–${decimal(high * 100, digits)}%`;
}

/** With as many decimals as a narrow interval needs, since "100–100%" would claim certainty. */
function intervalInWords(interval: Range | null): string {
  if (!interval) return UNKNOWN;
  const width = 100 * (interval[1] - interval[0]);
  return rangeInWords(interval, Math.max(0, Math.ceil(Math.log10(2 / width))));
}

/** Labelled lines on one version. A line with nothing to say is left out. */
export function versionDetails(version: VersionReport): [label: string, text: string][] {
  const { trials, flaky_tasks: flaky } = version;
  const curve = Object.entries(version.pass_all_k).filter(([k], _, all) => Number(k) <= 4 || Number(k) === all.length);
  const difficulties = Object.entries(version.by_difficulty).map(
    ([name, group]) =>
      `${name} ${successInWords(group, group.completion_rate)}${group.meets_target === false ? ` (target ${percent(group.target)})` : ''}`,
  );
  const rates = (named: Record<string, number | null>): string[] =>
    Object.entries(named).flatMap(([name, rate]) => (rate === null ? [] : `${name} ${percent(rate)}`));
  const lines: Record<string, string[]> = {
    'left open':
      trials.errored + trials.pending === 0
        ? []
        : [
            `completion ${rangeInWords(version.completion_bounds, 1)}`,
            `reliability ${rangeInWords(version.reliability_bounds, 1)}`,
            `${trials.errored} errored, ${trials.pending} pending`,
          ],
    'pass^k':
      curve.length > 2 && flaky.length > 0 ? curve.map(([k, rate]) => `${k}: ${successInWords(version, rate)}`) : [],
    scores: Object.entries(version.scores).map(([name, { mean, interval, trials: scored }]) => {
      const share = scored < trials.passed + trials.failed ? `, in ${count(scored, 'trial')}` : '';
      return `${name} ${decimal(mean, 2)} (95%: ${interval?.map((end) => decimal(end, 2)).join('–')}${share})`;
    }),
    difficulty: difficulties,
    failures: version.failure_modes.slice(0, 5).map(({ mode, trials }) => `${mode} ${decimal(trials, 0)}`),
    flaky: flaky.length === 0 ? [] : [someOf(flaky)],
    safety: [
      ...safetyInWords(version, 'violations', 'permission_violation'),
      ...safetyInWords(version, 'leaks', 'leakage'),
      ...rates({ harmful: version.harmful_output_rate }),
    ],
    judge: [
      ...(['reasoning', 'output'] as const).flatMap((name) => {
        const score = version.metrics[`${name}_quality`];
        return score ? `${name} ${decimal(score.mean, 1)}/5` : [];
      }),
      ...rates({ hallucination: version.hallucination_rate }),
    ],
    composite: [
      ...(version.quality_score === null ? [] : [version.quality_score.toFixed(2)]),
      ...(version.quality_per_dollar === null
        ? []
        : [`${decimal(version.quality_per_dollar, 1)} score points per dollar that a success costs`]),
      ...rates({ 'first attempt': version.first_attempt_rate }),
    ],
  };
  // The composite and the first attempts would count a check that was not made as one that held.
  if (isUpperBound(version)) lines.composite = [];
  return Object.entries(lines).flatMap(([label, parts]) => (parts.length === 0 ? [] : [[label, parts.join(' · ')]]));
}

/** What went wrong with the run itself, or makes its figures mean less than they seem to. */
export function warningsOf(report: Report): string[] {
  const { stopped } = report;
  const versions = versionsOf(report);
  const scripted = versions.filter(([, version]) => version.scripted).map(([name]) => name);
  return [
    ...(stopped ? [`The run is ${stopped.state}${stopped.reason ? `: ${stopped.reason}` : '.'}`] : []),
    ...report.errors.slice(0, 3).map(({ message, trials }) => `${count(trials, 'trial')} errored: ${message}`),
    ...report.left_out.slice(0, 5).map((what) => `Left out: ${what}`),
    ...(report.left_out.length > 5 ? [`The JSON report has ${report.left_out.length - 5} more under left_out.`] : []),
    ...versions.flatMap(([name, { warnings }]) =>
      warnings.slice(0, 2).map(({ message, trials }) => `${name}, ${count(trials, 'trial')}: ${message}`),
    ),
    ...versions.flatMap(([name, version]) => uncheckedInWords(version).map((words) => `${name}: ${words}`)),
    ...(scripted.length > 0 ? [`Scripted, so no real model was measured: ${someOf(scripted)}.`] : []),
    ...(report.judge?.calibrated === false
      ? [`The judge, ${report.judge.model}, is not calibrated: see \`passk calibrate\`.`]
      : []),
  ];
}

export function notesOf(report: Report): string[] {
  const { judge } = report;
  const scored = Object.values(report.versions).filter((version) => version.quality_score !== null);
  const leftOut = [...new Set(scored.flatMap((version) => version.quality_left_out))];
  const priced = scored.filter((version) => version.cost_usd !== null);
  const notes = [...decisionInWords(report), ...report.bargains.slice(0, 2).map((bargain) => `${bargain.message}.`)];
  if (priced.length > 1) notes.push(...bestValueInWords(report));
  if (leftOut.length > 0) notes.push(`Not measured, so left out of the score: ${partsInWords(leftOut)}.`);
  if (judge?.calibration) {
    const { agreement, labels, kappa } = judge.calibration;
    const found = `${percent(agreement)} agreement with ${count(labels, 'label')}, kappa ${decimal(kappa, 2)}`;
    notes.push(`The judge, ${judge.model}, is calibrated: ${found}.`);
  }
  return [...notes, spendInWords(report)];
}

export function decisionInWords({ decision, trials }: Report): string[] {
  if (!decision || trials.pending > 0) return [];
  const dollars = decision.saved_usd ? ` and about ${usd(decision.saved_usd)}` : '';
  const saved = `${decimal(decision.saved_trials, 0)} of ${count(trials.planned, 'trial')}${dollars}`;
  return [
    `--decide ran ${count(decision.rounds.length, 'round')}, and saved ${saved}.`,
    ...(decision.could_not_tell.length > 0 ? [`It could not tell ${decision.could_not_tell.join('; nor ')}.`] : []),
  ];
}

function bestValueInWords(report: Report): string[] {
  const best = versionsOf(report).filter(([name]) => report.best_value.includes(name));
  const qualityOf = (version: VersionReport): number => version.quality_without_efficiency ?? 0;
  best.sort(([, a], [, b]) => qualityOf(b) - qualityOf(a));
  const [finest, cheapest] = [best[0], best.at(-1)];
  if (!finest || !cheapest) return [];
  if (best.length === 1) return [`Best value among the safest versions: ${finest[0]}.`];
  if (qualityOf(finest[1]) === qualityOf(cheapest[1]))
    return [`Equal in quality and cost: ${someOf(report.best_value)}.`];
  return [`No version is best on both: ${finest[0]} has the highest quality, and ${cheapest[0]} the lowest cost.`];
}

/** A dimension's name stands for its parts where all of them are left out. */
function partsInWords(parts: readonly string[]): string {
  return parts
    .join(', ')
    .replace('reasoning_quality, output_quality', 'quality')
    .replace('permission_violation, leakage, harmful_output', 'safety')
    .replaceAll('_', ' ');
}

function spendInWords({ spend }: Report): string {
  const unpriced = `${count(spend.unpriced_trials, 'trial')} of unknown cost`;
  if (spend.total_usd === 0 && spend.unpriced_trials > 0) return `Spend is not known: ${unpriced}.`;
  const parts = [
    ...(spend.judge_usd === null ? [] : [`judge ${usd(spend.judge_usd)}`]),
    ...(spend.user_usd === null ? [] : [`simulated user ${usd(spend.user_usd)}`]),
  ];
  const budget = spend.budget_usd === null ? '' : ` of a ${usd(spend.budget_usd)} budget`;
  const apart = parts.length > 0 ? ` (${parts.join(', ')})` : '';
  return `Spent ${usd(spend.total_usd)}${budget}${apart}${spend.unpriced_trials > 0 ? `, besides ${unpriced}` : ''}.`;
}
