import { isLive, type Run } from '../domain/run.ts';
import { count } from '../domain/text.ts';
import { deleteRun, objectsOfRun, orphanTraces, type Stock, unfinishedRegradeOf } from '../store/deletion.ts';
import type { ObjectInfo } from '../store/objects.ts';
import type { Store } from '../store/store.ts';
import { printJson } from './report/screen.ts';
import { Launches } from './run/launches.ts';
import { findTemporal } from './services/index.ts';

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
    for (const run of going) {
      const contents = await objectsOfRun(this.#store, run.run_id, spared);
      if (!this.#flags.dryRun) await deleteRun(this.#store, run, contents);
      this.#total.runs.push(run.run_id);
      this.#note(contents);
    }
  }

  /** What is in the folders of runs that were deleted earlier, and the traces of staying runs that no record names. */
  async leftovers(remains: readonly string[], staying: readonly Run[], spared: Set<string>): Promise<void> {
    for (const runId of remains) await this.objects(await objectsOfRun(this.#store, runId, spared));
    for (const run of staying) await this.objects(await orphanTraces(this.#store, run, spared));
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

/** Why a run cannot be deleted now, with the mend. An `abandoned` run counts as live only while it has a workflow. */
export async function obstacleTo(
  store: Store,
  run: Run,
  { staying, abandoned = false }: { staying: Stock['runs']; abandoned?: boolean },
): Promise<string | undefined> {
  const { run_id } = run;
  if ((!abandoned && isLive(await store.runs.getControl(run_id))) || (await hasWorkflow(run))) {
    return `Run ${run_id} has not ended. Wait for it, or end it with \`passk cancel ${run_id}\`.`;
  }
  const regrade = unfinishedRegradeOf(run, staying)?.run_id;
  return regrade && `Run ${run_id} is being regraded as ${regrade}. Wait for that, or cancel and delete it first.`;
}

async function hasWorkflow(run: Run): Promise<boolean> {
  const temporal = await findTemporal();
  if (!temporal) return false;
  await using launches = new Launches(temporal, run);
  return (await launches.findOurs()) !== undefined;
}
