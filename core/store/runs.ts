import { LRUCache } from 'lru-cache';
import { UsageError } from '../schemas/errors.ts';
import { type Control, controlSchema, type Run, type RunRef, runIdSchema, runSchema } from '../schemas/run.ts';
import type { Documents } from './documents.ts';
import { keys } from './keys.ts';
import type { Objects } from './objects.ts';

export interface RunStore {
  /** Gives the run that the id then names: this one, or one that was there first. An unlisted run is never `latest`. */
  create(run: Run, control: Control, options?: { listed: boolean }): Promise<Run>;
  /** Safe to repeat. */
  addListing(run: Run): Promise<void>;
  find(runId: string): Promise<Run | undefined>;
  /** For workers, which read each run once. */
  get(ref: RunRef): Promise<Run>;
  /** `reference` is an id, a unique prefix of one, `latest`, or `previous`: the same suite's run before `latest`. */
  resolve(reference: string): Promise<Run>;
  /** Newest first. */
  listIds(): Promise<string[]>;
  getControl(runId: string): Promise<Control>;
  /** For `applyEvents` alone. It is one step, whoever else writes at that moment. */
  updateControl(runId: string, change: (control: Control) => Control): Promise<Control>;
}

export function createRunStore(objects: Objects, documents: Documents): RunStore {
  const addListing = (run: Run): Promise<void> => documents.put(keys.listing(run), { format: 1 });

  async function find(runId: string): Promise<Run | undefined> {
    return runIdSchema.safeParse(runId).success ? documents.get(keys.run(runId), runSchema) : undefined;
  }

  const cached = new LRUCache<string, Run, string>({
    max: 16,
    ignoreFetchAbort: true,
    async fetchMethod(_key, _stale, { context: runId }) {
      const run = await find(runId);
      if (run) return run;
      throw new UsageError(
        `This worker's store has no run "${runId}". Workers must share the launching command's store.`,
      );
    },
  });

  async function listIds(): Promise<string[]> {
    const listings = await objects.list(keys.listings);
    return listings.map(({ key }) => key.slice(key.indexOf('_') + 1)).reverse();
  }

  async function previousId([latestId = '', ...older]: string[]): Promise<string> {
    const suite = (await find(latestId))?.suite.name;
    for (const id of older) if ((await find(id))?.suite.name === suite) return id;
    throw new UsageError(`There is no previous run: ${latestId} is the only run of the suite ${suite}.`);
  }

  async function idOf(reference: string): Promise<string> {
    const ids = await listIds();
    if (ids.length === 0) throw new UsageError('The store holds no run yet. Start one with `passk run SUITE`.');
    if (reference === 'previous') return previousId(ids);
    const [id, ...others] =
      reference === 'latest' ? ids.slice(0, 1) : ids.filter((listed) => listed.startsWith(reference));
    if (id === undefined) throw new UsageError(`No run is called "${reference}". \`passk runs\` lists them.`);
    if (others.length === 0) return id;
    const some = [id, ...others].slice(0, 5).join(', ');
    throw new UsageError(`"${reference}" begins ${others.length + 1} run ids, such as ${some}. Give more of one.`);
  }

  return {
    async create(run, control, options = { listed: true }) {
      // A run that can be read always has its control, and `rm` finds it if it is a regrade.
      if (run.kind === 'regrade') await documents.put(keys.regrade(run.run_id), { format: 1 });
      await documents.commit(keys.control(run.run_id), control, controlSchema);
      const stored = await documents.commit(keys.run(run.run_id), run, runSchema);
      if (options.listed) await addListing(stored);
      return stored;
    },
    addListing,
    find,
    get: (ref) => cached.forceFetch(keys.listing(ref), { context: ref.run_id }),
    resolve: async (reference) => (await find(reference)) ?? documents.need(keys.run(await idOf(reference)), runSchema),
    listIds,
    getControl: (runId) => documents.need(keys.control(runId), controlSchema),
    updateControl: (runId, change) =>
      documents.update(keys.control(runId), controlSchema, (stored) => {
        const control = change(stored);
        const isActive = control.state === 'running' || control.state !== stored.state;
        return isActive ? { ...control, updated_at: new Date().toISOString() } : control;
      }),
  };
}
