import pLimit from 'p-limit';
import { judgeOf } from '../graders/judge/instructions.ts';
import { freezePrices } from '../models/prices.ts';
import { packSupervisor, SUPERVISOR_PROTOCOL } from '../sandbox/supervisor-files.ts';
import type { Engine, ImageSpec } from '../sandbox/types.ts';
import { UsageError } from '../schemas/errors.ts';
import type { OpenBlob } from '../schemas/files.ts';
import type { PlannedTrial } from '../schemas/plan.ts';
import type { PushedSuite } from '../schemas/pushed.ts';
import { type Control, newControl, type Run } from '../schemas/run.ts';
import type { Suite, SuiteWithBlobs, Version } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';
import { taskOf } from '../schemas/task-of.ts';
import type { ToolSpec } from '../schemas/tools.ts';
import { claimForWriting } from '../store/claims.ts';
import type { Store } from '../store/store.ts';
import { checkRunnable, imageKey, imageSpecOf, modelsOf, optionalModelsOf } from '../trial/needs.ts';
import { prepareImage } from '../trial/prepare-image.ts';
import { scriptNameOf } from '../trial/scripted-model.ts';
import { imageSpecOfService } from '../trial/services.ts';
import { downloadsKeyOf, imageSpecOfVerifier } from '../trial/verification.ts';
import { readWhole } from '../util/blobs.ts';
import { hashBytes } from '../util/hash.ts';
import { checkBaseline } from './check-baseline.ts';
import { withServiceTools } from './describe-services.ts';
import { buildManifest, checkSameRun } from './manifest.ts';
import type { PreparedParts } from './record-downloads.ts';
import { type Selection, selectTasks, selectVersions } from './selection.ts';

interface RunRequest extends Selection, Pick<Run, 'git' | 'against' | 'decide'> {
  run_id?: string;
  trials?: number;
  shard_size?: number;
  /** The bytes of a baseline file. */
  baseline?: Buffer;
  results_file?: string;
}

/** A run that has passed every check that needs no service. Its manifest still lacks images and tools. */
export interface RunPlan {
  suite: Suite;
  tasks: Task[];
  run: Run;
  baseline?: Buffer;
}

export function planRun(suite: Suite, request: RunRequest): RunPlan {
  const versions = selectVersions(suite, request);
  const tasks = selectTasks(suite, request);
  const models = [...modelsOf(suite, tasks, versions), ...optionalModelsOf(versions)];
  const prices = freezePrices(models, suite.prices, new Date());
  checkRunnable(suite, tasks, versions, prices);
  const { run_id, trials, shard_size, results_file, baseline, git, against, decide } = request;
  if (decide && !baseline && versions.length === 1) {
    throw new UsageError(
      '--decide stops once a verdict is known, but this run has one version and no baseline to hold it to. ' +
        'Pin a baseline with `passk baseline pin`, give --against REF, or run a second version.',
    );
  }
  const parts = { run_id, trials, shard_size, results_file, prices, baseline: baseline && hashBytes(baseline) };
  const run = { ...buildManifest({ suite, tasks, versions, judge: judgeOf(suite), ...parts }), git, against, decide };
  if (baseline) checkBaseline(baseline, run.tasks, run.versions);
  return { suite, tasks, baseline, run };
}

/** The models that a run's trials can reach through a provider. A run of stored traces calls only its judge. */
export function providerModelsOf(suite: Suite, run: Run): string[] {
  const selected = new Set(run.tasks.map((task) => task.task_id));
  const tasks = suite.tasks.filter((task) => selected.has(task.task_id));
  const models = run.kind === 'run' ? modelsOf(suite, tasks, run.versions) : modelsOf(suite, [], []);
  return models.filter((model) => scriptNameOf(model) === undefined);
}

/** The ids of the images that a trial needs: those of its containers, and its verifier's recording. */
export function imagesOfTrial(suite: Suite, run: Run, planned: PlannedTrial): string[] {
  const task = taskOf(suite, planned.task.task_id);
  const keys = [...imageSpecsOf(task, [planned.version]).map(imageKey), downloadsKeyOf(task, planned.version) ?? []];
  const own = keys.flat().map((key) => run.images[key]);
  return [run.runtime?.image, ...own].filter((image) => image !== undefined);
}

function imageSpecsOf(task: Task, versions: readonly Version[]): ImageSpec[] {
  const own = [...(task.services ?? []).map(imageSpecOfService), imageSpecOfVerifier(task) ?? []].flat();
  return [...versions.map((version) => imageSpecOf(task, version)), ...own];
}

