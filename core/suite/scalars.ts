import { ExactNumber, readNumber } from '../schemas/exact-number.ts';
import type { Json } from '../schemas/json.ts';

/**
 * An unquoted number or boolean that would not print as its author typed it, such as 20.00, True or 4821e07. The
 * parser cannot know whether its key takes text, so it keeps both readings until `conform` picks one.
 */
export class Scalar {
  /** As the author typed it. */
  readonly text: string;
  /** The same value in JSON's spelling. */
  readonly #json: string;

  private constructor(text: string, json: string) {
    this.text = text;
    this.#json = json;
  }

  /** A document's value is typed as JSON, with a Scalar standing in for the value that it spells. */
  static of(text: string, json: string = text): Json {
    return new Scalar(text, json) as unknown as Json;
  }

  toValue(options?: NumberOptions): Json {
    return this.#json === 'true' || this.#json === 'false' ? this.#json === 'true' : readNumber(this.#json, options);
  }

  /** Having this method is what keeps `isObject` from taking a Scalar for a map. */
  toJSON(): unknown {
    const value = this.toValue();
    return value instanceof ExactNumber ? value.toJSON() : value;
  }

  toString(): string {
    return this.text;
  }
}

interface NumberOptions {
  keepWholeFloats?: boolean;
}

/** The value with each Scalar read as a number or a boolean. A part that holds none is not copied. */
export function resolveScalars(value: Json, options?: NumberOptions): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Scalar) return value.toValue(options);
  const known = options ? undefined : resolvedBefore.get(value);
  if (known) return known;
  const written = Object.entries(value);
  const entries = written.map(([key, item]) => [key, resolveScalars(item, options)] as const);
  if (entries.every(([, item], index) => item === written[index]?.[1])) return value;
  const resolved = Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  if (!options) resolvedBefore.set(value, resolved);
  return resolved;
}

/** A large value in `defaults` stays one object for all tasks. */
const resolvedBefore = new WeakMap<object, Json>();
