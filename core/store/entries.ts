import pLimit from 'p-limit';
import { z } from 'zod';
import { type PlannedTrial, pendingResult, shardCount, trialAt, trialsOfShard } from '../schemas/plan.ts';
import { isScored, type Result } from '../schemas/result.ts';
import { type Rounds, roundsSchema, trialsAskedBy } from '../schemas/rounds.ts';
import type { Run } from '../schemas/run.ts';
import { faultRecordSchema, type TrialEntry, trialEntrySchema } from '../schemas/trial-records.ts';
import type { Documents } from './documents.ts';
import { keys, type TrialPart } from './keys.ts';
import type { Objects } from './objects.ts';
import type { TrialStore } from './trials.ts';

/** A cache of a shard's passed and failed trials, which never change. It can always be rebuilt. */
const summarySchema = z.object({ format: z.literal(1), entries: z.array(trialEntrySchema) });

const READS_AT_ONCE = 16;
const SHARDS_AHEAD = 4;
const FEW_SHARDS = 8;

/** The state of each planned trial, including pending ones, in the order of the plan. No trace is read. */
export interface EntryStore {
  readShard(run: Run, shard: number): Promise<TrialEntry[]>;
  /** As `readShard`, and brings the shard's summary up to date. */
  summariseShard(run: Run, shard: number): Promise<TrialEntry[]>;
  /** One list for each shard, so that a large run need not be held whole. */
  readRun(run: Run): AsyncGenerator<TrialEntry[]>;
  /** Undefined but under `--decide`, and there until the run has started. */
  readRounds(run: Run): Promise<Rounds | undefined>;
}

export function createEntryStore(objects: Objects, documents: Documents, trials: TrialStore): EntryStore {
  const limit = pLimit(READS_AT_ONCE);

  async function listParts(run: Run, shard: number): Promise<Map<number, TrialPart[]>> {
    const parts = new Map<number, TrialPart[]>();
    for (const { key } of await objects.list(keys.shardFolder(run.run_id, shard))) {
      const [, index, part] = /\/(\d+)\.([^/]+)\.json$/.exec(key) ?? [];
      if (part) parts.set(Number(index), [...(parts.get(Number(index)) ?? []), part as TrialPart]);
    }
    return parts;
  }

  async function readEntry(run: Run, planned: PlannedTrial, parts: TrialPart[]): Promise<TrialEntry> {
    const { index } = planned;
    const record = parts.includes('record') ? await trials.getRecord(run, index) : undefined;
    const grade = parts.includes('grade') ? await trials.getGrade(run, index) : undefined;
    const scored = record?.result ?? grade?.result;
    const journal = !scored && parts.includes('journal') ? await trials.getJournal(run, index) : undefined;

    async function unscored(): Promise<Result> {
      if (!parts.includes('errored')) return pendingResult(run, planned);
      const { at, source, message } = await documents.need(keys.trial(run, index, 'errored'), faultRecordSchema);
      return { ...pendingResult(run, planned), status: 'errored', timestamp: at, error: `${source}: ${message}` };
    }

    return {
      index,
      trace: record?.trace ?? null,
      spent_usd: Math.max(...[record, grade, journal].map((part) => part?.spent_usd ?? 0)),
      result: scored ?? (await unscored()),
    };
  }

  async function read(run: Run, shard: number): Promise<{ entries: TrialEntry[]; summarised: number }> {
    const planned = trialsOfShard(run, shard);
    const stored = await documents.get(keys.summary(run.run_id, shard), summarySchema, { plainNumbers: true });
    const summary = stored?.entries ?? [];
    if (summary.length === planned.length) return { entries: summary, summarised: summary.length };
    const known = new Map(summary.map((entry) => [entry.index, entry]));
    const parts = await listParts(run, shard);
    const entries = await Promise.all(
      planned.map((trial) => known.get(trial.index) ?? limit(readEntry, run, trial, parts.get(trial.index) ?? [])),
    );
    return { entries, summarised: summary.length };
  }

  async function readRounds(run: Run): Promise<Rounds | undefined> {
    return run.decide ? documents.get(keys.rounds(run.run_id), roundsSchema) : undefined;
  }

  /** Finds the shards that have any stored object. In a large run that has just started, this saves two requests a shard. */
  async function startedShards({ run_id }: Run): Promise<Set<number>> {
    const [summaries, folders] = await Promise.all([
      objects.list(keys.allSummaries(run_id)),
      objects.folders(keys.allShards(run_id)),
    ]);
    const names = [...summaries.map(({ key }) => key.slice(keys.allSummaries(run_id).length)), ...folders];
    return new Set(names.map((name) => Number.parseInt(name, 10)));
  }

  return {
    readRounds,
    async readShard(run, shard) {
      const markUnasked = unaskedMarker(run, await readRounds(run));
      return markUnasked((await read(run, shard)).entries);
    },
    async summariseShard(run, shard) {
      const { entries, summarised } = await read(run, shard);
      const summary = { format: 1, entries: entries.filter((entry) => isScored(entry.result)) };
      if (summary.entries.length > summarised) await documents.put(keys.summary(run.run_id, shard), summary);
      return entries;
    },
    async *readRun(run) {
      const shards = Array.from({ length: shardCount(run) }, (_, shard) => shard);
      const markUnasked = unaskedMarker(run, await readRounds(run));
      const started = shards.length > FEW_SHARDS ? await startedShards(run) : new Set(shards);
      const entriesOf = async (shard: number): Promise<TrialEntry[]> =>
        markUnasked(
          started.has(shard)
            ? (await read(run, shard)).entries
            : trialsOfShard(run, shard).map((trial) => pendingEntry(run, trial)),
        );
      const ahead: Promise<TrialEntry[]>[] = [];
      for (const shard of shards) {
        const reading = entriesOf(shard);
        // A failure is thrown when its shard's turn comes, and is not unhandled until then.
        reading.catch(() => undefined);
        ahead.push(reading);
        if (ahead.length === SHARDS_AHEAD) yield* ahead.splice(0, 1);
      }
      yield* ahead;
    },
  };
}

function unaskedMarker(run: Run, rounds: Rounds | undefined): (entries: TrialEntry[]) => TrialEntry[] {
  const round = rounds?.rounds.at(-1);
  if (!round) return (entries) => entries;
  const asked = trialsAskedBy(round);
  const unasked = rounds?.ended ? 'skipped' : 'waiting';
  const isUnasked = ({ index, result }: TrialEntry): boolean =>
    result.status === 'pending' && result.trial >= asked(trialAt(run, index).task);
  return (entries) => entries.map((entry) => (isUnasked(entry) ? { ...entry, unasked } : entry));
}

function pendingEntry(run: Run, planned: PlannedTrial): TrialEntry {
  return { index: planned.index, trace: null, spent_usd: 0, result: pendingResult(run, planned) };
}
