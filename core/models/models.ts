import { Fault, messageOf } from '../schemas/errors.ts';
import { findEndpoint } from './endpoint.ts';
import { ModelClient } from './model-client.ts';
import { RateLimiter } from './rate-limiter.ts';
import { createTransport } from './transport.ts';
import type { CallOptions, Environment, Models, RateShare, SharedRates } from './types.ts';

/** Without `sharedRates`, this process has the whole of each rate limit. */
export function createModels(env: Environment, sharedRates?: SharedRates): Models {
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

  async function takeShare(model: string, { rateLimit, pauseClock }: CallOptions): Promise<RateShare | undefined> {
    if (!rateLimit || !sharedRates) return undefined;
    const resumeClock = pauseClock?.(performance.now());
    return sharedRates.take(model, rateLimit).finally(resumeClock);
  }

  return {
    check: (model) => void findEndpoint(model, env),
    async call(call, options) {
      const pauseClock = (since: number): (() => void) => {
        call.onDelay?.();
        return options.pauseClock?.(since) ?? (() => {});
      };
      using share = await takeShare(call.model, options);
      return await clientOf(call.model).call(call, {
        ...options,
        rateLimit: share?.rateLimit ?? options.rateLimit,
        pauseClock,
      });
    },
    async callAside(call, options) {
      using share = await takeShare(call.model, options);
      return await clientOf(call.model).callAside(call, {
        ...options,
        rateLimit: share?.rateLimit ?? options.rateLimit,
      });
    },
    async close() {
      await Promise.all([transport.close(), sharedRates?.close()]);
    },
  };
}
