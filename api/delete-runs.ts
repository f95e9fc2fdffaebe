import pLimit from 'p-limit';
import type { TemporalConfig } from '../core/local/config.ts';
import { findDocker } from '../core/local/docker.ts';
import { findTemporal } from '../core/local/temporal.ts';
import { isLive } from '../core/runs/transition.ts';
import { messageOf, UsageError } from '../core/schemas/errors.ts';
import type { Run } from '../core/schemas/run.ts';
import { claimForDeleting } from '../core/store/claims.ts';
import {
  deleteRun,
  findRegrades,
  type Inventory,
  objectsOfRun,
  orphanTraces,
  readInventory,
  tracesReferencedBy,
  unfinishedRegradeOf,
  unusedContent,
} from '../core/store/deletion.ts';
import { keys } from '../core/store/keys.ts';
import type { ObjectInfo } from '../core/store/objects.ts';
import { needPushed } from '../core/store/pushed.ts';
import type { Store } from '../core/store/store.ts';
import { notice } from '../core/util/context.ts';
import { connectStore } from './open-store.ts';
import { RunWorkflow } from './run/workflow.ts';
import { Schedules } from './schedule/schedules.ts';

const RUNS_AT_ONCE = 8;
/** An unlisted run is the scratch work of `validate --run`, or a regrade or an ingest that was cut off. */
const UNLISTED_LIFE_MS = 24 * 3_600_000;

export interface DeleteOptions {
  /** Counts what would go, and deletes nothing. */
  dryRun?: boolean;
}

export interface PruneOptions extends DeleteOptions {
  /** In milliseconds. */
  olderThan?: number;
  /** How many of each suite's newest runs stay. */
  keep?: number;
}

export interface Deleted {
  runs: string[];
  objects: number;
  bytes: number;
  /** For a prune: the layers of large inputs that were removed from this machine's Docker engine. */
  layers?: number;
}

/** Deletes all of the named runs, or none where one of them cannot go. */
export async function deleteRuns(references: string[], options: DeleteOptions): Promise<Deleted> {
  const store = await connectStore();
  await using _claim = await claimForDeleting(store);
  const named = await Promise.all(references.map(store.runs.resolve));
  const byId = new Map(named.map((run) => [run.run_id, run]));
  const going = [...byId.values()];
  const staying = (await findRegrades(store)).filter((run) => !byId.has(run.run_id));
  const live = await liveAmong(store, going);
  for (const run of going) {
    const obstacle = obstacleTo(run, live, staying);
    if (obstacle) throw new UsageError(`${obstacle} Nothing was deleted.`);
  }
  const deletion = new Deletion(store, options);
  await deletion.runs(going, await tracesReferencedBy(store, staying));
  return deletion.total;
}

/** Deletes old runs, and whatever no run uses. */
export async function pruneStore(options: PruneOptions): Promise<Deleted> {
  const store = await connectStore();
  await using _claim = await claimForDeleting(store);
  const { runs, deletedRunIds } = await readInventory(store);
  const staying = new Set(runs);
  const due = dueIn(runs, options);
  const live = await liveAmong(store, due, (run) => !run.listed);
  for (const run of due) {
    const obstacle = obstacleTo(run, live, [...staying]);
    if (obstacle) notice(`Spared: ${obstacle}`);
    else staying.delete(run);
  }

  const going = runs.filter((run) => !staying.has(run));
  const deletion = new Deletion(store, options);
  const spared = await tracesReferencedBy(store, [...staying]);
  await deletion.runs(going, spared);
  await deletion.leftovers(deletedRunIds, [...staying], spared);
  for (const unused of await unusedContent(store, [...staying])) await deletion.objects(unused);
  return { ...deletion.total, layers: await pruneFileLayers(options) };
}

async function pruneFileLayers({ dryRun }: DeleteOptions): Promise<number> {
  const dockerHost = await findDocker();
  if (!dockerHost) return 0;
  try {
    const { createEngine } = await import('../core/sandbox/engine.ts');
    return await (await createEngine({ dockerHost })).removeFileLayers({ dryRun });
  } catch (error) {
    notice(`The store is pruned, but the Docker engine's layers are not. ${messageOf(error)}`);
    return 0;
  }
}

