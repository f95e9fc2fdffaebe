import { type Context, createContext, Script } from 'node:vm';
import { messageOf } from '../../schemas/errors.ts';
import { normalize } from './text.ts';
import { CheckError } from './verdict.ts';

const PATTERN_SECONDS = 1;

/** A JavaScript regular expression, which may start with flags such as `(?i)`. Throws a SyntaxError. */
function compilePattern(pattern: string, ignoreCase = false): RegExp {
  const [prefix = '', written = ''] = /^\(\?([imsu]+)\)/.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length);
  const flags = (more: string): string => [...new Set(written + more + (ignoreCase ? 'i' : ''))].join('');
  try {
    return new RegExp(source, flags('u'));
  } catch {
    // Unicode mode refuses harmless escapes such as `\-`, which many patterns have.
    return new RegExp(source, flags(''));
  }
}

/** Syntax that JavaScript accepts and reads otherwise than Python or PCRE. Each is tried with escaped characters hidden. */
const MISREAD: [RegExp, string][] = [
  [/\\A/, 'JavaScript reads \\A as the letter A. Write ^.'],
  [/\\[Zz]/, 'JavaScript reads \\Z and \\z as letters. Write $.'],
  [/\[:\^?[a-z]+:\]/, 'JavaScript has no POSIX classes such as [:digit:]. Write \\d, \\s, \\p{L} or a range.'],
  [/\{,\d+\}/, 'JavaScript reads {,n} as text. Write {0,n}.'],
  [/\{(?: \d+,? ?\d* ?|\d+, \d+ ?)\}/, 'JavaScript reads a count with a space in it as text. Remove the space.'],
  [/\[\]|\[\^\][^[]*\]/, 'In JavaScript, a ] straight after [ or [^ closes the class. Write \\].'],
  [/\[[^[\]]*&&\[/, 'JavaScript reads && in a class as text. List the characters.'],
  [
    /\p{L}(?<![a-zA-Z])\\b|\\b(?![a-zA-Z])\p{L}/u,
    'In JavaScript, \\b knows only ASCII letters. Write (?<!\\p{L}) or (?!\\p{L}).',
  ],
  [/[\b]/, 'This holds a backspace, which is what "\\b" means in double quotes. Use single quotes, or write \\\\b.'],
  [
    /^\/(?:\^.*\/|.*\$\/|.+\/[gim]{1,2})$/s,
    'The slashes would be matched as text. Leave them out, and put flags first, as in (?i).',
  ],
];

/** An escape that is only its own letter outside Unicode mode. */
const UNKNOWN_ESCAPE = /\\(?:[aeghijlmopqyzAC-RT-VX-Z]|x(?![\da-fA-F]{2})|u(?![\da-fA-F]{4})|c(?![a-zA-Z])|k(?!<))/;

/** Why a pattern is invalid or would not mean what it seems to, with the fix. Undefined where it is sound. */
export function patternProblem(pattern: string): string | undefined {
  let compiled: RegExp;
  try {
    compiled = compilePattern(pattern);
  } catch (error) {
    return `${messageOf(error)}. Write a JavaScript pattern, without slashes. It may start with (?i).`;
  }
  const bare = pattern.replace(/\\[^a-zA-Z\d]/g, '_');
  const misread = MISREAD.find(([syntax]) => syntax.test(bare));
  if (misread) return misread[1];
  const unknown = compiled.unicode ? undefined : UNKNOWN_ESCAPE.exec(bare)?.[0];
  if (!unknown) return undefined;
  return /[pPu]/.test(unknown)
    ? `JavaScript reads ${unknown} as a letter here. Start the pattern with (?u) to see what keeps it out of Unicode mode.`
    : `JavaScript reads ${unknown} as the letter ${unknown[1]}. Write the characters that you mean.`;
}

const runWork = new Script('work()');
let context: Context | undefined;

/** Runs work that uses an author's pattern. Only a script's time-out can interrupt one that backtracks without end. */
export function withPatternLimit<T>(what: string, work: () => T): T {
  context ??= createContext();
  context.work = work;
  try {
    return runWork.runInContext(context, { timeout: PATTERN_SECONDS * 1000 });
  } catch (error) {
    const timedOut = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    const cause = timedOut ? `took over ${PATTERN_SECONDS} s. Simplify it` : `failed: ${messageOf(error)}. Correct it`;
    throw new CheckError(`${what} ${cause}, then regrade the run.`);
  } finally {
    context.work = undefined;
  }
}

/** Whether the text matches, as it is or normalised. Throws a CheckError where that takes too long to tell. */
export function testPattern(pattern: string, text: string, ignoreCase = false): boolean {
  const compiled = compilePattern(pattern.normalize(), ignoreCase);
  const texts = [...new Set([text, normalize(text)])];
  return withPatternLimit(`The pattern /${pattern}/`, () => texts.some((form) => compiled.test(form)));
}
