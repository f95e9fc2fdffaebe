import { type SchemaDraft, Validator } from '@cfworker/json-schema';
import type { AnswerExpectation } from '../../schemas/expect.ts';
import { type JsonObject, tryParseShallowJson } from '../../schemas/json.ts';
import { stateDifferences } from './match.ts';
import { withPatternLimit } from './pattern.ts';

const MAX_FAULTS = 5;
/** JSON has no line that starts with a fence, so the first such line ends the block. */
const CODE_BLOCK = /^[ \t]*```([^`\s]*)[ \t]*\r?\n([\s\S]*?)^[ \t]*```/gm;

/** What is wrong with an answer that should be JSON, or hold one code block of it. */
export function jsonFaults({ schema, matches }: NonNullable<AnswerExpectation['json']>, answer: string): string[] {
  const blocks = [...answer.matchAll(CODE_BLOCK)];
  const inLanguage = (wanted: string): RegExpExecArray[] =>
    blocks.filter(([, language]) => language?.toLowerCase() === wanted);
  const [block, ...others] = inLanguage('json').length > 0 ? inLanguage('json') : inLanguage('');
  const text = block?.[2] !== undefined && others.length === 0 ? block[2] : answer;
  const value = tryParseShallowJson(text);
  if (value === undefined) return ['is not JSON'];
  const errors = schema ? schemaErrors(schema, text) : [];
  const differences = matches === undefined ? [] : stateDifferences(matches, value, '$');
  return [
    ...(errors.length > 0 ? [`breaks its schema: ${errors.slice(0, MAX_FAULTS).join('; ')}`] : []),
    ...(differences.length > 0 ? [`differs at ${differences.slice(0, MAX_FAULTS).join('; ')}`] : []),
  ];
}

function schemaErrors(schema: JsonObject, json: string): string[] {
  const draft = (/draft-0([47])|(2019-09)/.exec(String(schema.$schema))?.slice(1).find(Boolean) ??
    '2020-12') as SchemaDraft;
  // The validator writes on its schema, and knows only plain numbers.
  const { errors } = withPatternLimit('The schema of expect.answer.json', () =>
    new Validator(JSON.parse(JSON.stringify(schema)), draft, false).validate(JSON.parse(json)),
  );
  // An error about a part also comes as one about the whole, which says less.
  const specific = errors.filter(({ keyword }) => !['properties', 'items', '$ref'].includes(keyword));
  return (specific.length > 0 ? specific : errors).map(
    ({ instanceLocation, error }) => `${instanceLocation.replace('#', '$')}: ${error}`,
  );
}
