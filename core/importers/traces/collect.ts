import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, UsageError } from '../../schemas/errors.ts';
import type { Json } from '../../schemas/json.ts';
import { hashJson } from '../../util/hash.ts';
import { objectOf, pick, stringOf } from './loose.ts';
import { MAX_TRACE_MEGABYTES, type Place, readTraceFile } from './read-file.ts';
import type { Part } from './readers/reader.ts';
import type { FoundRecord, TraceRecord } from './readers/registry.ts';
import type { Spill } from './spill.ts';

const TRACE_FILE = /\.(json|jsonl|ndjson|traj|eval)(\.gz)?$/i;
/** Claude Code keeps a note of this name beside each subagent's log. */
const SUBAGENT_NOTE = /agent-\w+\.meta\.json$/;
const MAX_LOCATED = 100;
const ID_KEYS = ['trace_id', 'trajectory_id', 'id', 'conversation_id', 'session_id'];

export interface FoundTrace {
  /** The id that joins its parts, or else the hash of the record's content. */
  identity: string;
  name: string;
  /** Of its list in the spill. */
  position: number;
  bytes: number;
  showsAgent: boolean;
}

/** What the files held. The traces themselves wait in the spill. */
export class Collection {
  readonly traces = new Map<string, FoundTrace>();
  /** The first of them, each with its place. */
  readonly problems: string[] = [];
  unreadable = 0;
  duplicates = 0;
  readonly #spill: Spill<TraceRecord>;

  constructor(spill: Spill<TraceRecord>) {
    this.#spill = spill;
  }

  async read(files: readonly string[]): Promise<void> {
    const damaged: string[][] = [];
    for (const file of files) damaged.push(await this.#readFile(file));
    // What could not be read may have been a call.
    for (const id of new Set(damaged.flat())) {
      const trace = this.traces.get(id);
      if (trace) this.#append(trace, { isGap: true });
    }
    for (const { identity, name, bytes } of this.traces.values()) {
      if (bytes <= MAX_TRACE_MEGABYTES * 2 ** 20) continue;
      this.traces.delete(identity);
      this.#complain(`Trace ${name}`, `It is over ${MAX_TRACE_MEGABYTES} MB`);
    }
  }

  /** Gives the ids of the traces that may have lost a part. */
  async #readFile(file: string): Promise<string[]> {
    const [joined, sessions, named] = [new Set<string>(), new Set<string>(), new Set<string>()];
    const before = this.unreadable;
    let isCutShort = false;
    try {
      await readTraceFile(file, (record, place, { session }) => {
        this.#add(record, file, place);
        if (session) sessions.add(session.id);
        if (record.type === 'part') {
          if (record.traceId) joined.add(record.traceId);
        } else if (record.gapIn === 'file') isCutShort = true;
        else for (const id of record.gapIn ?? []) named.add(id);
      });
    } catch (error) {
      const isOfTheFile = error instanceof Error && (!('syscall' in error) || error.syscall !== 'write');
      if (!isOfTheFile) throw error;
      isCutShort = true;
      this.#complain(file, messageOf(error));
    }
    return this.unreadable === before ? [] : [...named, ...(isCutShort ? joined : sessions)];
  }

  #add(record: FoundRecord, file: string, { line, path }: Place): void {
    if (record.type === 'unreadable') {
      this.#complain(`${file}${line ? `:${line}` : ''}${path ? ` at ${path}` : ''}`, record.reason);
      return;
    }
    const { reader, traceId, value, showsAgent } = record;
    const identity = traceId ?? hashJson(value as Json).slice(0, 32);
    const known = this.traces.get(identity);
    if (known && !traceId) {
      this.duplicates++;
      return;
    }
    const name = traceId ?? nameOf(record, file, { line, path });
    const trace = known ?? { identity, name, position: 0, bytes: 0, showsAgent: false };
    this.#append(trace, { reader, value });
    trace.showsAgent ||= showsAgent;
    this.traces.set(identity, trace);
  }

  #append(trace: FoundTrace, record: TraceRecord): void {
    const { position, bytes } = this.#spill.append(trace.position, record);
    trace.position = position;
    trace.bytes += bytes;
  }

  #complain(where: string, reason: string): void {
    if (this.unreadable++ < MAX_LOCATED) this.problems.push(`${where}: ${reason}`);
  }
}

/** The record's own id, or else where it was found. */
function nameOf({ name, value }: Part<unknown>, file: string, { line, path = '' }: Place): string {
  const index = /\[(\d+)\]$/.exec(path)?.[1];
  const place = [basename(file).replace(TRACE_FILE, ''), line, index && Number(index) + 1].filter(Boolean).join('-');
  return (name ?? stringOf(pick(objectOf(value as Json), ...ID_KEYS)) ?? place).slice(0, 100);
}

/** A folder stands for the trace files in it. */
export function listTraceFiles(paths: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new UsageError(`${path}: There is no such file.`);
    if (!stats.isDirectory()) return [path];
    const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter(
      (name) => TRACE_FILE.test(name) && !SUBAGENT_NOTE.test(name),
    );
    if (names.length === 0) throw new UsageError(`${path}: The folder holds no .json, .jsonl, .traj or .eval file.`);
    return names.sort().map((name) => join(path, name));
  });
  return [...new Set(files)];
}
