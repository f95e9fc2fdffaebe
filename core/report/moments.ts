import { isSafetyMetric, METRIC_NAMES, type MetricName } from './metrics.ts';
import { spreadOfSample } from './sample.ts';
import type { Spread } from './types.ts';

const SLOTS = Object.fromEntries(METRIC_NAMES.map((name, slot) => [name, slot])) as Record<MetricName, number>;
const OVER_TRIALS = METRIC_NAMES.map(isSafetyMetric);
const COUNT = 0;
const MEAN = 1;
const SQUARES = 2;
const FIELDS = 3;

/**
 * For each metric of one task: how many trials measured it, their mean, and the sum of their squared distances from
 * that mean. One flat list of numbers holds them all, since a run may have tens of thousands of tasks.
 */
export class Moments {
  readonly #numbers: number[] = new Array(METRIC_NAMES.length * FIELDS).fill(0);

  /** `slot` is the metric's place in METRIC_NAMES. This is Welford's update, accurate for nearly equal values too. */
  add(slot: number, value: number): void {
    const count = this.#read(slot, COUNT) + 1;
    const distance = value - this.#read(slot, MEAN);
    const mean = this.#read(slot, MEAN) + distance / count;
    this.#write(slot, count, mean, this.#read(slot, SQUARES) + distance * (value - mean));
  }

  count(name: MetricName): number {
    return this.#read(SLOTS[name], COUNT);
  }

  total(name: MetricName): number {
    return this.count(name) * this.#read(SLOTS[name], MEAN);
  }

  spread(name: MetricName): Spread | null {
    const slot = SLOTS[name];
    const trials = this.#read(slot, COUNT);
    const squares = Math.max(0, this.#read(slot, SQUARES));
    return trials === 0 ? null : spreadOfSample({ trials, mean: this.#read(slot, MEAN), squares });
  }

  /**
   * Several tasks' moments as one. Every task weighs the same, but in a safety rate, where every trial does. With equal
   * trial counts, both give the plain mean and sample standard deviation.
   */
  static combined(tasks: readonly Moments[]): Moments {
    const all = new Moments();
    const weights = new Float64Array(METRIC_NAMES.length);
    for (const task of tasks) {
      for (let slot = 0; slot < weights.length; slot++) {
        const count = task.#read(slot, COUNT);
        if (count === 0) continue;
        const weight = OVER_TRIALS[slot] ? count : 1;
        const total = (weights[slot] ?? 0) + weight;
        weights[slot] = total;
        const own = task.#read(slot, MEAN);
        const distance = own - all.#read(slot, MEAN);
        const mean = all.#read(slot, MEAN) + (distance * weight) / total;
        const squares = weight * (task.#read(slot, SQUARES) / count + distance * (own - mean));
        all.#write(slot, all.#read(slot, COUNT) + count, mean, all.#read(slot, SQUARES) + squares);
      }
    }
    weights.forEach((total, slot) => {
      const count = all.#read(slot, COUNT);
      if (count > 0) all.#write(slot, count, all.#read(slot, MEAN), (all.#read(slot, SQUARES) * count) / total);
    });
    return all;
  }

  #write(slot: number, count: number, mean: number, squares: number): void {
    this.#numbers[slot * FIELDS + COUNT] = count;
    this.#numbers[slot * FIELDS + MEAN] = mean;
    this.#numbers[slot * FIELDS + SQUARES] = squares;
  }

  #read(slot: number, field: number): number {
    return this.#numbers[slot * FIELDS + field] ?? 0;
  }
}
