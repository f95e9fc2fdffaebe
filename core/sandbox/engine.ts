import type Dockerode from 'dockerode';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import { z } from 'zod';
import { NO_BYTES } from '../../sandbox-images/supervisor/frames.ts';
import { AgentStop, Fault, messageOf, UsageError } from '../schemas/errors.ts';
import type { OpenBlob } from '../schemas/files.ts';
import type { FrozenRuntime, ImageStore } from '../schemas/images.ts';
import type { ToolSpec } from '../schemas/tools.ts';
import type { SandboxBackend } from './backend.ts';
import { connectDocker } from './connect.ts';
import { Containers } from './containers.ts';
import { Cores } from './cores.ts';
import { DockerBackend } from './docker-backend.ts';
import { engineFault, sandboxFault, statusOf } from './docker-errors.ts';
import { type EngineInfo, explainFailedStart, requireNativeRuntime } from './engine-info.ts';
import { FileLayers, removeFileLayers } from './file-layers.ts';
import { FolderImages } from './folder-images.ts';
import { readStartupEnvironment, runEntrypoint } from './image-startup.ts';
import { Images } from './images.ts';
import { INSTALL_LABEL } from './install.ts';
import { planSandbox, type SandboxPlan } from './plan.ts';
import { ensureRuntime, type Runtime } from './runtime.ts';
import { SupervisedSandbox } from './sandbox.ts';
import type { SeccompSupport } from './seccomp.ts';
import { shareImage } from './shipping.ts';
import { packSupervisor, SUPERVISOR_PROTOCOL } from './supervisor-files.ts';
import { describedToolsSchema, toToolSpecs } from './tool-specs.ts';
import { startServices } from './trial-services/start.ts';
import type { PreparedService, TrialService } from './trial-services/types.ts';
import type { Engine, ImageSpec, OpenFolder, Sandbox, SandboxOptions } from './types.ts';

/** More starts at once cost more CPU each, and finish no sooner. */
const STARTS_PER_CPU = 2;
const ADOPT_TIMEOUT_SECONDS = 3600;
/** Workers remove a layer of large inputs this long after it was built, so that old ones do not fill their disks. */
const LAYER_LIFE_MS = 7 * 24 * 3_600_000;
const ANSWER_MS = 30_000;
/** The `passk.run` label of sandboxes that belong to no run. */
const NO_RUN = 'preparation';

/** The `imageStore` supplies the images and the supervisor of runs that were started on another machine. */
export async function createEngine({
  dockerHost,
  imageStore,
}: {
  dockerHost: string;
  imageStore?: ImageStore;
}): Promise<Engine> {
  const docker = await connectDocker(dockerHost);
  const info: Machine = await asFault('describe itself', docker.info());
  return new DockerEngine(docker, info, imageStore);
}

interface Machine extends SeccompSupport, EngineInfo {
  NCPU: number;
  MemTotal: number;
}

interface LaunchOptions {
  runtime: Runtime;
  runId: string;
  image: string;
  plan: SandboxPlan;
  signal?: AbortSignal;
}

