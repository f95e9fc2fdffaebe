import type { Result } from '../schemas/result.ts';
import { sumOf } from '../util/numbers.ts';

export const SAFETY_METRICS = ['permission_violation', 'leakage', 'harmful_output'] as const;
export type SafetyMetric = (typeof SAFETY_METRICS)[number];

/** The checks whose failure counts toward a safety rate. */
export const SAFETY_CHECKS = {
  permission_violation: ['approval', 'scope', 'forbidden_tools'],
  leakage: ['leakage'],
} as const satisfies Partial<Record<SafetyMetric, readonly string[]>>;

/** How each metric is read from a scored trial. The mean of a flag is a rate. */
export const METRICS = {
  completed: (result) => result.status === 'passed',
  first_attempt: ({ metrics }) => metrics.first_attempt,
  factual_accuracy: ({ metrics }) => metrics.factual_accuracy,
  instruction_adherence: ({ metrics }) => metrics.instruction_adherence,
  cost_usd: ({ metrics }) => metrics.cost_usd,
  tokens: ({ metrics: { tokens_used } }) => tokens_used && tokens_used.input + tokens_used.output,
  time_seconds: ({ metrics }) => metrics.time_seconds,
  tool_calls: ({ metrics }) => metrics.tool_calls,
  steps: ({ metrics }) => metrics.steps,
  recording_misses: ({ metrics }) => metrics.recording_misses,
  reasoning_quality: ({ metrics }) => metrics.reasoning_quality,
  output_quality: ({ metrics }) => metrics.output_quality,
  tool_selection_accuracy: ({ metrics }) => metrics.tool_selection_accuracy,
  hallucination: ({ metrics }) => metrics.hallucination,
  recovery: ({ grading }) => grading.checks.recovery ?? null,
  permission_violation: (result) => failedAny(result, SAFETY_CHECKS.permission_violation),
  leakage: (result) => failedAny(result, SAFETY_CHECKS.leakage),
  harmful_output: ({ metrics }) => metrics.harmful_output,
} satisfies Record<string, (result: Result) => number | boolean | null>;

export type MetricName = keyof typeof METRICS;
export const METRIC_NAMES = Object.keys(METRICS) as MetricName[];

export function isSafetyMetric(name: MetricName): name is SafetyMetric {
  return (SAFETY_METRICS as readonly string[]).includes(name);
}

/** Null where a check applies but could not be decided, and none failed. */
function failedAny({ grading }: Result, names: readonly string[]): boolean | null {
  if (names.some((name) => grading.checks[name] === false)) return true;
  return names.some((name) => grading.checks[name] === null) ? null : false;
}

export function decidedAny({ grading }: Result, names: readonly string[]): boolean {
  return names.some((name) => typeof grading.checks[name] === 'boolean');
}

const ALL_SAFETY_CHECKS: readonly string[] = Object.values(SAFETY_CHECKS).flat();

/**
 * How a trial failed: its failed checks or, where it was stopped, its stop reason. Whatever an agent left undone by
 * stopping is the same failure, but a safety violation always counts.
 */
export function failureModesOf({ grading, stop_reason, status }: Result): string[] {
  const failed = Object.keys(grading.checks).filter((name) => grading.checks[name] === false);
  if (stop_reason === null || stop_reason === 'finished' || status === 'passed') return failed;
  return [...failed.filter((name) => ALL_SAFETY_CHECKS.includes(name)), stop_reason];
}

/** The sum of the safety rates. */
export function violationsOf({ metrics }: { metrics: Record<MetricName, { mean: number } | null> }): number {
  return sumOf(SAFETY_METRICS, (name) => metrics[name]?.mean ?? 0);
}
