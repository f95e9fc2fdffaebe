import { maskRestored, restoreEnv } from '../local/credentials.ts';
import type { PreparedService } from '../sandbox/trial-services/types.ts';
import type { ImageSpec, Sandbox } from '../sandbox/types.ts';
import { Fault } from '../schemas/errors.ts';
import type { Run } from '../schemas/run.ts';
import type { Service } from '../schemas/services.ts';
import type { Task } from '../schemas/task.ts';
import { type Trace, toolCallsIn } from '../schemas/trace.ts';
import { statesOfServices } from '../tools/service-tools.ts';
import { imageKey } from './needs.ts';

/** What resolvers and HTTP clients say with no network. The last is an API client that has no key, and so never tries. */
const OFFLINE =
  /failure in name resolution|network is unreachable|\bEAI_AGAIN\b|\bENETUNREACH\b|could not resolve (host|authentication method)/i;

/** A service's files go into its image, even with nothing to install, so no trial has to copy them. */
export function imageSpecOfService({ image, dockerfile, platform, files, install }: Service): ImageSpec {
  return {
    image,
    dockerfile,
    platform,
    forService: true,
    install: files || install ? { command: install ?? ':', files } : undefined,
  };
}

export function preparedServices({ services = [] }: Pick<Task, 'services'>, images: Run['images']): PreparedService[] {
  return services.map((service) => {
    const image = images[imageKey(imageSpecOfService(service))];
    const mask = (log: string): string => maskRestored(log, Object.values(service.env ?? {}));
    if (image) return { service, image, env: restoreEnv(service.env), mask };
    throw new Fault(`The run has no image for the service ${service.name}`, { source: 'sandbox', remedy: 'give_up' });
  });
}

/** The last step before the agent begins. Gives the services' state, where a check will ask what has changed. */
export async function watchServices({ expect }: Task, sandbox: Sandbox): Promise<Trace['initial_service_state']> {
  const state = expect.no_other_changes ? await statesOfServices(sandbox) : undefined;
  await Promise.all(sandbox.services.map((running) => running.watchMcpPort()));
  return state;
}

/** Whether anyone but passk has connected to a service's MCP port since the agent began. */
export async function wasMcpBypassed({ services }: Sandbox): Promise<boolean> {
  const counts = await Promise.all(services.map((running) => running.strayConnections()));
  return counts.some((count) => count > 0);
}

export async function logsOfServices({ services }: Sandbox): Promise<Trace['service_logs']> {
  return Object.fromEntries(await Promise.all(services.map(async (each) => [each.service.name, await each.log()])));
}

/**
 * Whether a service's MCP tool failed, and its error or the service's log shows a call to the outside. The log alone
 * is no evidence, since many servers look for updates and work well without.
 */
export function wasServiceOffline({ events, service_logs = {} }: Pick<Trace, 'events' | 'service_logs'>): boolean {
  const failed = toolCallsIn(events).filter(({ outcome }) => outcome === 'tool_error');
  return Object.entries(service_logs).some(([name, { log }]) => {
    const errors = failed.filter(({ tool }) => tool.startsWith(`${name}.`)).map(({ result }) => result ?? '');
    // Loggers wrap long lines.
    return errors.length > 0 && [...errors, log].some((text) => OFFLINE.test(text.replace(/\s+/g, ' ')));
  });
}
