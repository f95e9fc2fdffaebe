import pLimit from 'p-limit';
import { UsageError } from '../schemas/errors.ts';
import type { Run } from '../schemas/run.ts';
import { grouped } from '../util/groups.ts';
import { keys } from './keys.ts';
import type { ObjectInfo } from './objects.ts';
import { listPushed, needPushed } from './pushed.ts';
import type { Store } from './store.ts';

// Callers must hold the claim for deleting from their first read until their last delete.

const READS_AT_ONCE = 8;
const HASH = /[\da-f]{64}/g;

export interface Inventory {
  /** Newest first. */
  runs: (Run & { listed: boolean })[];
  /** The ids of deleted runs whose folders still hold traces. */
  deletedRunIds: string[];
}

export async function readInventory(store: Store): Promise<Inventory> {
  return inventoryOf(store, await store.objects.folders(keys.allRuns));
}

/** The only runs that depend on others. */
export async function findRegrades(store: Store): Promise<Inventory['runs']> {
  const marks = await store.objects.list(keys.allRegrades);
  const ids = marks.map(({ key }) => key.slice(keys.allRegrades.length));
  return (await inventoryOf(store, ids)).runs;
}

async function inventoryOf(store: Store, ids: string[]): Promise<Inventory> {
  const found = await pLimit(READS_AT_ONCE).map(ids, store.runs.find);
  const isListed = new Set(await store.runs.listIds());
  const runs = found.filter((run) => run !== undefined).map((run) => ({ ...run, listed: isListed.has(run.run_id) }));
  return {
    runs: runs.sort((a, b) => b.created_at.localeCompare(a.created_at)),
    deletedRunIds: ids.filter((_, index) => !found[index]),
  };
}

/** A regrade's records name the traces of the run that it graded, which may be a regrade too. */
export async function tracesReferencedBy(store: Store, runs: readonly Run[]): Promise<Set<string>> {
  const referenced = new Set<string>();
  for (const run of runs.filter(({ kind }) => kind === 'regrade')) {
    for await (const entries of store.entries.readRun(run)) {
      for (const { trace } of entries) if (trace) referenced.add(trace);
    }
  }
  return referenced;
}

/** A regrade is listed once all of its records are written. Until then nobody can tell which traces it will name. */
export function unfinishedRegradeOf(run: Run, keptRuns: Inventory['runs']): Run | undefined {
  return keptRuns.find((other) => other.source_run_id === run.run_id && !other.listed);
}

export async function objectsOfRun(store: Store, runId: string, kept: Set<string>): Promise<ObjectInfo[]> {
  return (await store.objects.list(keys.runFolder(runId))).filter(({ key }) => !kept.has(key));
}

/**
 * A kill between a trace and its record leaves the trace behind. It is known to be an orphan only once its trial's record
 * names another, which is final, so this is safe on a run that is going on.
 */
export async function orphanTraces(store: Store, run: Run, kept: Set<string>): Promise<ObjectInfo[]> {
  const folder = keys.traceFolder(run.run_id);
  const stored = await store.objects.list(folder);
  const byTrial = grouped(stored.map((trace) => [Number.parseInt(trace.key.slice(folder.length), 10), trace]));
  const repeated = [...byTrial].filter(([, traces]) => traces.length > 1);
  const orphans = await pLimit(READS_AT_ONCE).map(repeated, async ([index, traces]) => {
    const record = await store.trials.getRecord(run, index);
    return record ? traces.filter(({ key }) => key !== record.trace && !kept.has(key)) : [];
  });
  return orphans.flat();
}

/** The manifest goes last: while any result is left, no new run can take the id and count that result as its own. */
export async function deleteRun({ objects }: Store, run: Run, contents: readonly ObjectInfo[]): Promise<void> {
  const last = [keys.run(run.run_id), keys.control(run.run_id), keys.regrade(run.run_id)];
  await objects.remove([keys.listing(run)]);
  await objects.remove(contents.map(({ key }) => key).filter((key) => !last.includes(key)));
  for (const key of last) await objects.remove([key]);
}

/** Suites, blobs and images that neither these runs nor a pushed suite name, in an order that is safe to delete in. */
export async function unusedContent(store: Store, runs: readonly Run[]): Promise<ObjectInfo[][]> {
  const { objects } = store;
  const limit = pLimit(READS_AT_ONCE);
  const pushed = await limit.map(await listPushed(store), (name) => needPushed(store, name));
  // Stored content refers to other content only by hash, so searching for hashes works for every schema.
  const used = new Set([...runs, ...pushed].flatMap((user) => JSON.stringify(user).match(HASH) ?? []));
  const isUsed = ({ key }: ObjectInfo): boolean => key.match(HASH)?.some((hash) => used.has(hash)) ?? true;
  const listAll = async (folders: string[]): Promise<ObjectInfo[]> =>
    (await Promise.all(folders.map(objects.list))).flat();

  const lists = await listAll([keys.allSuites, keys.allImages]);
  await limit.map(lists.filter(isUsed), async ({ key }) => {
    const list = await objects.get(key);
    if (!list) throw new UsageError(`${key} went missing meanwhile. Try again.`);
    for (const hash of list.toString().match(HASH) ?? []) used.add(hash);
  });
  const parts = await listAll([keys.allBlobs, keys.allImageParts]);
  return [lists, parts].map((found) => found.filter((object) => !isUsed(object)));
}
