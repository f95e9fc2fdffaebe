import type { Profiler } from 'node:inspector';

// Node also exits with status 0 where a test's assertions are in a callback that the code under test never calls.
// V8's coverage says which functions ran, and the test's text says which of the others were meant to.

const COMMENT_OR_TEXT = /\/\/.*|\/\*[\s\S]*?\*\/|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\[\s\S]|[^`\\])*`/g;
const ASSERTION =
  /\b(?:assert\w*(?:\.\w+)*|expect\w*|\w*[eE]quals?|check(?:[A-Z_]\w*)?|eq|ok)\s*\(|(?:\bif\b|\|\||&&)[^{};]*(?:\{[^{}]*)?\b(?:throw|exit|exitCode|fail)\b|\bexit(?:\(|Code\s*=)\s*[^\s\d)]/g;
/**
 * An assertion that can never hold is how a test shows that a callback must not be called. Its message may come first.
 * `equal(0, calls)` is no such assertion.
 */
const FORBIDS =
  /^[\w.]*?(?:\.fail\s*\(|\(\s*(?:true|1)\s*,\s*(?:false|0|2)\b)|^(?![\w.]*(?:[eE]qual|Eq|\beq\b))[\w.]*\((?:\s*,)?\s*(?:false|0|null)\s*[,)]/;
/** These call their argument for each of perhaps no items, after an error, unless cancelled, or as the test decides. */
const MAY_NOT_CALL =
  /(?:\.(?:forEach|map|flatMap|filter|every|some|find\w*|reduce|sort|replace\w*|from|then|catch|skip|todo)|\b(?:set(?:Timeout|Interval)|skip|x?it|x?test|describe|Promise|throws|rejects|doesNot\w+|process\.(?:on|once)))\s*$/;
const ERROR_EVENT = /^\(\s*['"`](?:\w*[eE]rror|timeout|abort)['"`]/;
const HAS_RUNNER = /['"](?:node:test|tap|tape|uvu)['"]/;
const INLINE_CALLBACK = /[(,]\s*(?:async\s*)?(?:function\b|(?:\([^()]*\)|[\w$]+)\s*=>)/g;
const FUNCTION_NAME = /\bfunction\s+([\w$]+)|([\w$]+)\s*=\s*(?:async\s*)?(?:function\b|(?:\([^()]*\)|[\w$]+)\s*=>)/g;
const CHANGED_NAME = /([\w$]+)\s*(?:\+\+|--|[+-]?=(?![=>])|\.push\()/g;

export interface Uncalled {
  line: number;
  /** Whether any of the test's other assertions ran. */
  checkedAnything: boolean;
}

type Range = Profiler.CoverageRange;

/**
 * To be called before the test is compiled. Returns a function that gives a callback whose assertions never ran, or
 * nothing where the test has no callback to watch.
 */
export function watchCallbacks(
  source: string,
  isTest: (url: string) => boolean,
): (() => Uncalled | undefined) | undefined {
  // V8 keeps one set of counts, so taking them would leave none for a verifier that measures coverage itself.
  if (HAS_RUNNER.test(source) || process.env.NODE_V8_COVERAGE) return undefined;
  const code = source.replace(COMMENT_OR_TEXT, (text) => ' '.repeat(text.length));
  // Coverage can make a tight loop three times slower, so most tests go without.
  if (!hasCheckingCallback(source, code)) return undefined;
  const session = new (require('node:inspector') as typeof import('node:inspector')).Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.startPreciseCoverage', { callCount: false, detailed: true });

  return () => {
    let scripts: Profiler.ScriptCoverage[] = [];
    // A session on the same thread answers at once.
    session.post('Profiler.takePreciseCoverage', (_error, taken) => {
      scripts = taken?.result ?? [];
    });
    session.disconnect();
    // A loader may have run other text than the file's.
    const script = scripts.find(
      ({ url, functions }) => isTest(url) && functions[0]?.ranges[0]?.endOffset === source.length,
    );
    return script && findUncalled(source, code, script.functions);
  };
}

/** `code` is the source with its comments and strings blanked. */
function hasCheckingCallback(source: string, code: string): boolean {
  const isExpected = (at: number): boolean => expectsCall(callAround(at, code), source, code);
  const checks = (at: number): boolean => code.slice(at, endOfArguments(at, code)).search(ASSERTION) >= 0;
  const names = new Set(matchesOf(FUNCTION_NAME, code).map((match) => match[1] ?? match[2] ?? ''));
  return (
    matchesOf(INLINE_CALLBACK, code).some(({ index }) => isExpected(index + 1) && checks(index + 1)) ||
    [...names].some((name) => passingsOf(name, code).some(isExpected))
  );
}

/** Whether the call whose bracket opens here is one that calls what it is given. */
function expectsCall(open: number, source: string, code: string): boolean {
  const callee = code.slice(Math.max(0, open - 40), open);
  return open >= 0 && !MAY_NOT_CALL.test(callee) && !ERROR_EVENT.test(source.slice(open, open + 40));
}

function findUncalled(source: string, code: string, functions: Profiler.FunctionCoverage[]): Uncalled | undefined {
  const ranges = ([] as Range[]).concat(...functions.map((each) => each.ranges));
  const hasRun = (at: number): boolean => {
    const around = ranges.filter(({ startOffset, endOffset }) => startOffset <= at && at < endOffset);
    return around.every(({ count }) => count > 0);
  };
  const assertions = matchesOf(ASSERTION, code)
    .map(({ index }) => index)
    .filter((at) => !FORBIDS.test(code.slice(at, at + 80)));
  const callbacks = functions.slice(1).map(({ functionName, ranges: [range] }) => {
    const { startOffset: start = 0, endOffset: end = 0, count = 0 } = range ?? {};
    const isInline = /[(,]\s*$/.test(code.slice(Math.max(0, start - 200), start));
    const calls = (isInline ? [start] : passingsOf(functionName, code)).map((at) => callAround(at, code));
    const checks = assertions.some((at) => start <= at && at < end);
    return { start, end, checks, wasCalled: count > 0, calls: calls.filter((open) => open >= 0 && hasRun(open)) };
  });
  // Of a callback for success and one for failure, only one is meant to run.
  const answered = new Set(
    ([] as number[]).concat(...callbacks.filter((each) => each.wasCalled && each.checks).map(({ calls }) => calls)),
  );
  const isUnanswered = (open: number): boolean => !answered.has(open) && expectsCall(open, source, code);
  /** A test that counts the calls, and has checked that count, knows best. */
  const isCounted = (start: number, end: number): boolean => {
    const names = matchesOf(CHANGED_NAME, code.slice(start, end)).map(([, name = '']) => name);
    const checked = assertions.filter(hasRun).map(
      (at) =>
        source
          .slice(at, at + 200)
          .replace(/([(,])\s+/g, '$1')
          .split(/[;\n]/)[0]
          ?.split(/[^\w$]+/) ?? [],
    );
    return names.some((name) => checked.some((words) => words.includes(name)));
  };
  const found = callbacks.find(
    ({ start, end, checks, wasCalled, calls }) =>
      checks && !wasCalled && calls.some(isUnanswered) && !isCounted(start, end),
  );
  return found && { line: source.slice(0, found.start).split('\n').length, checkedAnything: assertions.some(hasRun) };
}

/** Where a function is given as an argument by its name. */
function passingsOf(name: string, code: string): number[] {
  if (!/^\w+$/.test(name)) return [];
  return matchesOf(new RegExp(`[(,]\\s*${name}\\s*(?=[,)])`, 'g'), code).map(({ index }) => index + 1);
}

/** The opening bracket of the call that has an argument at this place, or -1. */
function callAround(at: number, code: string): number {
  for (let index = at - 1, depth = 0; index >= 0; index--) {
    const character = code.charAt(index);
    if (')]}'.includes(character)) depth++;
    else if ('([{'.includes(character) && depth-- === 0) {
      const isCall = character === '(' && /[\w$)\]]\s*$/.test(code.slice(Math.max(0, index - 40), index));
      return isCall ? index : -1;
    }
  }
  return -1;
}

function endOfArguments(at: number, code: string): number {
  let index = at;
  for (let depth = 0; depth >= 0 && index < code.length; index++) {
    if ('([{'.includes(code.charAt(index))) depth++;
    else if (')]}'.includes(code.charAt(index))) depth--;
  }
  return index;
}

/** Node before 12 has no `matchAll`. */
function matchesOf(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}
