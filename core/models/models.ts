import { Fault, messageOf } from '../schemas/errors.ts';
import { findEndpoint } from './endpoint.ts';
import { ModelClient } from './model-client.ts';
import { RateLimiter } from './rate-limiter.ts';
import { createTransport } from './transport.ts';
import type { Environment, Models } from './types.ts';

export function createModels(env: Environment): Models {
  const transport = createTransport(env);
  const clients = new Map<string, ModelClient>();

  function clientOf(model: string): ModelClient {
    try {
      const client =
        clients.get(model) ??
        new ModelClient({ model, endpoint: findEndpoint(model, env), transport, limiter: new RateLimiter() });
      clients.set(model, client);
      return client;
    } catch (error) {
      // A worker of a fleet can lack a variable that the command which started the run had.
      throw new Fault(messageOf(error), { source: 'provider', remedy: 'stop_run' });
    }
  }

  return {
    check: (model) => void findEndpoint(model, env),
    async call(call, options) {
      const pauseClock = (since: number): (() => void) => {
        call.onDelay?.();
        return options.pauseClock?.(since) ?? (() => {});
      };
      return clientOf(call.model).call(call, { ...options, pauseClock });
    },
    callAside: async (call, options) => clientOf(call.model).callAside(call, options),
    close: () => transport.close(),
  };
}
