import type Dockerode from 'dockerode';
import { RUNTIME_VOLUME } from '../../sandbox-images/supervisor/protocol.ts';
import { streamed } from '../util/archive.ts';
import { hashBytes, hashJson } from '../util/hash.ts';
import type { Containers } from './containers.ts';
import { ifFound, sandboxFault } from './docker-errors.ts';
import { runScript, tailOf } from './run-script.ts';
import { unpackSupervisor } from './supervisor-files.ts';

const SOURCE = 'passk-source';

/** The volume that brings the supervisor and its Node into any image. */
export interface Runtime {
  volume: string;
  /** Fills the volume if it is empty. Any number of processes may do so at once. */
  fill(): Promise<void>;
}

export async function ensureRuntime(
  docker: Dockerode,
  containers: Containers,
  { image, supervisor }: { image: string; supervisor: Buffer },
): Promise<Runtime> {
  const volume = `passk-runtime-${hashJson([image, hashBytes(supervisor)]).slice(0, 16)}`;
  const files = unpackSupervisor(supervisor, SOURCE).map(streamed);
  const options: Dockerode.ContainerCreateOptions = {
    Image: image,
    Entrypoint: ['sh', `/${SOURCE}/install-runtime.sh`, `/${SOURCE}`, RUNTIME_VOLUME],
    User: '0:0',
    NetworkDisabled: true,
    HostConfig: { NetworkMode: 'none', Mounts: [{ Type: 'volume', Source: volume, Target: RUNTIME_VOLUME }] },
  };

  let filling: Promise<void> | undefined;
  function fill(): Promise<void> {
    filling ??= runScript(containers, { options, files }, ({ exitCode, log }) => {
      if (exitCode !== 0) throw sandboxFault(`The sandbox's runtime could not be set up:\n${tailOf(log)}`);
    }).finally(() => {
      filling = undefined;
    });
    return filling;
  }

  if (!(await ifFound(docker.getVolume(volume).inspect()))) await fill();
  return { volume, fill };
}
