import { sumOf } from '../util/numbers.ts';

/** `copies` independent draws, each of a whole number from 0 to `span`. */
export interface Term {
  copies: number;
  span: number;
  outcomes: { value: number; chance: number }[];
}

interface SumDistribution {
  /** No larger sum has a chance that a double could tell from 0 beside 1. */
  highest: number;
  chanceOfAtLeast(sum: number): number;
}

const NEGLIGIBLE = 1e-16;

/** The sums outside this window have a negligible chance, by Hoeffding's inequality. */
export function windowOf(terms: readonly Term[]): { lowest: number; highest: number } {
  const mean = sumOf(terms, (term) => term.copies * sumOf(term.outcomes, ({ value, chance }) => value * chance));
  const reach = Math.sqrt((sumOf(terms, (term) => term.copies * term.span ** 2) * -Math.log(NEGLIGIBLE)) / 2);
  const largest = sumOf(terms, (term) => term.copies * term.span);
  return { lowest: Math.max(0, Math.floor(mean - reach)), highest: Math.min(largest, Math.ceil(mean + reach)) };
}

/**
 * The distribution of the sum of all draws, exact to about 1e-12. It convolves by multiplying discrete Fourier
 * transforms, where a thousand copies of a term cost one power, so the work hardly grows with the number of tasks.
 */
export function convolve(terms: readonly Term[]): SumDistribution {
  const { lowest, highest } = windowOf(terms);
  // An odd period pairs every frequency but 0 with its mirror image.
  const period = (highest - lowest + 1) | 1;
  const waves = spectrumOf(terms, period);

  function chanceOfAtLeast(sum: number): number {
    if (sum <= lowest) return 1;
    if (sum > highest) return 0;
    const length = highest - sum + 1;
    const middle = (sum + highest) / 2;
    // Each wave, added up in closed form over the sums from `sum` to `highest`.
    const ripples = sumOf(
      waves,
      ({ angle, size, phase }) =>
        (size * Math.cos(phase - angle * middle) * Math.sin((angle * length) / 2)) / Math.sin(angle / 2),
    );
    return Math.min(1, Math.max(0, (length + 2 * ripples) / period));
  }

  return { highest, chanceOfAtLeast };
}

interface Wave {
  angle: number;
  size: number;
  phase: number;
}

function spectrumOf(terms: readonly Term[], period: number): Wave[] {
  const turn = (2 * Math.PI) / period;
  const cosines = new Float64Array(period).map((_, step) => Math.cos(step * turn));
  const sines = new Float64Array(period).map((_, step) => Math.sin(step * turn));
  // The most copied terms damp a wave soonest.
  const ordered = terms.toSorted((a, b) => b.copies - a.copies);
  const waves: Wave[] = [];
  for (let frequency = 1; frequency < period / 2; frequency++) {
    const wave = { angle: frequency * turn, size: 1, phase: 0 };
    for (const { copies, outcomes } of ordered) {
      let real = 0;
      let imaginary = 0;
      for (const { value, chance } of outcomes) {
        const step = (frequency * value) % period;
        real += chance * (cosines[step] ?? 0);
        imaginary += chance * (sines[step] ?? 0);
      }
      wave.size *= (real ** 2 + imaginary ** 2) ** (copies / 2);
      if (wave.size < NEGLIGIBLE) break;
      wave.phase += copies * Math.atan2(imaginary, real);
    }
    if (wave.size >= NEGLIGIBLE) waves.push(wave);
  }
  return waves;
}
