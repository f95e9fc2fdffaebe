import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { JSONParser, type ParsedElementInfo } from '@streamparser/json';
import { messageOf } from '../../schemas/errors.ts';
import { parseJson, readNumber } from '../../schemas/exact-number.ts';
import { type Json, tryParseJson } from '../../schemas/json.ts';
import { isMessage } from './messages/turns.ts';
import { nonFiniteReplacer } from './non-finite.ts';
import { samplesIn } from './read-eval-log.ts';
import type { FileState } from './readers/reader.ts';
import { type FoundRecord, OTLP_LIST, recordsIn, recordsUnder, type Unreadable, WRAPPER } from './readers/registry.ts';

const MEGABYTE = 1024 * 1024;
/** A value up to this size is parsed in one go, which is several times faster than streaming it. */
const WHOLE_BYTES = 4 * MEGABYTE;
export const MAX_TRACE_MEGABYTES = 32;
const TRACE_ID = /"trace_?id":\s*"([\w-]+)"/gi;
const NEWLINE = 0x0a;

export interface Place {
  line?: number;
  /** Within the line or the file, as in `[3].resourceSpans[0]`. */
  path?: string;
}

type OnRecord = (record: FoundRecord, place: Place, file: FileState) => void;

interface Sink {
  file: FileState;
  take(record: FoundRecord, place: Place): void;
}

/** Hands over the records of a file of any size, holding few of them at a time. */
export function readTraceFile(path: string, onRecord: OnRecord): Promise<void> {
  const file = { name: basename(path) };
  const sink: Sink = { file, take: (record, place) => onRecord(record, place, file) };
  return /\.eval$/i.test(path) ? readEvalLog(path, sink) : readJson(path, sink);
}

async function readEvalLog(path: string, { file, take }: Sink): Promise<void> {
  for await (const { name, bytes, read } of samplesIn(path)) {
    try {
      if (bytes > MAX_TRACE_MEGABYTES * MEGABYTE) throw new RangeError(`It is over ${MAX_TRACE_MEGABYTES} MB`);
      for (const record of recordsIn(parseWhole(await read()), file)) take(record, { path: name });
    } catch (error) {
      take(unreadable(error), { path: name });
    }
  }
}

/** Reads JSON or JSON lines. */
async function readJson(file: string, sink: Sink): Promise<void> {
  const head: Buffer[] = [];
  let reader: Parser | undefined;
  const begin = (): Parser => {
    const start = Buffer.concat(head);
    const chosen = holdsLines(start) ? lineParser(sink) : streamParser(sink, {});
    chosen.write(start);
    return chosen;
  };
  let headBytes = 0;
  for await (const chunk of open(file)) {
    reader?.write(chunk);
    if (reader) continue;
    head.push(chunk);
    headBytes += chunk.length;
    if (headBytes > WHOLE_BYTES) reader = begin();
  }
  (reader ?? begin()).end();
}

function open(file: string): Readable {
  const bytes = createReadStream(file);
  // The reader meets any error on the last stream.
  return file.endsWith('.gz') ? pipeline(bytes, createGunzip(), () => undefined) : bytes;
}

interface Parser {
  write(chunk: Buffer): void;
  end(): void;
}

const utf8 = new TextDecoder();

/** A blank text holds no record. */
function parseWhole(bytes: Buffer): Json {
  const mayHoldNonFinite = bytes.includes('NaN') || bytes.includes('Infinity');
  const text = utf8.decode(mayHoldNonFinite ? nonFiniteReplacer()(bytes) : bytes);
  return text.trim() === '' ? [] : parseJson(text);
}

