import { expect, test } from 'vitest';
import { waitForOutage } from '../../../api/run/health-check.ts';
import { withContext } from '../../../core/util/context.ts';

function watch(probe, signal = new AbortController().signal) {
  const notices = [];
  const context = { env: {}, onNotice: (message) => notices.push(message) };
  return { notices, outage: withContext(context, () => waitForOutage('The store', probe, { signal, checkMs: 1 })) };
}

test('a frozen service is named long before it is given up, and is probed only once', async () => {
  let probes = 0;
  const { notices, outage } = watch(() => new Promise(() => probes++));
  expect(await outage).toContain('The store has not answered');
  expect([notices, probes]).toEqual([[expect.stringContaining('The store does not answer')], 1]);
});

test('a service that comes back is not given up', async () => {
  const stopping = new AbortController();
  let probes = 0;
  const { notices, outage } = watch(async () => {
    if (++probes < 10) throw new Error('Refused');
    if (probes === 60) stopping.abort();
  }, stopping.signal);
  await expect(outage).rejects.toThrow('aborted');
  expect(notices).toEqual([expect.stringContaining('does not answer'), 'The store answers again.']);
});
