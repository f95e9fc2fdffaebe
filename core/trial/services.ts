import { maskFor, restoreService } from '../local/credentials.ts';
import type { PreparedService } from '../sandbox/trial-services/types.ts';
import type { ImageSpec, Sandbox } from '../sandbox/types.ts';
import { Fault } from '../schemas/errors.ts';
import type { Run } from '../schemas/run.ts';
import type { Service } from '../schemas/services.ts';
import type { Task } from '../schemas/task.ts';
import { type ToolCallEvent, type Trace, toolCallsIn } from '../schemas/trace.ts';
import { statesOfServices } from '../tools/service-tools.ts';
import { imageKey } from './needs.ts';

/** What resolvers and HTTP clients say with no network. The last is an API client that has no key, and so never tries. */
const OFFLINE =
  /failure in name resolution|network is unreachable|\bEAI_AGAIN\b|\bENETUNREACH\b|could not resolve (host|authentication method)|\bUnknownHostException\b|\blookup \S+ on \S+:53\b/gi;
/** With these an agent's own command goes to the outside, though it names no address. */
const FETCHES = /\b(install|update|clone|npx|uvx)\b/;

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
    const mask = maskFor([JSON.stringify({ ...service, install: undefined, files: undefined })]);
    if (image) return { service, image, restored: restoreService(service), mask };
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

/** By service: how often its log shows a call to the outside before the agent begins. */
export async function countOfflineAtStart({ services }: Sandbox): Promise<Record<string, number>> {
  const counts = services.map(async (each) => [each.service.name, countOffline(await each.logSoFar())]);
  return Object.fromEntries(await Promise.all(counts));
}

/**
 * Whether a service tried to reach the outside for the agent, as its log or its replies show. What it logged as it
 * started counts only if one of its MCP tools failed, since many servers look for updates then and work well without.
 */
export function wasServiceOffline(
  { events, service_logs = {} }: Pick<Trace, 'events' | 'service_logs'>,
  atStart: Record<string, number>,
): boolean {
  return Object.entries(service_logs).some(([name, { log }]) => {
    const calls = toolCallsIn(events);
    const failed = calls.filter(({ tool, outcome }) => outcome === 'tool_error' && tool.startsWith(`${name}.`));
    const replies = [...failed, ...calls.filter((call) => asksOnly(name, call))].map(({ result }) => result ?? '');
    return countOffline(log) > (failed.length > 0 ? 0 : (atStart[name] ?? 0)) || replies.some(countOffline);
  });
}

/** Whether a call, such as a shell command, goes to the service's address and to no other. */
function asksOnly(name: string, call: ToolCallEvent): boolean {
  const text = JSON.stringify(call.arguments);
  const hosts = [...text.matchAll(/:\/\/([\w.-]+)/g)].map(([, host]) => host);
  return hosts.length > 0 && hosts.every((host) => host === name) && !FETCHES.test(text);
}

function countOffline(text: string): number {
  // Loggers wrap long lines.
  return text.replace(/\s+/g, ' ').match(OFFLINE)?.length ?? 0;
}
