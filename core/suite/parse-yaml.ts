import {
  boolCoreTag,
  CORE_SCHEMA,
  floatCoreTag,
  intCoreTag,
  loadAll,
  mapTag,
  mergeTag,
  NOT_RESOLVED,
  type ScalarTagDefinition,
  YAMLException,
} from 'js-yaml';
import type { Json } from '../schemas/json.ts';
import { MAX_ALIAS_GROWTH, MAX_DEPTH, ParseError } from './parse-limits.ts';
import { Positions } from './positions.ts';
import { Scalar } from './scalars.ts';

/** Makes a tag keep the author's spelling. `toJson` spells the same value for JSON. */
function keepSpelling<T>(tag: ScalarTagDefinition<T>, toJson: (text: string, value: T) => string): typeof tag {
  const resolve: typeof tag.resolve = (text, ...rest) => {
    // An id or a postcode such as 007 is text wherever it stands.
    if (/^0\d/.test(text)) return NOT_RESOLVED;
    // js-yaml gives up on an integer of over 308 digits.
    if (/^-?\d{16,}$/.test(text)) return Scalar.of(text) as T;
    const value = tag.resolve(text, ...rest);
    if (value === NOT_RESOLVED || String(value) === text || !Number.isFinite(Number(value))) return value;
    return Scalar.of(text, toJson(text, value)) as T;
  };
  return { ...tag, resolve };
}

const keyOf = (key: unknown): unknown => (key instanceof Scalar ? key.text : key);

const OPTIONS = {
  schema: CORE_SCHEMA.withTags(
    mergeTag,
    keepSpelling(boolCoreTag, (text) => text.toLowerCase()),
    keepSpelling(intCoreTag, (text) => `${text.startsWith('-') ? '-' : ''}${BigInt(text.replace(/^[-+]/, ''))}`),
    keepSpelling(floatCoreTag, (_text, value) => (Object.is(value, -0) ? '-0.0' : value.toExponential())),
    {
      ...mapTag,
      addPair: (map: Record<string, unknown>, key: unknown, value: unknown) => mapTag.addPair(map, keyOf(key), value),
      has: (map: Record<string, unknown>, key: unknown) => mapTag.has(map, keyOf(key)),
    },
  ),
  maxDepth: MAX_DEPTH,
  maxTotalMergeKeys: MAX_ALIAS_GROWTH / 10,
};

/** One value for each YAML document. */
export function parseYaml(text: string): Json[] {
  const values = loadDocuments(text);
  const mayCutValue = /\S[ \t]+#[^\s#]/.test(text.replace(/: +("[^"\n]*"|'[^'\n]*')/g, ': ""'));
  const [cut] = mayCutValue ? new Positions(text).commentsInValues() : [];
  if (!cut) return values;
  throw new ParseError(
    `YAML reads ${cut.comment} as the start of a comment, and drops it from the value. ` +
      'Put the value in quotes. If it is a comment, put a space after the #.',
    cut.line,
  );
}

function loadDocuments(text: string): Json[] {
  try {
    return loadAll(text, OPTIONS) as Json[];
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // YAML reads bare double braces as a map inside a key, for which js-yaml gives no position.
    const bare = error.reason.includes('complex keys') && /(?<=[:,[-] )\{\{[^{}\n]*\}\}/.exec(text);
    if (bare)
      throw new ParseError(`Put ${bare[0]} in quotes: "${bare[0]}".`, text.slice(0, bare.index).split('\n').length);
    const fix = error.reason.startsWith('duplicated')
      ? 'Give each key once.'
      : 'Check the indentation, and put text in quotes if it holds ": " or " #", or starts with a symbol.';
    throw new ParseError(`Cannot be parsed: ${error.reason}. ${fix}`, (error.mark?.line ?? 0) + 1);
  }
}
