import { expect, test, vi } from 'vitest';
import { createModels } from '../../../core/models/models.ts';
import { startProvider } from '../../support/provider.ts';

test("a model call keeps to this process's share of a rate limit, and then gives the share back", async () => {
  const provider = await startProvider(() => ({ text: 'ok' }));
  const [read, release] = [vi.fn(() => 6_000), vi.fn()];
  const rateLimit = Object.defineProperty({}, 'requests_per_minute', { get: read });
  const take = vi.fn(async () => ({ rateLimit, [Symbol.dispose]: release }));
  const models = createModels(provider.env, { take, async close() {} });
  const whole = { requests_per_minute: 12_000 };
  const call = {
    model: 'local/m',
    request: { messages: [{ role: 'user', parts: [{ type: 'text', text: 'Hi' }] }], tools: [] },
  };

  await models.call(call, { signal: new AbortController().signal, retries: 0, rateLimit: whole });
  expect(take).toHaveBeenCalledWith('local/m', whole);
  expect(read).toHaveBeenCalled();
  expect(release).toHaveBeenCalledOnce();
  await Promise.all([models.close(), provider.close()]);
});
