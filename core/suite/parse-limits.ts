import type { Json } from '../schemas/json.ts';
import { Scalar } from './scalars.ts';

export const MAX_DEPTH = 64;
/** Values and characters that YAML aliases may add to a file. */
export const MAX_ALIAS_GROWTH = 10_000_000;

export class ParseError extends Error {
  readonly line: number;

  constructor(message: string, line = 1) {
    super(message);
    this.line = line;
  }
}

/** Walks the values as they will be stored, with every alias written out. Returns how many keys they hold. */
export function checkLimits(values: Json[], text: string, startDepth = 0): number {
  let size = 0;
  let keys = 0;
  function visit(value: Json, depth: number): void {
    size += typeof value === 'string' ? value.length + 1 : 1;
    if (size > text.length + MAX_ALIAS_GROWTH) {
      throw new ParseError('Its aliases expand too far. Move shared values to defaults or fixtures.');
    }
    if (depth > MAX_DEPTH) throw new ParseError(`It nests over ${MAX_DEPTH} levels deep. Flatten it.`);
    if (typeof value === 'number' && !Number.isFinite(value)) {
      throw new ParseError(`It holds the number ${value}, which JSON cannot store. Put it in quotes.`);
    }
    if (typeof value !== 'object' || value === null || value instanceof Scalar) return;
    if (!Array.isArray(value)) {
      for (const key in value) {
        size += key.length;
        keys++;
      }
    }
    for (const item of Object.values(value)) visit(item, depth + 1);
  }
  visit(values, startDepth);
  return keys;
}
