import type { ContainerSpec, RunningContainer, SandboxBackend } from './backend.ts';
import { asServiceOptions, containerOptions, type Placement } from './container-options.ts';
import type { Containers } from './containers.ts';
import { demultiplexer } from './demultiplex.ts';
import { nativeSeccompProfile, type SeccompSupport } from './seccomp.ts';

/** Runs sandboxes on an engine with Docker's API, which Podman has too. */
export class DockerBackend implements SandboxBackend {
  readonly #containers: Containers;
  readonly #traits: Pick<Placement, 'engineCpus' | 'nativeSeccomp'>;

  constructor(containers: Containers, info: SeccompSupport & { NCPU: number }) {
    this.#containers = containers;
    this.#traits = { engineCpus: info.NCPU, nativeSeccomp: nativeSeccompProfile(info) };
  }

  async start({ plan, beside, ...placement }: ContainerSpec): Promise<RunningContainer> {
    const containers = this.#containers;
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
      causeOfDeath: async () => ((await containers.diedOfMemory(container.id)) ? 'out_of_memory' : 'unknown'),
      remove: () => containers.remove(container.id, true),
    };
  }
}