function dueIn(newestFirst: Inventory['runs'], { olderThan, keep }: PruneOptions): Inventory['runs'] {
  const seen = new Map<string, number>();
  return newestFirst.filter(({ listed, created_at, suite }) => {
    const age = Date.now() - Date.parse(created_at);
    if (!listed) return age > UNLISTED_LIFE_MS;
    const newer = seen.get(suite.name) ?? 0;
    seen.set(suite.name, newer + 1);
    return (olderThan ?? keep) !== undefined && age >= (olderThan ?? 0) && newer >= (keep ?? 0);
  });
}

/** Withdraws pushed suites. A later prune frees their space. */
export async function deletePushed(names: string[], { dryRun }: DeleteOptions): Promise<void> {
  const store = await connectStore();
  await using _claim = await claimForDeleting(store);
  for (const name of names) await needPushed(store, name);
  const temporal = await findTemporal();
  await using schedules = temporal && new Schedules(temporal);
  const user = (await schedules?.list())?.find(({ input }) => names.includes(input.suite));
  if (user) {
    throw new UsageError(`A schedule runs ${user.input.suite}. First: passk schedule delete ${user.name}`);
  }
  if (!dryRun) await store.objects.remove(names.map(keys.pushed));
}

/** Deletes objects and counts them. */
class Deletion {
  readonly total: Deleted = { runs: [], objects: 0, bytes: 0 };
  readonly #store: Store;
  readonly #dryRun: boolean | undefined;

  constructor(store: Store, { dryRun }: DeleteOptions) {
    this.#store = store;
    this.#dryRun = dryRun;
  }

  /** `spared` holds the traces that a staying run names. */
  async runs(going: readonly Run[], spared: Set<string>): Promise<void> {
    await pLimit(RUNS_AT_ONCE).map(going, async (run) => {
      const contents = await objectsOfRun(this.#store, run.run_id, spared);
      if (!this.#dryRun) await deleteRun(this.#store, run, contents);
      this.#note(contents);
    });
    this.total.runs.push(...going.map((run) => run.run_id));
  }

  /** What is in the folders of runs that were deleted earlier, and the traces of staying runs that no record names. */
  async leftovers(deletedRunIds: readonly string[], staying: readonly Run[], spared: Set<string>): Promise<void> {
    for (const runId of deletedRunIds) await this.objects(await objectsOfRun(this.#store, runId, spared));
    await pLimit(RUNS_AT_ONCE).map(staying, async (run) => this.objects(await orphanTraces(this.#store, run, spared)));
  }

  async objects(found: readonly ObjectInfo[]): Promise<void> {
    if (!this.#dryRun) await this.#store.objects.remove(found.map(({ key }) => key));
    this.#note(found);
  }

  #note(found: readonly ObjectInfo[]): void {
    this.total.objects += found.length;
    this.total.bytes += found.reduce((sum, { bytes }) => sum + bytes, 0);
  }
}

/** The runs that have not ended. One that `isAbandoned` counts only while it has a workflow. */
async function liveAmong<Some extends Run>(
  store: Store,
  runs: readonly Some[],
  isAbandoned: (run: Some) => boolean = () => false,
): Promise<Set<Run>> {
  const temporal = await findTemporal();
  const live = await pLimit(RUNS_AT_ONCE).map(runs, async (run) => {
    if (!isAbandoned(run) && isLive(await store.runs.getControl(run.run_id))) return true;
    return temporal !== undefined && hasWorkflow(temporal, run);
  });
  return new Set(runs.filter((_, index) => live[index]));
}

/** Why a run cannot be deleted now, and what to do about it. */
function obstacleTo(run: Run, live: Set<Run>, staying: Inventory['runs']): string | undefined {
  const { run_id } = run;
  if (live.has(run)) return `Run ${run_id} has not ended. Wait for it, or end it with \`passk cancel ${run_id}\`.`;
  const regrade = unfinishedRegradeOf(run, staying)?.run_id;
  return regrade && `Run ${run_id} is being regraded as ${regrade}. Wait for that, or cancel and delete it first.`;
}

async function hasWorkflow(temporal: TemporalConfig, run: Run): Promise<boolean> {
  await using workflow = new RunWorkflow(temporal, run);
  return (await workflow.describeOurs()) !== undefined;
}
