import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Duplex } from 'node:stream';
import type Dockerode from 'dockerode';
import pRetry from 'p-retry';
import { ifFound, sandboxFault, statusOf } from './docker-errors.ts';
import { overlayVolumesOf } from './workspace-volumes.ts';

export const WORKER_LABEL = 'passk.worker';
const REQUEST_TIMEOUT_MS = 120_000;
const REMOVAL_TIMEOUT_MS = 15_000;
/** How long a container of a worker on another machine must be idle before it counts as orphaned. */
const ABANDONED_MS = 10 * 60_000;

/** Names the set of process ids that this worker can see. */
function machineName(): string {
  return process.platform === 'linux' ? `${hostname()}/${readlinkSync('/proc/self/ns/pid')}` : hostname();
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

export interface Attached {
  container: Dockerode.Container;
  stream: Duplex;
}

/** Creates this worker's containers, and makes sure that each is removed. */
export class Containers {
  readonly #docker: Dockerode;
  readonly #machine = machineName();
  readonly #removals = new Set<Promise<void>>();
  /** Containers whose removal failed because the engine was unreachable. */
  readonly #leftOver = new Set<string>();
  /** The named volumes that go with a container, by its id. */
  readonly #volumes = new Map<string, string[]>();

  constructor(docker: Dockerode) {
    this.#docker = docker;
  }

  /** Attaches before it starts, so that no output is missed. `prepare` runs between the two. */
  async launch(
    options: Dockerode.ContainerCreateOptions,
    prepare?: (container: Dockerode.Container) => Promise<unknown>,
  ): Promise<Attached> {
    const abortSignal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const Labels = { ...options.Labels, [WORKER_LABEL]: `${process.pid}@${this.#machine}` };
    // dockerode's createContainer drops the warnings, and copies the environment into the URL.
    const { Id, Warnings } = await this.#dial<{ Id: string; Warnings: string[] | null }>({
      path: '/containers/create',
      options: { ...options, Labels },
      statusCodes: { 201: true },
      abortSignal,
    });
    const container = this.#docker.getContainer(Id);
    this.#volumes.set(Id, overlayVolumesOf(options));
    let stream: Duplex | undefined;
    try {
      // Swap that cannot be limited, and an image for another processor, weaken nothing.
      const dropped = Warnings?.filter((warning) => !/swap limit|image's platform|IPv4 forwarding/.test(warning));
      if (dropped?.length) throw sandboxFault(`Docker cannot enforce a sandbox's limits: ${dropped}`, 'stop_run');
      // With dockerode's attach, these options can end up on the container's input.
      stream = await this.#dial<Duplex>({
        path: `/containers/${Id}/attach?`,
        options: { stream: true, stdin: options.OpenStdin ?? false, stdout: true, stderr: true },
        file: Buffer.alloc(0),
        hijack: true,
        statusCodes: { 200: true },
      });
      stream.on('error', () => stream?.destroy());
      await prepare?.(container);
      await container.start({ abortSignal });
      return { container, stream };
    } catch (error) {
      stream?.destroy();
      this.remove(Id);
      throw error;
    }
  }

  /** Returns at once. `leaving` says that the container is already exiting, which costs less than a kill. */
  remove(id: string, leaving = false): void {
    const removal = this.#remove(id, leaving)
      .then(() => this.#removeVolumes(id))
      .finally(() => this.#removals.delete(removal));
    this.#removals.add(removal);
  }

  async sweep(): Promise<void> {
    for (const id of this.#leftOver) this.remove(id);
    for (const listed of await this.#docker.listContainers({ all: true, filters: { label: [WORKER_LABEL] } })) {
      if (await this.#isOrphan(listed)) this.remove(listed.Id);
    }
    await Promise.all(this.#removals);
  }

  async close(): Promise<void> {
    for (const id of this.#leftOver) this.remove(id);
    while (this.#removals.size > 0) await Promise.all(this.#removals);
  }

  async #isOrphan({ Id, Labels, State }: Dockerode.ContainerInfo): Promise<boolean> {
    const [, pid, machine] = /^(\d+)@(.*)$/.exec(Labels[WORKER_LABEL] ?? '') ?? [];
    if (pid === undefined) return false;
    if (machine === this.#machine && !isAlive(Number(pid))) return true;
    // A running sandbox ends by itself when its lease is not renewed.
    if (!['created', 'exited', 'dead'].includes(State)) return false;
    const details = await ifFound(this.#docker.getContainer(Id).inspect());
    if (!details) return false;
    return Date.now() - Math.max(Date.parse(details.Created), Date.parse(details.State.FinishedAt)) > ABANDONED_MS;
  }

  async #remove(id: string, leaving: boolean): Promise<void> {
    const container = this.#docker.getContainer(id);
    const removed = (): Promise<{ Error?: { Message?: string } | null } | undefined> =>
      ifFound(container.wait({ condition: 'removed', abortSignal: AbortSignal.timeout(REMOVAL_TIMEOUT_MS) }));
    const isGone = (): Promise<boolean> =>
      removed().then(
        (result) => !result?.Error?.Message,
        () => false,
      );
    const force = async (): Promise<void> => {
      try {
        await ifFound(container.remove({ force: true, v: true, abortSignal: AbortSignal.timeout(REMOVAL_TIMEOUT_MS) }));
      } catch (error) {
        const underWay = statusOf(error) === 409;
        if (!(underWay && (await isGone()))) throw error;
      }
    };
    this.#leftOver.delete(id);
    if (leaving && (await isGone())) return;
    await pRetry(force, { retries: 3, minTimeout: 250 }).catch(() => this.#leftOver.add(id));
  }

  /** The engine lets go of a volume a moment after its container has gone. A sweep finds any that this leaves. */
  async #removeVolumes(id: string): Promise<void> {
    const names = this.#volumes.get(id) ?? [];
    this.#volumes.delete(id);
    for (const name of names) {
      const remove = (): Promise<unknown> =>
        ifFound(this.#docker.getVolume(name).remove({ abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }));
      await pRetry(remove, { retries: 3, minTimeout: 50 }).catch(() => {});
    }
  }

  #dial<T>(request: Omit<Parameters<Dockerode['modem']['dial']>[0], 'method'>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#docker.modem.dial({ ...request, method: 'POST' }, (error, result) => {
        if (error) reject(error);
        else resolve(result as T);
      });
    });
  }
}
