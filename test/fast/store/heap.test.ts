import v8 from 'node:v8';
import { expect, onTestFinished, test, vi } from 'vitest';

test("V8's flags change in passk's own process, and never in that of a program that calls the API", async () => {
  vi.resetModules();
  const { withContext } = await import('../../../core/util/context.ts');
  const { keepHeapSmall } = await import('../../../core/util/heap.ts');
  const setFlags = vi.spyOn(v8, 'setFlagsFromString').mockImplementation(() => {});
  onTestFinished(() => setFlags.mockRestore());
  withContext({ env: {} }, keepHeapSmall);
  expect(setFlags).not.toHaveBeenCalled();
  keepHeapSmall();
  expect(setFlags).toHaveBeenCalledOnce();
});
