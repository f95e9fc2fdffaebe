import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { folderOf } from '../support/cli.ts';
import { runWithoutSandbox } from './no-sandbox.ts';

vi.mock('../../core/package-path.ts', { spy: true });

/** Filling a real history takes tens of thousands of trials, as in the scale benchmark. */
async function lowerHistoryLimit(events) {
  const actual = (await vi.importActual('../../core/package-path.ts')).packagePath;
  const code = readFileSync(actual('dist/workflows.js'), 'utf8').replace(
    /FULL_HISTORY = \w+/,
    `FULL_HISTORY = ${events}`,
  );
  const patched = join(folderOf({ 'workflows.js': code }), 'workflows.js');
  vi.mocked(packagePath).mockImplementation((path) => (path === 'dist/workflows.js' ? patched : actual(path)));
}

test('a run whose history fills up continues as new, and starts each trial once', async () => {
  await lowerHistoryLimit(30);
  let started = 0;
  const size = { tasks: 10, repeats: 3, concurrency: 3, flags: ['--shard-size', 2] };
  // The default image is sent to this bucket once for all tests.
  const env = { PASSK_S3_BUCKET: 'test-fleet' };
  const { report, measureHistories } = await runWithoutSandbox({ ...size, env, onStart: () => started++ });
  expect([report.trials.passed, started]).toEqual([30, 30]);
  expect((await measureHistories()).ofRun).toBeGreaterThan(1);
});
