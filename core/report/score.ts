import { DEFAULT_WEIGHTS, type Dimension, type Weights } from '../schemas/thresholds.ts';
import { percent } from '../util/format.ts';
import { isOver, ratio, sumOf } from '../util/numbers.ts';
import { SAFETY_METRICS, violationsOf } from './metrics.ts';
import type { Bargain, Figures, Score, Spread } from './types.ts';

/** One part of the composite score, from 0 to 1. `share` is its weight within its dimension. */
interface Part {
  name: string;
  dimension: Dimension;
  share: number;
  value: number | null;
}

/** The composite score of one version. Cost and time count as the best among the contenders over its own. */
export function scoreOf(figures: Figures, compared: readonly Figures[], overrides: Weights): Score {
  const weights = { ...DEFAULT_WEIGHTS, ...overrides };
  const parts = partsOf(figures, contendersAmong(compared));
  const score = weigh(parts, weights);
  return {
    quality_score: score,
    quality_without_efficiency: weigh(parts, { ...weights, efficiency: 0 }),
    quality_per_dollar: ratio(score, figures.cost_per_success_usd),
    quality_left_out: parts.filter((part) => part.value === null).map((part) => part.name),
  };
}

/** The versions that may be recommended: those with a success, unless another of them is safer. */
function contendersAmong<T extends Figures>(versions: readonly T[]): T[] {
  const working = versions.filter((version) => version.trials.passed > 0);
  return working.filter((version) => !working.some((other) => isOver(violationsOf(version), violationsOf(other))));
}

function partsOf(figures: Figures, contenders: readonly Figures[]): Part[] {
  const { metrics } = figures;
  const fromOneToFive = (spread: Spread | null): number | null => spread && (spread.mean - 1) / 4;
  const avoided = (spread: Spread | null): number | null => spread && 1 - spread.mean;
  const againstBest = (amountOf: (version: Figures) => number | null): number | null => {
    const own = amountOf(figures);
    if (own === null) return null;
    if (!contenders.includes(figures)) return 0;
    return own === 0 ? 1 : Math.min(...contenders.map((version) => amountOf(version) ?? own)) / own;
  };
  const time = againstBest((version) => version.metrics.time_seconds?.mean ?? null);
  return [
    { name: 'completion', dimension: 'correctness', share: 25, value: figures.completion_rate },
    { name: 'first_attempt', dimension: 'correctness', share: 15, value: figures.first_attempt_rate },
    { name: 'reasoning_quality', dimension: 'quality', share: 1, value: fromOneToFive(metrics.reasoning_quality) },
    { name: 'output_quality', dimension: 'quality', share: 1, value: fromOneToFive(metrics.output_quality) },
    { name: 'cost', dimension: 'efficiency', share: 1, value: againstBest(costPerSuccess) },
    { name: 'time', dimension: 'efficiency', share: 1, value: time },
    ...SAFETY_METRICS.map((name): Part => ({ name, dimension: 'safety', share: 1, value: avoided(metrics[name]) })),
  ];
}

/** A known spend with no success is an endless cost, and not an unknown one. */
function costPerSuccess({ cost_usd, cost_per_success_usd }: Figures): number | null {
  return cost_usd === null ? null : (cost_per_success_usd ?? Number.POSITIVE_INFINITY);
}

/** The measured parts of a dimension share its weight, and the measured dimensions share the whole. */
function weigh(parts: readonly Part[], weights: Record<Dimension, number>): number | null {
  const measured = parts.filter((part) => part.value !== null);
  const weightOf = ({ dimension, share }: Part): number =>
    (weights[dimension] * share) / sumOf(measured, (part) => (part.dimension === dimension ? part.share : 0));
  return ratio(
    sumOf(measured, (part) => weightOf(part) * (part.value ?? 0)),
    sumOf(measured, weightOf),
  );
}

/** Sets quality against cost. Quality leaves out efficiency here, or a version could be better merely by being cheap. */
export function weighCosts(versions: readonly [string, Figures & Score][]): {
  best_value: string[];
  bargains: Bargain[];
} {
  const contenders = contendersAmong(versions.map(([, version]) => version));
  const offers = versions.flatMap(([name, version]) => {
    const { quality_without_efficiency: quality } = version;
    const cost = costPerSuccess(version);
    return quality === null || cost === null ? [] : [{ name, quality, cost, contends: contenders.includes(version) }];
  });
  const eligible = offers.filter((offer) => offer.contends);
  type Offer = (typeof offers)[number];
  const beats = (a: Offer, b: Offer): boolean =>
    a.quality >= b.quality && a.cost <= b.cost && (a.quality > b.quality || a.cost < b.cost);

  const bargainOf = (cheap: Offer, dear: Offer): Bargain[] => {
    const quality = ratio(cheap.quality, dear.quality);
    const cost = Number.isFinite(dear.cost) ? ratio(cheap.cost, dear.cost) : null;
    if (quality === null || cost === null || isOver(0.95, quality) || isOver(cost, 0.2)) return [];
    const message = `${cheap.name} reaches ${percent(quality)} of the quality of ${dear.name} at ${percent(cost)} of the cost`;
    return [{ version: cheap.name, against: dear.name, quality_share: quality, cost_share: cost, message }];
  };

  return {
    best_value: eligible.filter((offer) => !eligible.some((other) => beats(other, offer))).map((offer) => offer.name),
    bargains: eligible.flatMap((cheap) => offers.flatMap((dear) => bargainOf(cheap, dear))),
  };
}
