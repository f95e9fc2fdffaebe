import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { sh, useEngine } from './support.ts';

const rig = useEngine();

function bundle(contents) {
  const stdin = { contents, resolveDir: import.meta.dirname };
  return Buffer.from(
    buildSync({ stdin, bundle: true, format: 'cjs', platform: 'node', write: false }).outputFiles[0].contents,
  );
}

const TOOLS = bundle(`
  import { writeSync } from 'node:fs';
  import { z } from 'zod';
  const tool = (run, parameters = { type: 'object' }) => ({ description: 'd', effect: 'write', parameters, run });
  export default {
    add: tool(async (args, { state }) => { state.items.push(args); }, z.object({ n: z.number().refine((n) => n > 0, 'too small').default(7) })),
    noisy: tool(() => { console.log('noise'); writeSync(1, 'noise'); throw new Error('no such order'); }),
    exit: tool(() => process.exit(4)),
    hog: tool(() => { for (const kept = []; ; ) kept.push(Buffer.alloc(2 ** 24, 1)); }),
  };`);

test('tools are described, with zod turned into JSON Schema', async () => {
  const [add] = await rig.engine.describeTools(TOOLS);
  expect(add).toEqual({
    name: 'add',
    description: 'd',
    effect: 'write',
    parameters: { type: 'object', properties: { n: { type: 'number', default: 7 } } },
  });
});

test('each malformed tool is named with its fix', async () => {
  const malformed = bundle(`
    const good = { description: 'd', effect: 'read', parameters: { type: 'object' }, run() {} };
    export default { 'a.b': good, a_b: good, Bash: good, plain: { ...good, effect: undefined, cost: 1 } };`);
  const error = await rig.engine.describeTools(malformed).catch((reason) => reason);
  expect(error.name).toBe('UsageError');
  expect(error.message.split('\n')).toEqual([
    'tools.ts: "a_b" and "a.b" both reach the model as a_b. Rename one.',
    'tools.ts: "Bash" takes the name of the built-in tool Bash. Rename it.',
    'tools.ts: "plain" needs an `effect`: "read", "write" or "irreversible".',
    expect.stringContaining('"plain" has the unknown key cost'),
  ]);
  await expect(rig.engine.describeTools(bundle('export const tools = {}'))).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringContaining('export default'),
  });
});

test("tools keep their state out of the agent's reach, and survive it", async () => {
  await using sandbox = await rig.start();
  await sandbox.loadTools(TOOLS, { items: 'blob' }, async () => Buffer.from('["fixture-7f3a"]'));
  expect(await sandbox.callTool('add', {})).toEqual({ outcome: 'ok', value: null });
  expect(await sandbox.callTool('add', { n: -1 })).toEqual({ outcome: 'invalid_arguments', message: 'n: too small' });
  expect(await sandbox.callTool('noisy', {})).toEqual({ outcome: 'tool_error', message: 'no such order' });
  const search = await sh(
    sandbox,
    `grep -rls 'fixture-7f3[a]' /passk /tmp /workspace /proc/[0-9]*/{cmdline,environ}; kill -9 -1`,
  );
  expect(search.stdout).toBe('');
  await sandbox.killAgent();
  expect(await sandbox.toolState({ items: ['fixture-7f3a'] })).toEqual({ items: ['fixture-7f3a', { n: 7 }] });
});

test.each([
  ['exit', 'crashed', 'exit code 4'],
  ['hog', 'out_of_memory', "The suite's tools used up"],
])('a call that breaks the tools (%s) fails the trial as %s', async (name, reason, words) => {
  await using sandbox = await rig.start({ memory_mb: 128 });
  await sandbox.loadTools(TOOLS, {});
  await sh(sandbox, 'true');
  const stop = { reason, message: expect.stringContaining(words) };
  await expect(sandbox.callTool(name, {})).rejects.toMatchObject(stop);
});
