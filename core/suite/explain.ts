import { z } from 'zod';
import { ExactNumber } from '../schemas/exact-number.ts';
import { isObject, type Json } from '../schemas/json.ts';
import { type KeyPath, keyName, valueAt } from './document.ts';
import { nearestName, suggestName } from './problems.ts';

type Issue = z.core.$ZodIssue;

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys to values',
  record: 'a map of keys to values',
};

/** What other harnesses call the same things. */
const OTHER_NAMES = new Map([
  ['prompt', 'input'],
  ['question', 'input'],
  ['instruction', 'input'],
  ['id', 'task_id'],
  ['name', 'task_id'],
  ['epochs', 'trials'],
  ['repeats', 'trials'],
  ['output', 'expected'],
]);

export function explainUnknownKey(key: string, schema: z.ZodObject): string {
  const known = Object.keys(schema.shape);
  const ourName = OTHER_NAMES.get(key);
  if (ourName && known.includes(ourName)) return `Unknown key. Did you mean "${ourName}"?`;
  const parent = known.find((name) => {
    const field = schema.shape[name] instanceof z.ZodOptional ? schema.shape[name].unwrap() : schema.shape[name];
    return field instanceof z.ZodObject && Object.hasOwn(field.shape, key);
  });
  return parent ? `Unknown key here. Move it under "${parent}".` : `Unknown key. ${suggestName(key, known)}`;
}

/** Rewords a zod issue for the suite's author. `root` is the whole value that was checked. */
export function explainIssue(
  issue: Issue,
  root: Json | undefined,
  parent: KeyPath = [],
): { path: KeyPath; message: string }[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'invalid_union') {
    const [meant] = issue.errors.filter((issues) => !isOtherKind(issues)).sort((a, b) => a.length - b.length);
    if (meant) return meant.flatMap((inner) => explainIssue(inner, root, path));
  }
  const message = messageFor(issue, valueAt(root, path));
  const isBareAnswer = issue.code === 'invalid_type' && keyName(path) === 'expect.answer';
  return [{ path, message: isBareAnswer ? `${message} Put it under equals, contains or regex.` : message }];
}

function isOtherKind(issues: Issue[]): boolean {
  return issues.some(
    ({ code, path }) => path.length === 0 && (code === 'invalid_type' || code === 'unrecognized_keys'),
  );
}

function messageFor(issue: Issue, value: Json | undefined): string {
  const choices = choicesOf(issue);
  if (value === undefined) return choices ? `Missing. Give one of: ${choices.join(', ')}.` : 'Missing. Add this key.';
  if (choices) {
    const nearest = nearestName(String(value), choices);
    const fix = nearest ? ` Did you mean "${nearest}"?` : '';
    return `Must be ${choices.join(' or ')}, not ${describeValue(value)}.${fix}`;
  }
  switch (issue.code) {
    case 'invalid_type': {
      if (value instanceof ExactNumber && ['number', 'int'].includes(issue.expected)) {
        return `${value} is too large for this key to hold exactly. Give a number of at most 15 digits.`;
      }
      const fix = issue.expected === 'string' && value !== null && !Array.isArray(value) ? ' Put it in quotes.' : '';
      return `Must be ${KINDS[issue.expected] ?? issue.expected}, not ${describeValue(value)}.${fix}`;
    }
    case 'invalid_union': {
      const kinds = issue.errors.flat().flatMap((inner) => ('expected' in inner ? [KINDS[inner.expected]] : []));
      return `Must be ${[...new Set(kinds)].join(' or ')}, not ${describeValue(value)}.`;
    }
    case 'too_small':
      if (typeof value !== 'number') return 'Must not be empty. Fill it in, or remove the key.';
      return `Must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}, not ${value}.`;
    case 'too_big':
      return `Must be at most ${issue.maximum}${typeof value === 'number' ? `, not ${value}` : ' long'}.`;
    case 'invalid_key':
      return `${issue.issues[0]?.message}.`;
    default:
      return issue.message.replace(/\.?$/, '.');
  }
}

function choicesOf(issue: Issue): string[] | undefined {
  if (issue.code === 'invalid_value') return issue.values.map(String);
  return 'options' in issue && Array.isArray(issue.options) ? issue.options.map(String) : undefined;
}

function describeValue(value: Json): string {
  if (value === null) return 'empty';
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return 'a map';
  return JSON.stringify(typeof value === 'string' && value.length > 40 ? `${value.slice(0, 40)}…` : value);
}
