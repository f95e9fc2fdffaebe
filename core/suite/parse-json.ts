import { messageOf } from '../schemas/errors.ts';
import { parseWithNumbers } from '../schemas/exact-number.ts';
import type { Json } from '../schemas/json.ts';
import { checkLimits, ParseError } from './parse-limits.ts';
import { Positions } from './positions.ts';
import { Scalar } from './scalars.ts';

/** In valid JSON: a string, with the colon that makes it a key, or a number. */
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|(-?\d[\d.eE+-]*)/g;

const printsAsTyped = (number: string): boolean => String(Number(number)) === number;

/** `depth` is how deep the text lies within a larger document. */
export function parseJsonDocument(text: string, depth = 0): Json {
  const value = parseOrExplain(text);
  const keysKept = checkLimits([value], text, depth);
  let keysWritten = 0;
  let needsSpelling = false;
  for (const [, colon, number] of text.matchAll(STRING_OR_NUMBER)) {
    if (colon) keysWritten++;
    if (number && !printsAsTyped(number)) needsSpelling = true;
  }
  // JSON.parse keeps the last of two equal keys, which would drop a check in silence.
  if (keysWritten > keysKept) {
    const repeat = new Positions(text).repeatedKey();
    throw new ParseError(`${repeat ? `"${repeat.key}"` : 'A key'} is given twice. Give each key once.`, repeat?.line);
  }
  if (!needsSpelling) return value;
  return parseWithNumbers(text, (number) => (printsAsTyped(number) ? Number(number) : Scalar.of(number))) as Json;
}

function parseOrExplain(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    const message = messageOf(error);
    const reason = message.replace(/ (in JSON )?at position.*/s, '').replace(/\s+/g, ' ');
    throw new ParseError(
      `Not valid JSON: ${reason}. Look for a missing quote or bracket, a comment, or a comma too many.`,
      text.slice(0, offsetOfError(message, text)).split('\n').length,
    );
  }
}

/** V8 gives either a position, or an excerpt that starts ten characters before it. */
function offsetOfError(message: string, text: string): number {
  const position = /at position (\d+)/.exec(message)?.[1];
  if (position) return Number(position);
  const excerpt = /, \.\.\."(.*)"(\.\.\.)? is not valid JSON$/s.exec(message)?.[1];
  if (excerpt) return text.indexOf(excerpt) + 10;
  return message.includes('end of JSON') ? text.trimEnd().length : 0;
}
