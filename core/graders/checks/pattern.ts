import { type Context, createContext, Script } from 'node:vm';

export const PATTERN_SECONDS = 1;

/** A JavaScript regular expression, which may start with flags such as `(?i)`. Throws a SyntaxError. */
export function compilePattern(pattern: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([imsu]+)\)/.exec(pattern) ?? [];
  return new RegExp(pattern.slice(prefix.length), flags);
}

const test = new Script('pattern.test(text)');
let context: Context | undefined;

/** Only a script's time-out can interrupt a pattern that backtracks without end. */
export function testPattern(pattern: string, text: string): boolean | 'too_slow' {
  context ??= createContext();
  Object.assign(context, { pattern: compilePattern(pattern), text });
  try {
    return test.runInContext(context, { timeout: PATTERN_SECONDS * 1000 });
  } catch {
    return 'too_slow';
  }
}