/** A first line that is whole, or else one that is damaged and followed by whole ones, as after log rotation. */
function holdsLines(head: Buffer): boolean {
  const [first = '', ...rest] = utf8
    .decode(head)
    .split('\n')
    .filter((line) => line.trim() !== '');
  const isWhole = (line: string): boolean => /^[[{]/.test(line) && tryParseJson(line) !== undefined;
  if (isWhole(first)) return true;
  const isCutOff = head.length > WHOLE_BYTES && rest.length === 0;
  return isCutOff || (!/[[{,]\s*$/.test(first) && rest.slice(0, 20).some(isWhole));
}

function lineParser(sink: Sink): Parser {
  const { file } = sink;
  let line = 1;
  let pieces: Buffer[] = [];
  let bytes = 0;
  let longLine: Parser | undefined;
  /** A file of one message a line is one conversation. */
  const messages: Json[] = [];
  let lostLine = false;

  function take(record: FoundRecord, place: Place): void {
    lostLine ||= record.type === 'unreadable';
    sink.take(record, place);
  }

  function add(piece: Buffer): void {
    pieces.push(piece);
    bytes += piece.length;
    if (bytes <= WHOLE_BYTES) return;
    longLine ??= streamParser({ file, take }, { line });
    for (const held of pieces.splice(0)) longLine.write(held);
  }

  function endLine(): void {
    longLine?.end();
    try {
      const value: Json = parseWhole(Buffer.concat(pieces));
      if (isMessage(value)) messages.push(value);
      else for (const record of recordsIn(value, file)) take(record, { line });
    } catch (error) {
      const named = Buffer.concat(pieces).toString().matchAll(TRACE_ID);
      take({ ...unreadable(error), gapIn: Array.from(named, ([, id = '']) => id) }, { line });
    }
    [line, pieces, bytes, longLine] = [line + 1, [], 0, undefined];
  }

  return {
    write(chunk) {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        add(chunk.subarray(start, end));
        endLine();
        start = end + 1;
      }
      add(chunk.subarray(start));
    },
    end() {
      endLine();
      // What is no message leaves a gap in a conversation.
      if (lostLine && messages.length > 0) messages.push(null);
      for (const record of recordsIn(messages, file)) take(record, {});
    },
  };
}

/** Takes each record out of its list as soon as it is whole. Past a flaw in the JSON, nothing more can be read. */
function streamParser({ file, take }: Sink, place: Place): Parser {
  const parser = new JSONParser({ separator: '' });
  // The library's hook for large numbers is this method of its tokenizer.
  Reflect.get(parser, 'tokenizer').parseNumber = readNumber;
  const withStandIns = nonFiniteReplacer();
  let heldBytes = 0;
  let isBroken = false;

  parser.onValue = (element) => {
    const { value, key, parent, stack } = element;
    const list = stack.length === 0 ? '' : listHolding(element);
    if (list === undefined) return;
    if (Array.isArray(parent)) parent.pop();
    heldBytes = 0;
    const steps = [...stack.map((level) => level.key), key].filter((step) => step !== undefined);
    const path = steps.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
    for (const record of recordsUnder(list, value as Json, file)) take(record, { ...place, path });
  };

  function attempt(step: () => void): void {
    try {
      if (heldBytes > MAX_TRACE_MEGABYTES * MEGABYTE)
        throw new RangeError(`A record is over ${MAX_TRACE_MEGABYTES} MB`);
      if (!isBroken) step();
    } catch (error) {
      if (!isBroken) take({ ...unreadable(error, '; nothing after that was read'), gapIn: 'file' }, place);
      isBroken = true;
    }
  }

  return {
    write(chunk) {
      heldBytes += chunk.length;
      attempt(() => parser.write(withStandIns(chunk)));
    },
    end: () => attempt(() => parser.isEnded || parser.end()),
  };
}

/** The key of the list of records that holds the element, if one does. */
function listHolding({ value, parent, stack }: ParsedElementInfo): string | undefined {
  if (!Array.isArray(parent) || isMessage(value as Json) || isMessage(parent[0] as Json)) return undefined;
  const key = String(stack.at(-1)?.key);
  return OTLP_LIST.test(key) || stack.length === 1 || (stack.length === 2 && WRAPPER.test(key)) ? key : undefined;
}

function unreadable(error: unknown, consequence = ''): Unreadable {
  // A full disk under the spill file is no flaw of the record's.
  if (error instanceof Error && 'syscall' in error) throw error;
  const reason = error instanceof RangeError ? error.message : `It is not valid JSON (${messageOf(error)})`;
  return { type: 'unreadable', reason: reason + consequence };
}
