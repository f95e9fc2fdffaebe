import { sandboxFault } from './docker-errors.ts';
import { PRIVATE_ENGINE_LABEL } from './docker-host.ts';

/** The parts of `docker info` that tell one kind of engine from another. */
export interface EngineInfo {
  ServerVersion: string;
  Architecture: string;
  DockerRootDir?: string;
  Labels?: string[] | null;
  /** Only Podman has it. */
  BuildahVersion?: string;
}

/** Docker gives its own architecture by the kernel's name for it, and an image's by Go's. */
const GO_ARCHITECTURES: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64', armv7l: 'arm', i686: '386' };

export const isPodman = (info: EngineInfo): boolean => info.BuildahVersion !== undefined;

/** The private engine has no bridge: a build or a service that needs a network must use the machine's own. */
export const isPrivate = (info: EngineInfo): boolean => info.Labels?.includes(PRIVATE_ENGINE_LABEL) ?? false;

/** Names the cause where a sandbox failed to start for a known reason in the engine. Other errors stay as they are. */
export function explainFailedStart(error: unknown, info: EngineInfo): unknown {
  const isSnap = info.DockerRootDir?.startsWith('/var/snap/');
  if (!isSnap || !(error instanceof Error) || !/operation not permitted/i.test(error.message)) return error;
  const message =
    'Docker from a snap cannot start containers with no-new-privileges, which keeps an agent from becoming root. ' +
    'Remove the snap and install Docker from a package: https://docs.docker.com/engine/install/';
  return sandboxFault(message, 'stop_run', error);
}

/** A sandbox's supervisor runs on the Node of this image, so it must be native to the engine. */
export function requireNativeRuntime(image: { Architecture: string }, info: EngineInfo): void {
  const native = GO_ARCHITECTURES[info.Architecture] ?? info.Architecture;
  if (image.Architecture === native) return;
  const message =
    `The run's images were built on an ${image.Architecture} engine, and this engine is ${native}. ` +
    `Push the suite or start the run with DOCKER_HOST set to an ${native} engine, or use ${image.Architecture} workers.`;
  throw sandboxFault(message, 'give_up');
}
