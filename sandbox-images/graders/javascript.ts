import { readFileSync } from 'node:fs';
import { createRequire, SourceMap } from 'node:module';
import { inspect } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { createContext, runInNewContext, Script } from 'node:vm';
import { BUNDLE_FILE, type Call, type Ending, SOURCE_MAP_FILE, type ValuePath } from './protocol.ts';

const LONG_INTEGER = /\d{16}/;
const FRAME = new RegExp(String.raw`${BUNDLE_FILE}:(\d+):(\d+)`, 'g');

// Node 20 gives a reviver the text of a number only behind this flag.
if (!('rawJSON' in JSON)) setFlagsFromString('--harmony-json-parse-with-source');

const REALM = new Script('Error.stackTraceLimit = 50; globalThis.global = globalThis');
const NODE_GLOBALS = nodeGlobals();
const scripts = new Map<string, Script>();

/** Loads the grader anew, with globals of its own, so that nothing it remembers reaches another trial. */
export async function callJavaScript(call: Call, json: string): Promise<Ending> {
  let read: ValuePath | undefined;
  const onRead = (path: ValuePath): never => {
    read ??= path;
    throw new Error(`The trace does not show ${path.join('.')}`);
  };
  try {
    const context = createContext(Object.create(NODE_GLOBALS));
    const realm: typeof globalThis = REALM.runInContext(context);
    const trial = realm.JSON.parse(json, LONG_INTEGER.test(json) ? reviveBigInt : undefined);
    for (const path of call.unseen) {
      const parent = path.slice(0, -1).reduce((value, key) => value[key], trial);
      // At the top it is not enumerable, so that `{ ...trial }` does not count as reading it.
      Object.defineProperty(parent, path.at(-1) ?? '', { enumerable: path.length > 1, get: () => onRead(path) });
    }
    const module: { exports: { default?: unknown } } = { exports: {} };
    scriptOf(call.folder).runInContext(context)(module, module.exports, createRequire(`${call.folder}/`));
    const grader = module.exports.default;
    if (typeof grader !== 'function') return { threw: `${call.function} is not a function` };
    const returned = JSON.parse(JSON.stringify(await grader(trial), spellOut));
    return read ? { read } : { returned };
  } catch (error) {
    return read ? { read } : thrown(error, call);
  }
}

export function thrown(error: unknown, { folder }: Call): Ending {
  const map = new SourceMap(JSON.parse(readFileSync(`${folder}/${SOURCE_MAP_FILE}`, 'utf8')));
  const { stack, message } = Object(error);
  const places = [...String(stack).matchAll(FRAME)].flatMap(([, line, column]) => {
    const entry = map.findEntry(Number(line) - 1, Number(column) - 1);
    const isOwn = 'originalSource' in entry && !entry.originalSource.includes('node_modules/');
    return isOwn ? [`${entry.originalSource}:${entry.originalLine + 1}`] : [];
  });
  const isPlainValue = typeof error === 'object' && message === undefined;
  return { threw: isPlainValue ? inspect(error) : String(error), at: places[0] };
}

function scriptOf(folder: string): Script {
  const known = scripts.get(folder);
  if (known) return known;
  const code = readFileSync(`${folder}/${BUNDLE_FILE}`, 'utf8');
  const wrapped = `(function (module, exports, require) {\n${code}\n})`;
  const script = new Script(wrapped, { filename: BUNDLE_FILE, lineOffset: -1 });
  scripts.set(folder, script);
  return script;
}

/** The globals that Node adds to the language's own, such as `URL` and `setTimeout`. */
function nodeGlobals(): object {
  const standard = new Set<string>(runInNewContext('Object.getOwnPropertyNames(globalThis)'));
  const shared = {};
  for (const name of Object.getOwnPropertyNames(globalThis).filter((name) => !standard.has(name))) {
    Object.defineProperty(shared, name, {
      get: () => Reflect.get(globalThis, name),
      set(value) {
        Object.defineProperty(this, name, { value, writable: true, configurable: true });
      },
    });
  }
  return shared;
}

/** As in a suite's tools, an integer beyond 2^53 is a bigint. */
function reviveBigInt(_key: string, value: unknown, context?: { source?: string }): unknown {
  const isBig = typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? '');
  return isBig ? BigInt(context?.source ?? '') : value;
}

/** Keeps what JSON would drop or turn into null, so that a NaN is never taken for a score that was left out. */
function spellOut(_key: string, value: unknown): unknown {
  if (value === undefined) return null;
  const isJson =
    typeof value === 'number' ? Number.isFinite(value) : ['string', 'boolean', 'object'].includes(typeof value);
  return isJson ? value : inspect(value);
}
