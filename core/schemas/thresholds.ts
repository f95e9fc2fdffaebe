import { z } from 'zod';

const SHARE_HINT = 'Write a share from 0 to 1, such as 0.05 for 5 points';
const share = z.number().min(0, SHARE_HINT).max(1, SHARE_HINT);
const amount = z.number().min(0);

/** Drops are differences of rates, so 0.05 is 5 points. Increases are relative, so 0.5 is 50%. */
const DEFAULT_THRESHOLDS = {
  completion_drop: { red: 0.05, yellow: 0.02 },
  reliability_drop: { red: 0.05, yellow: 0.02 },
  score_drop: { red: 0.05, yellow: 0.02 },
  /** Within noise, a fall in easy completion of less than this is only a note. */
  easy_task_failed: { yellow: 0.02 },
  cost_increase: { red: 0.5, yellow: 0.02 },
  harder_tasks_drop: { yellow: 0.1 },
  time_increase: { yellow: 0.3, seconds: 1 },
  /** The largest one-sided p that counts as beyond noise. */
  significance: 0.05,
  strict: false,
};
export type GateSettings = typeof DEFAULT_THRESHOLDS & { min_reliability: number | null };

function levels(value: z.ZodNumber, defaults: { red: number }) {
  return z
    .strictObject({ red: value.optional(), yellow: value.optional() })
    .refine(({ red = defaults.red, yellow = 0 }) => yellow <= red, {
      message: `yellow cannot be above red, which is ${defaults.red} unless you set it`,
      path: ['yellow'],
    });
}

/** A suite's overrides of the gate's numbers. */
export const thresholdsSchema = z.strictObject({
  min_reliability: share.optional(),
  completion_drop: levels(share, DEFAULT_THRESHOLDS.completion_drop).optional(),
  reliability_drop: levels(share, DEFAULT_THRESHOLDS.reliability_drop).optional(),
  score_drop: levels(share, DEFAULT_THRESHOLDS.score_drop).optional(),
  easy_task_failed: z.strictObject({ yellow: share.optional() }).optional(),
  cost_increase: levels(amount, DEFAULT_THRESHOLDS.cost_increase).optional(),
  harder_tasks_drop: z.strictObject({ yellow: share.optional() }).optional(),
  time_increase: z.strictObject({ yellow: amount.optional(), seconds: amount.optional() }).optional(),
  significance: z.number().gt(0).lt(0.5).optional(),
  strict: z.boolean().optional(),
});
type Thresholds = z.infer<typeof thresholdsSchema>;

export function gateSettings(thresholds: Thresholds): GateSettings {
  const defaults = DEFAULT_THRESHOLDS;
  return {
    min_reliability: thresholds.min_reliability ?? null,
    completion_drop: { ...defaults.completion_drop, ...thresholds.completion_drop },
    reliability_drop: { ...defaults.reliability_drop, ...thresholds.reliability_drop },
    score_drop: { ...defaults.score_drop, ...thresholds.score_drop },
    easy_task_failed: { ...defaults.easy_task_failed, ...thresholds.easy_task_failed },
    cost_increase: { ...defaults.cost_increase, ...thresholds.cost_increase },
    harder_tasks_drop: { ...defaults.harder_tasks_drop, ...thresholds.harder_tasks_drop },
    time_increase: { ...defaults.time_increase, ...thresholds.time_increase },
    significance: thresholds.significance ?? defaults.significance,
    strict: thresholds.strict ?? defaults.strict,
  };
}

export const DEFAULT_WEIGHTS = { correctness: 0.4, quality: 0.3, efficiency: 0.2, safety: 0.1 };
export type Dimension = keyof typeof DEFAULT_WEIGHTS;

/** A suite's overrides of the composite score's weights. They are relative: the score divides by their sum. */
export const weightsSchema = z
  .strictObject({
    correctness: amount.optional(),
    quality: amount.optional(),
    efficiency: amount.optional(),
    safety: amount.optional(),
  })
  .refine(
    (weights) => Object.values({ ...DEFAULT_WEIGHTS, ...weights }).some((weight) => weight > 0),
    'At least one weight must be above 0',
  );
export type Weights = z.infer<typeof weightsSchema>;