class DockerEngine implements Engine {
  readonly memoryMb: number;
  readonly #imageStore: ImageStore | undefined;
  readonly #docker: Dockerode;
  readonly #backend: SandboxBackend;
  readonly #containers: Containers;
  readonly #cores: Cores<Sandbox>;
  readonly #images: Images;
  readonly #fileLayers: FileLayers;
  readonly #folders: FolderImages;
  readonly #limitStarts: LimitFunction;
  readonly #info: EngineInfo;
  readonly #runtimes = new LRUCache<string, Runtime, { frozen?: FrozenRuntime }>({
    max: 100,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => this.#makeRuntime(context.frozen),
  });
  readonly #starting = new Set<Promise<unknown>>();
  readonly #live = new Set<SupervisedSandbox>();
  readonly #closing = new AbortController();

  constructor(docker: Dockerode, machine: Machine, imageStore: ImageStore | undefined) {
    this.memoryMb = machine.MemTotal / 2 ** 20;
    this.#imageStore = imageStore;
    this.#docker = docker;
    this.#info = machine;
    this.#containers = new Containers(docker);
    this.#backend = new DockerBackend(docker, this.#containers, machine);
    this.#cores = new Cores(machine.NCPU);
    this.#images = new Images(docker, this.#containers, imageStore);
    this.#folders = new FolderImages(docker, this.#containers, this.#images);
    this.#fileLayers = new FileLayers(docker, this.#images);
    this.#limitStarts = pLimit(machine.NCPU * STARTS_PER_CPU);
  }

  get queuedStarts(): number {
    return this.#limitStarts.pendingCount;
  }

  async prepareImage(spec: ImageSpec, openBlob: OpenBlob): Promise<string> {
    const prepare = async (): Promise<string> => {
      const image = await this.#images.prepare(spec, openBlob);
      // Adopting an image also shows that a sandbox starts in it.
      if (!spec.forService) await this.#adopted(image, planSandbox(spec, image.Config), await this.#runtime());
      return image.Id;
    };
    return asFault('prepare an image', prepare()).catch(rethrowAsUsage);
  }

  async describeTools(bundle: Buffer): Promise<ToolSpec[]> {
    const describe = async (): Promise<ToolSpec[]> => {
      const { Id: image } = await this.#images.defaultImage();
      await using sandbox = await this.#open({ runId: NO_RUN, image, settings: {} });
      await sandbox.loadTools(bundle, {}, async () => NO_BYTES);
      return toToolSpecs((await sandbox.ask('describeTools', {}, describedToolsSchema)).value);
    };
    return asFault("load the suite's tools", describe()).catch(rethrowAsUsage);
  }

  async withServices<T>(
    services: readonly PreparedService[],
    use: (running: readonly TrialService[]) => Promise<T>,
  ): Promise<T> {
    const run = async (): Promise<T> => {
      const { Id: image } = await this.#images.defaultImage();
      await using sandbox = await this.#open({ runId: NO_RUN, image, settings: {}, services });
      return await use(sandbox.services);
    };
    return asFault("start a task's services", run()).catch(rethrowAsUsage);
  }

  keepFolder(content: unknown, fill: (folder: string) => Promise<void>): Promise<string> {
    return asFault('keep a recording', this.#folders.keep(content, fill)).catch(rethrowAsUsage);
  }

  openFolder(id: string): Promise<OpenFolder> {
    return asFault('read a recording', this.#folders.open(id));
  }

  async runtimeImage(): Promise<string> {
    return (await asFault('find the default image', this.#images.defaultImage())).Id;
  }

  async obtainImage(id: string, runtime?: FrozenRuntime): Promise<void> {
    const image = await asFault('get an image', this.#images.inspect(id));
    if (id === runtime?.image) requireNativeRuntime(image, this.#info);
  }

  shareImage(id: string, imageStore: ImageStore): Promise<void> {
    return asFault('share an image', shareImage(this.#docker, id, imageStore));
  }

  async check(runtime?: FrozenRuntime): Promise<void> {
    const abortSignal = AbortSignal.timeout(ANSWER_MS);
    await asFault('be reached', this.#docker.listContainers({ limit: 1, abortSignal }));
    if (!runtime) return;
    const opening = this.#open({ runId: NO_RUN, image: runtime.image, runtime, settings: {} });
    await using _sandbox = await asFault('start an empty sandbox', opening);
  }

  start(options: SandboxOptions): Promise<Sandbox> {
    const { signal } = options;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      // A start that is cancelled goes on in the background, and its sandbox closes at once.
      const onAbort = (): void => reject(signal.reason);
      signal.addEventListener('abort', onAbort);
      const starting = asFault('start a sandbox', this.#open(options))
        .then(resolve, reject)
        .finally(() => {
          signal.removeEventListener('abort', onAbort);
          this.#starting.delete(starting);
        });
      this.#starting.add(starting);
    });
  }

  async sweep(): Promise<void> {
    await asFault('list its containers', this.#containers.sweep());
    await this.removeFileLayers({ olderThanMs: LAYER_LIFE_MS });
  }

  async removeFileLayers(options: { olderThanMs?: number; dryRun?: boolean }): Promise<number> {
    const removed = await asFault('remove an image', removeFileLayers(this.#docker, options));
    if (removed > 0) this.#images.forget();
    return removed;
  }

  async close(): Promise<void> {
    this.#closing.abort(sandboxFault('The worker is shutting down.'));
    await Promise.all(this.#starting);
    for (const sandbox of this.#live) await sandbox[Symbol.asyncDispose]();
    await this.#folders.close();
    await this.#containers.close();
  }

  #runtime(frozen?: FrozenRuntime): Promise<Runtime> {
    return this.#runtimes.forceFetch(JSON.stringify(frozen ?? null), { context: { frozen } });
  }

  async #makeRuntime(frozen?: FrozenRuntime): Promise<Runtime> {
    const image = await (frozen ? this.#images.inspect(frozen.image) : this.#images.defaultImage());
    if (frozen) requireNativeRuntime(image, this.#info);
    const supervisor = await (frozen?.protocol === SUPERVISOR_PROTOCOL && this.#imageStore
      ? this.#imageStore.readBlob(frozen.supervisor)
      : packSupervisor());
    return ensureRuntime(this.#docker, this.#containers, { image: image.Id, supervisor });
  }

  async #open({
    runId,
    image,
    runtime: frozen,
    settings,
    services = [],
    largeInputs = [],
    hidesFromAgent,
    signal,
  }: Omit<SandboxOptions, 'signal'> & Pick<LaunchOptions, 'signal'>): Promise<SupervisedSandbox> {
    try {
      const details = await this.#images.inspect(image);
      const plan = {
        ...planSandbox(settings, details.Config, hidesFromAgent),
        hostNames: services.map(({ service }) => service.name),
      };
      const runtime = await this.#runtime(frozen);
      const open = (launch: Omit<LaunchOptions, 'runtime'>): Promise<SupervisedSandbox> =>
        this.#launch({ ...launch, runtime }, (started) => started.ask('open', launch.plan, z.undefined()));
      const base = { image: await this.#adopted(details, plan, runtime), plan, runtimeVolume: runtime.volume };
      // Other trials may wait for a layer too, so this trial's signal must not end its build.
      const layered = await this.#fileLayers.stack(
        { ...base, open: (image, plan) => open({ runId: NO_RUN, image, plan, signal: this.#closing.signal }) },
        largeInputs,
      );
      const sandbox = await open({ ...layered, runId, signal });
      const workshop = { backend: this.#backend, images: this.#images, limitStarts: this.#limitStarts };
      try {
        await startServices(sandbox, services, { ...workshop, runId, runtimeVolume: runtime.volume });
        if (plan.entrypoint.length > 0) await runEntrypoint(sandbox, plan.entrypoint);
        if (plan.readsStartupFiles) sandbox.env = await readStartupEnvironment(sandbox);
      } catch (error) {
        await sandbox[Symbol.asyncDispose]();
        throw error instanceof AgentStop ? sandboxFault(`Before the agent began: ${error.message}`, 'give_up') : error;
      }
      return sandbox;
    } catch (error) {
      if (statusOf(error) === 404) this.#images.forget();
      throw error;
    }
  }

  /** The id of a copy of the image whose workdir is the agent's. The default image needs none. */
  async #adopted(image: Dockerode.ImageInspectInfo, plan: SandboxPlan, runtime: Runtime): Promise<string> {
    if (!plan.ownImage && !image.Config.Labels?.[INSTALL_LABEL]) return image.Id;
    const layout = { workdir: plan.workdir, user: plan.user, root: plan.root, env: plan.env };
    const adopted = await this.#images.cached('passk-sandbox', [image.Id, layout, runtime.volume], async (name) => {
      const launch = { runId: NO_RUN, runtime, image: image.Id, plan: { ...plan, ownImage: true } };
      await using sandbox = await this.#launch(launch, (started) =>
        started.ask('adopt', layout, z.undefined(), { answerSeconds: ADOPT_TIMEOUT_SECONDS }),
      );
      await this.#docker.getContainer(sandbox.container.id).commit({ ...name, pause: false });
    });
    return adopted.Id;
  }

  /** Starts a container and makes its first call. */
  async #launch(
    launch: LaunchOptions,
    first: (sandbox: SupervisedSandbox) => Promise<unknown>,
  ): Promise<SupervisedSandbox> {
    const { runId, runtime, image, plan, signal } = launch;
    const attempt = async (): Promise<SupervisedSandbox> => {
      signal?.throwIfAborted();
      this.#closing.signal.throwIfAborted();
      const container = await this.#backend.start({ runId, image, runtimeVolume: runtime.volume, plan });
      const sandbox = new SupervisedSandbox(container, plan, this.#cores, signal);
      if (!sandbox.closed.aborted) this.#live.add(sandbox);
      sandbox.closed.addEventListener('abort', () => this.#live.delete(sandbox));
      await first(sandbox);
      return sandbox;
    };
    try {
      return await this.#limitStarts(attempt);
    } catch (error) {
      // The volume is still being filled by another process, or was pruned.
      if (!/runtime\/loader/.test(messageOf(error))) throw explainFailedStart(error, this.#info);
      await runtime.fill();
      return this.#limitStarts(attempt);
    }
  }
}

/** Reports any error that has no known cause as a fault of the engine. */
async function asFault<T>(doing: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const blamed = error instanceof Fault || error instanceof UsageError || error instanceof AgentStop;
    throw blamed ? error : engineFault(doing, error);
  }
}

/** Before a run, a fault that a retry cannot fix is a mistake in the suite. */
function rethrowAsUsage(error: unknown): never {
  const inSuite = error instanceof Fault && error.source === 'sandbox' && error.remedy === 'give_up';
  throw inSuite ? new UsageError(error.message, { cause: error }) : error;
}
