// This file imports nothing, because the sandbox's supervisor and the browser load it too.

/**
 * A number that a JavaScript number would change: an integer such as 12345678901234567891, or a whole float such as
 * 2.0, which Python tells from 2. `JSON.stringify` writes it as that number, and `parseJson` reads it back.
 */
export class ExactNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toJSON(): unknown {
    return jsonWithSourceText().rawJSON(this.text);
  }

  toString(): string {
    return this.text;
  }
}

/** The value of a JSON number. It is a plain number wherever that prints the same digits. */
export function readNumber(text: string, { keepWholeFloats = false } = {}): number | ExactNumber {
  const value = Number(text);
  const printed = String(value);
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(value) || printed === text ? value : new ExactNumber(text);
  if (!keepWholeFloats || !/^-?\d+$/.test(printed)) return value;
  return new ExactNumber(Object.is(value, -0) ? '-0.0' : `${printed}.0`);
}

/** `JSON.parse`, with each number made from its text by `read`. */
export function parseWithNumbers(json: string, read: (text: string) => unknown): unknown {
  jsonWithSourceText();
  return JSON.parse(json, (_key, value: unknown, context?: { source: string }) =>
    typeof value === 'number' && context ? read(context.source) : value,
  );
}

// These keep ordinary documents on the fast path. A match inside a string costs only time.
export const LONG_INTEGER = /(?:^|[\s:,[-])\d{16}/;
const STORED_WHOLE_FLOAT = /[:,[]-?\d+\.0[,\]}]/;

/** `JSON.parse` that rounds no integer. `keepWholeFloats` is for JSON that passk wrote itself. */
// biome-ignore lint/suspicious/noExplicitAny: it stands in for JSON.parse, whose callers know what they stored
export function parseJson(json: string, options: { keepWholeFloats?: boolean } = {}): any {
  const needsText = LONG_INTEGER.test(json) || (options.keepWholeFloats && STORED_WHOLE_FLOAT.test(json));
  return needsText ? parseWithNumbers(json, (text) => readNumber(text, options)) : JSON.parse(json);
}

interface SourceTextJson {
  rawJSON(text: string): unknown;
}

let sourceTextJson = 'rawJSON' in JSON ? (JSON as SourceTextJson) : undefined;

/** Node 20 has `JSON.rawJSON` and a reviver's `context.source` behind a V8 flag. Later versions need no flag. */
function jsonWithSourceText(): SourceTextJson {
  if (sourceTextJson) return sourceTextJson;
  process.getBuiltinModule('node:v8').setFlagsFromString('--harmony-json-parse-with-source');
  sourceTextJson = process.getBuiltinModule('node:vm').runInNewContext('JSON') as SourceTextJson;
  return sourceTextJson;
}
