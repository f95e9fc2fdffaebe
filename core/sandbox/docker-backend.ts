import type Dockerode from 'dockerode';
import type { ContainerSpec, RunningContainer, SandboxBackend } from './backend.ts';
import { asServiceOptions, containerOptions, type Placement } from './container-options.ts';
import type { Containers } from './containers.ts';
import { demultiplexer } from './demultiplex.ts';
import { type EngineInfo, isPodman } from './engine-info.ts';
import { hadOomEvent, wasOomKilled } from './out-of-memory.ts';
import { nativeSeccompProfile, type SeccompSupport } from './seccomp.ts';

/** Runs sandboxes on an engine with Docker's API, which Podman has too. */
export class DockerBackend implements SandboxBackend {
  readonly #docker: Dockerode;
  readonly #containers: Containers;
  readonly #traits: Pick<Placement, 'engineCpus' | 'nativeSeccomp' | 'autoRemove'>;

  constructor(docker: Dockerode, containers: Containers, info: SeccompSupport & EngineInfo & { NCPU: number }) {
    this.#docker = docker;
    this.#containers = containers;
    // Podman has no `oom` event, so its containers must outlast their exit to say why they died.
    this.#traits = { engineCpus: info.NCPU, nativeSeccomp: nativeSeccompProfile(info), autoRemove: !isPodman(info) };
  }

  async start({ plan, beside, ...placement }: ContainerSpec): Promise<RunningContainer> {
    const containers = this.#containers;
    const { autoRemove } = this.#traits;
    const options = containerOptions(plan, { ...placement, ...this.#traits });
    const { container, stream } = await containers.launch(beside ? asServiceOptions(options, beside) : options);
    return {
      id: container.id,
      stream,
      splitOutput: demultiplexer,
      async bytesWritten(abortSignal) {
        const details = await container.inspect({ size: true, abortSignal } as object);
        return (details as { SizeRw?: number }).SizeRw ?? 0;
      },
      causeOfDeath: async () => {
        const diedOfMemory = await (autoRemove ? hadOomEvent(this.#docker, container.id) : wasOomKilled(container));
        return diedOfMemory ? 'out_of_memory' : 'unknown';
      },
      remove: () => containers.remove(container.id, autoRemove),
    };
  }
}
