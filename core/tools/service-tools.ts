import type { Sandbox } from '../sandbox/types.ts';
import type { JsonObject } from '../schemas/json.ts';
import type { ServiceClient } from './mcp/client.ts';
import type { OpenToolSource } from './source.ts';

/** The MCP tools of a task's services, and the state that the services print. */
export const openServiceTools: OpenToolSource = async ({ task, described }) => {
  if (!task.services) return undefined;
  const clients = new Map<string, ServiceClient>();
  const calls: Promise<unknown>[] = [];
  return {
    list: () => described.filter(({ service }) => service !== undefined),
    async start(sandbox) {
      const { ServiceClient } = await import('./mcp/client.ts');
      const servers = sandbox.services.filter(({ service }) => service.mcp);
      await Promise.all(
        servers.map(async (running) => clients.set(running.service.name, await ServiceClient.connect(running))),
      );
    },
    call(name, args) {
      // A service's name has no dot, though a tool's may.
      const dot = name.indexOf('.');
      const client = clients.get(name.slice(0, dot));
      if (!client) throw new Error(`No service has the tool ${name}`);
      const answering = client.call(name.slice(dot + 1), args);
      calls.push(answering);
      return answering;
    },
    state: statesOfServices,
    settle: async () => void (await Promise.allSettled(calls)),
  };
};

/** By the service's name. A service with no `state` command is left out. */
export async function statesOfServices({ services }: Sandbox): Promise<JsonObject> {
  const states = await Promise.all(services.map(async (running) => [running.service.name, await running.state()]));
  return Object.fromEntries(states.filter(([, state]) => state !== undefined));
}
