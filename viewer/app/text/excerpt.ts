const CHARACTERS_PER_LINE = 110;
const LINES_BEFORE_FAILURE = 2;

/** How test runners, compilers and stack traces begin to tell of a failure. The more telling sign comes first. */
const FAILURE_SIGNS = [
  /\bFAIL(?:ED|URES?)?\b|^\s*(?:not ok\b|[✗✕✖●] )|^Traceback \(|\bpanicked at\b|^panic: |\bAssertionError\b/,
  /(?:Error|Exception|^error|: error|\bERROR|\bFATAL)(?::|\[| TS\d)/,
];

/** The index of the line at which a log starts to tell of a failure, if it seems to. */
export function failureIn(lines: readonly string[]): number | undefined {
  return FAILURE_SIGNS.map((sign) => lines.findIndex((line) => sign.test(line))).find((index) => index >= 0);
}

export interface Excerpt {
  text: string;
  /** Where it starts in the whole text. */
  start: number;
}

/** About `lines` lines of a text: its start, its end, or from just before the line with the given index. */
export function excerptOf(text: string, lines: number, from: 'start' | 'end' | number): Excerpt {
  const room = lines * CHARACTERS_PER_LINE;
  const last = text.slice(-room).split('\n').slice(-lines).join('\n');
  if (last === text || from === 'end') return { text: last, start: text.length - last.length };
  const before = from === 'start' ? [] : text.split('\n', from);
  // Long lines in front of it would push the line itself out of the excerpt.
  const context = before.slice(-LINES_BEFORE_FAILURE).every((line) => line.length <= CHARACTERS_PER_LINE);
  const start = (context ? before.slice(0, -LINES_BEFORE_FAILURE) : before).reduce(
    (sum, line) => sum + line.length + 1,
    0,
  );
  if (start >= text.length - last.length) return excerptOf(text, lines, 'end');
  return {
    text: text
      .slice(start, start + room)
      .split('\n', lines)
      .join('\n'),
    start,
  };
}
