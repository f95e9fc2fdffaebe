import { EventEmitter } from 'node:events';
import { PassThrough, Writable } from 'node:stream';
import { afterEach, expect, test, vi } from 'vitest';
import { ToolClient } from '../../../sandbox-images/supervisor/tool-client.ts';

// The tools' process takes every call and answers none, as one does that loops after an `await`.
vi.mock('node:child_process', () => ({
  spawn: () => {
    const stream = new Writable({ write: (_chunk, _encoding, done) => done() });
    return Object.assign(new EventEmitter(), { stderr: new PassThrough(), stdio: [null, null, null, stream] });
  },
}));

afterEach(() => void vi.useRealTimers());

test.each([
  ['callTool', 'call', 'A call of "search" broke'],
  ['loadTools', 'tools', "The suite's tools broke"],
])('silence after %s is refused as %s', async (method, kind, words) => {
  vi.useFakeTimers();
  const asked = new ToolClient().ask({ id: 1, method, params: { name: 'search' } }, Buffer.alloc(0)).catch((it) => it);
  await vi.advanceTimersByTimeAsync(40_000);
  expect(await asked).toMatchObject({ kind, message: expect.stringContaining(words) });
});
