import pLimit from 'p-limit';
import type { TemporalConfig } from '../core/local/config.ts';
import { findTemporal } from '../core/local/index.ts';
import { printJson } from '../core/report/render/screen.ts';
import { isLive, type Run } from '../core/schemas/run.ts';
import { deleteRun, objectsOfRun, orphanTraces, type Stock, unfinishedRegradeOf } from '../core/store/deletion.ts';
import type { ObjectInfo } from '../core/store/objects.ts';
import type { Store } from '../core/store/store.ts';
import { count } from '../core/util/text.ts';
import { Launches } from './run/launches.ts';

const RUNS_AT_ONCE = 8;

export interface DeletionFlags {
  dryRun?: boolean;
  json?: boolean;
}

/** Deletes, or with `dryRun` only counts, and then says what went. */
export class Deletion {
  readonly #store: Store;
  readonly #flags: DeletionFlags;
  readonly #total = { runs: [] as string[], objects: 0, bytes: 0 };

  constructor(store: Store, flags: DeletionFlags) {
    this.#store = store;
    this.#flags = flags;
  }

  /** `spared` holds the traces that a staying run names. */
  async runs(going: readonly Run[], spared: Set<string>): Promise<void> {
    await pLimit(RUNS_AT_ONCE).map(going, async (run) => {
      const contents = await objectsOfRun(this.#store, run.run_id, spared);
      if (!this.#flags.dryRun) await deleteRun(this.#store, run, contents);
      this.#note(contents);
    });
    this.#total.runs.push(...going.map((run) => run.run_id));
  }

  /** What is in the folders of runs that were deleted earlier, and the traces of staying runs that no record names. */
  async leftovers(remains: readonly string[], staying: readonly Run[], spared: Set<string>): Promise<void> {
    for (const runId of remains) await this.objects(await objectsOfRun(this.#store, runId, spared));
    await pLimit(RUNS_AT_ONCE).map(staying, async (run) => this.objects(await orphanTraces(this.#store, run, spared)));
  }

  async objects(found: readonly ObjectInfo[]): Promise<void> {
    if (!this.#flags.dryRun) await this.#store.objects.remove(found.map(({ key }) => key));
    this.#note(found);
  }

  print(): void {
    const { runs, objects, bytes } = this.#total;
    const verb = this.#flags.dryRun ? 'Would delete' : 'Deleted';
    const size = `${count(objects, 'object')}, ${(bytes / 1e6).toFixed(1)} MB`;
    if (this.#flags.json) printJson({ format: 1, dry_run: this.#flags.dryRun === true, ...this.#total });
    else console.log([...runs, `${verb} ${count(runs.length, 'run')}: ${size}.`].join('\n'));
  }

  #note(found: readonly ObjectInfo[]): void {
    this.#total.objects += found.length;
    this.#total.bytes += found.reduce((sum, { bytes }) => sum + bytes, 0);
  }
}

/** The runs that have not ended. One that `isAbandoned` counts only while it has a workflow. */
export async function liveAmong<Some extends Run>(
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

/** Why a run cannot be deleted now, with the mend. */
export function obstacleTo(run: Run, live: Set<Run>, staying: Stock['runs']): string | undefined {
  const { run_id } = run;
  if (live.has(run)) return `Run ${run_id} has not ended. Wait for it, or end it with \`passk cancel ${run_id}\`.`;
  const regrade = unfinishedRegradeOf(run, staying)?.run_id;
  return regrade && `Run ${run_id} is being regraded as ${regrade}. Wait for that, or cancel and delete it first.`;
}

async function hasWorkflow(temporal: TemporalConfig, run: Run): Promise<boolean> {
  await using launches = new Launches(temporal, run);
  return (await launches.findOurs()) !== undefined;
}
