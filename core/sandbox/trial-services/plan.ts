import type Dockerode from 'dockerode';
import { AGENT_FOLDER } from '../../../sandbox-images/supervisor/protocol.ts';
import type { CommandLine, ServiceLayout, ServiceStart } from '../../../sandbox-images/supervisor/service/protocol.ts';
import { DEFAULT_READY_SECONDS, DEFAULT_SERVICE_MEMORY_MB, mcpPortOf, type Service } from '../../schemas/services.ts';
import { entrypointOf, planSandbox, type SandboxPlan } from '../plan.ts';

type ImageConfig = Dockerode.ImageInspectInfo['Config'] & { Healthcheck?: { Test?: string[] } };

/** How a service runs, from its settings and its image. */
export interface ServicePlan {
  container: SandboxPlan;
  layout: ServiceLayout;
  start: ServiceStart;
}

export function planService(service: Service, config: ImageConfig, hostNames: string[]): ServicePlan {
  const { image, dockerfile, disk_mb, memory_mb = DEFAULT_SERVICE_MEMORY_MB } = service;
  const container = planSandbox({ image, dockerfile, memory_mb, disk_mb }, config);
  const ownsWorkdir = service.files !== undefined || service.install !== undefined;
  return {
    container,
    layout: {
      workdir: ownsWorkdir ? AGENT_FOLDER : container.ownImage ? config.WorkingDir || '/' : container.workdir,
      ownsWorkdir,
      user: container.user,
      env: { ...container.env, ...service.env },
      hostNames,
      memoryBytes: container.memoryBytes,
      diskBytes: container.diskBytes,
      volumes: container.volumes,
    },
    start: {
      ...commandOf(service, container.ownImage ? config : {}),
      ready: service.ready ?? healthCheckOf(config),
      port: mcpPortOf(service),
      listens: runsServerOfImage(service, config),
      readySeconds: service.ready_seconds ?? DEFAULT_READY_SECONDS,
    },
  };
}

/** A list replaces the image's CMD, as in Docker. A text is a whole shell command, so it replaces the ENTRYPOINT too. */
function commandOf(
  { entrypoint, command }: Service,
  config: Partial<ImageConfig>,
): Pick<ServiceStart, 'entrypoint' | 'command'> {
  const imageEntrypoint = typeof command === 'string' ? [] : entrypointOf(config);
  return { entrypoint: entrypoint ?? imageEntrypoint, command: command ?? (entrypoint ? [] : (config.Cmd ?? [])) };
}

/** Whether the image exposes a TCP port, and the service runs the image's own program, perhaps with other options. */
function runsServerOfImage({ entrypoint, command }: Service, { ExposedPorts, Cmd }: ImageConfig): boolean {
  const isOwnProgram = !entrypoint && (!command || (Array.isArray(command) && command[0] === Cmd?.[0]));
  return isOwnProgram && Object.keys(ExposedPorts ?? {}).some((port) => !port.endsWith('/udp'));
}

function healthCheckOf({ Healthcheck }: ImageConfig): CommandLine | undefined {
  const [kind, ...words] = Healthcheck?.Test ?? [];
  if (kind === 'CMD-SHELL') return words[0];
  return kind === 'CMD' ? words : undefined;
}