/** A budget cannot hold spend that has no price. */
export function checkBudgetable(suite: Suite, run: Run): void {
  const unpriced = providerModelsOf(suite, run).find((model) => !run.prices[model]);
  if (unpriced === undefined) return;
  throw new UsageError(
    `A budget needs a price for every model, and ${unpriced} has no known price. Add it to the suite's config, in USD ` +
      `per million tokens, and start a new run: prices: { "${unpriced}": { input: 1, output: 4 } }`,
  );
}

export interface PrepareOptions {
  engine: Pick<
    Engine,
    'prepareImage' | 'describeTools' | 'withServices' | 'runtimeImage' | 'start' | 'keepFolder' | 'openFolder'
  >;
  /** Throws where a task names a tool that it cannot have. */
  checkTools: (specs: ToolSpec[]) => void;
}

/** What a Docker engine makes of a suite. */
export type Prepared = Pick<PushedSuite, 'tools' | 'images' | 'runtime_image'>;

const BUILDS_AT_ONCE = 2;

export async function prepareSuite(
  { suite, blobs, tasks, versions }: SuiteWithBlobs & { tasks: Task[]; versions: Version[] },
  { engine, checkTools }: PrepareOptions,
): Promise<Prepared> {
  const openBlob: OpenBlob = async (hash) => blobs.get(hash) ?? Promise.reject(new Error(`The suite lacks ${hash}`));
  const suiteTools = suite.tools ? await engine.describeTools(await readWhole(await openBlob(suite.tools))) : [];
  checkTools(suiteTools);
  const images = await prepareImages(engine, tasks, versions, openBlob);
  const tools = await withServiceTools(suiteTools, { tasks, images }, engine);
  if (tools.length > suiteTools.length) checkTools(tools);
  const recordings = await prepareRecordings(tasks, versions, { engine, suite, images, tools, openBlob });
  return { tools, images: { ...images, ...recordings }, runtime_image: await engine.runtimeImage() };
}

/** Records every verifier that downloads, and names all that cannot be recorded. */
async function prepareRecordings(tasks: Task[], versions: Version[], parts: PreparedParts): Promise<Run['images']> {
  const pairs = tasks.flatMap((task) =>
    versions.map((version) => [downloadsKeyOf(task, version), { task, version }] as const),
  );
  const recordings: Run['images'] = {};
  const problems: string[] = [];
  await pLimit(BUILDS_AT_ONCE).map(new Map(pairs), async ([key, { task, version }]) => {
    if (key === undefined) return;
    const { recordDownloads } = await import('./record-downloads.ts');
    try {
      recordings[key] = await recordDownloads(task, version, parts);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      problems.push(`Task ${task.task_id}: ${error.message}`);
    }
  });
  if (problems.length > 0) throw new UsageError(problems.join('\n'));
  return recordings;
}

interface FreezeOptions {
  /** The suite's blobs, where the store does not hold the suite yet. */
  blobs?: SuiteWithBlobs['blobs'];
  control?: Partial<Control>;
  listed?: boolean;
}

/** Stores a run with all that it needs. Gives the run that the id then names. */
export async function freezeRun(
  store: Store,
  { suite, run, baseline }: RunPlan,
  { tools, images, runtime_image }: Prepared,
  { blobs, control, listed = true }: FreezeOptions,
): Promise<Run> {
  await using _claim = await claimForWriting(store);
  const [supervisor] = await Promise.all([
    packSupervisor().then(store.suites.putBlob),
    blobs && store.suites.put({ suite, blobs }),
    baseline && store.suites.putBlob(baseline),
  ]);
  const runtime = { image: runtime_image, supervisor, protocol: SUPERVISOR_PROTOCOL };
  const stored = await store.runs.create({ ...run, images, tools, runtime }, newControl(control), { listed });
  // Another command may have taken the id meanwhile.
  checkSameRun(stored, run);
  return stored;
}

async function prepareImages(
  engine: PrepareOptions['engine'],
  tasks: Task[],
  versions: Version[],
  openBlob: OpenBlob,
): Promise<Run['images']> {
  const specs = tasks.flatMap((task) => imageSpecsOf(task, versions));
  const distinct = new Map(specs.map((spec) => [imageKey(spec), spec]));
  const limit = pLimit(BUILDS_AT_ONCE);
  try {
    return Object.fromEntries(
      await limit.map(distinct, async ([key, spec]) => [key, await prepareImage(engine, spec, openBlob)]),
    );
  } finally {
    limit.clearQueue();
  }
}
