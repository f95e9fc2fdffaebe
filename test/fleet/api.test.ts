import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { readResults } from '../../api/index.ts';
import { packagePath } from '../../core/package-path.ts';
import { keys } from '../../core/store/keys.ts';
import { suiteOf } from '../runs/support.ts';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore } from '../support/store.ts';

const PROGRAM = `
import { createRequire } from 'node:module';
import { compareRuns, type Report, readReport, readResults, readTrace, runSuite, type Tools, UsageError } from 'passk';

export const tools: Tools = {
  // @ts-expect-error: there is no such effect
  look: { description: 'Look', effect: 'peek', parameters: { type: 'object' }, run: () => 1 },
};
const [suite = '', bucket] = process.argv.slice(2);
const { Runtime } = createRequire(import.meta.url)('@temporalio/worker');
const runtime = Runtime.install({ shutdownSignals: [] });
const handlers: unknown[] = [];
process.on('newListener', (name) => /^(SIG|uncaught|unhandled)/.test(String(name)) && handlers.push(name));

const ended: number[] = [];
const inObject = {
  name: 'inline',
  tasks: [{ task_id: 'a', input: 'Hi', expect: { answer: { equals: 'Done' } }, solution: [{ answer: 'Done' }] }],
};
const [report, inline]: Report[] = await Promise.all([
  runSuite(suite, { models: ['scripted/solution', 'scripted/nothing'], trials: 1 }),
  runSuite(inObject, {
    models: ['scripted/solution'],
    trials: 2,
    env: { PASSK_S3_BUCKET: bucket },
    onProgress: ({ passed }) => ended.push(passed),
  }),
]);
// @ts-expect-error: a count is a number, so the report's types are real
report.trials.passed satisfies string;
const refusal = (error: unknown) => error instanceof UsageError && error.message;
console.log(JSON.stringify({
  trials: [report.trials, (await readReport(report.run_id)).trials],
  statuses: (await readResults('latest')).map(({ status }) => status),
  traced: (await readTrace('latest', 't0', { version: 'scripted/nothing' })).result.status,
  delta: (await compareRuns('latest:scripted/solution', 'latest:scripted/nothing')).completion_delta,
  inline: [inline.suite, inline.trials.passed, ended.at(-1)],
  refusals: [
    await runSuite(suite, { versions: ['other'] }).catch(refusal),
    await runSuite({ tasks: [{ ...inObject.tasks[0], imput: 'Hi' }] }).catch(refusal),
    await readReport(inline.run_id).catch(refusal),
  ],
  handlers,
  keptRuntime: Runtime.instance() === runtime,
}));
`;

test("a user's TypeScript project compiles against the package, and runs suites in its own process", async () => {
  const project = folderOf({
    'package.json': { type: 'module' },
    'tsconfig.json': { compilerOptions: { strict: true, module: 'nodenext', target: 'es2022' } },
    'main.ts': PROGRAM,
  });
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(packagePath('.'), join(project, 'node_modules/passk'));
  symlinkSync(packagePath('node_modules/@temporalio'), join(project, 'node_modules/@temporalio'));
  const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: project, env: createCli().env });
  await node(packagePath('node_modules/typescript/bin/tsc')).catch(({ stdout }) => expect.fail(stdout));

  const suite = suiteOf(1, { task: () => ({ solution: [{ answer: 'Done' }] }) });
  // Started as a script in a shell's here-document is, with flags that no thread of passk's may inherit.
  const inline = ['--input-type=module', '--eval', "import './main.js'"];
  const { stdout, stderr } = await node(...inline, 'main.js', suite, uniqueName('test'));
  const trials = { planned: 2, passed: 1, failed: 1, errored: 0, pending: 0 };
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toMatchObject({
    trials: [trials, trials],
    statuses: ['passed', 'failed'],
    traced: 'failed',
    delta: -1,
    inline: ['inline', 2, 2],
    refusals: [
      'The suite has no version "other". It has only.',
      expect.stringContaining('tasks[0].imput'),
      expect.stringContaining('No run is called'),
    ],
    handlers: [],
    keptRuntime: true,
  });
});

test('readResults rejects where the store fails half-way', async () => {
  const cli = createCli();
  const store = await openTestStore(cli);
  const run = await seedRun(store, { tasks: 12, shard_size: 1, traced: 0 });
  expect((await readResults(run.run_id, { env: cli.env })).length).toBeGreaterThanOrEqual(12);
  await store.objects.put(keys.summary(run.run_id, 10), Buffer.from('{"format":'));
  await expect(readResults(run.run_id, { env: cli.env })).rejects.toThrow('summaries/10.json');
});
