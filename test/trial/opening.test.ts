import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DONE, harnessOf } from '../runs/support.ts';

const SLOW_TO_LOAD = `const until = Date.now() + 4000;
while (Date.now() < until) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
export default {
  loaded_at: { description: 'When', effect: 'read', parameters: { type: 'object' }, run: () => until },
};`;

test("the first model call does not wait for the sandbox, and waiting for it is none of the agent's time", async () => {
  let askedAt;
  function script({ turn }) {
    askedAt ??= Date.now();
    return turn === 0 ? { calls: [{ name: 'loaded_at', arguments: {} }] } : DONE;
  }
  await using harness = await harnessOf(1, script, { task: () => ({ constraints: { max_seconds: 3 } }) });
  writeFileSync(join(harness.suite, 'tools.ts'), SLOW_TO_LOAD);

  expect((await harness.cli.json(harness.run())).trials.passed).toBe(1);
  expect(askedAt).toBeLessThan(Number(harness.provider.requests[1].results[0]));
});

test('a sandbox that cannot be opened errors its trial, at the cost of one model call at most', async () => {
  const tooLarge = { sandbox: { disk_mb: 1 }, verification: { type: 'command', command: 'true', files: 'large' } };
  const tasks = [
    { sandbox: { setup: 'exit 4' } },
    // Its one reply is over the limit too, which must not turn the fault into a score.
    { ...tooLarge, constraints: { max_tokens: 1 } },
    tooLarge,
  ];
  const script = () => ({ calls: [{ name: 'Bash', arguments: { command: 'true' } }] });
  await using harness = await harnessOf(tasks.length, script, { task: (n) => tasks[n] });
  mkdirSync(join(harness.suite, 'large'));
  writeFileSync(join(harness.suite, 'large/zeros'), randomBytes(2 * 2 ** 20));

  for (const command of [harness.run(), ['retry', harness.id]]) {
    const { stdout } = await harness.cli.run([...command, '--json']);
    expect(JSON.parse(stdout).trials).toMatchObject({ errored: 3, failed: 0 });
    expect(harness.prompts().sort()).toEqual(['t1', 't2']);
  }
});
