import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { suiteOf } from '../runs/support.ts';
import { createCli, folderOf } from '../support/cli.ts';

const PROGRAM = `
import { type Report, readReport, readResults, runSuite, type Tools, UsageError } from 'passk';

export const tools: Tools = {
  // @ts-expect-error: there is no such effect
  look: { description: 'Look', effect: 'peek', parameters: { type: 'object' }, run: () => 1 },
};
const [suite = ''] = process.argv.slice(2);
const report: Report = await runSuite(suite, { models: ['scripted/solution', 'scripted/nothing'], trials: 1 });
// @ts-expect-error: a count is a number, so the report's types are real
report.trials.passed satisfies string;
const [again, results, refusal] = await Promise.all([
  readReport(report.run_id),
  readResults('latest'),
  runSuite(suite, { versions: ['other'] }).catch((error: unknown) => error instanceof UsageError && error.message),
]);
console.log(JSON.stringify({ trials: [report.trials, again.trials], statuses: results.map((r) => r.status), refusal }));
`;

test("a user's TypeScript project compiles against the package, and runs a suite through it", async () => {
  const project = folderOf({
    'package.json': { type: 'module' },
    'tsconfig.json': { compilerOptions: { strict: true, module: 'nodenext', target: 'es2022' } },
    'main.ts': PROGRAM,
  });
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(packagePath('.'), join(project, 'node_modules/passk'));
  const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: project, env: createCli().env });
  await node(packagePath('node_modules/typescript/bin/tsc')).catch(({ stdout }) => expect.fail(stdout));

  const { stdout } = await node('main.js', suiteOf(1, { task: () => ({ solution: [{ answer: 'Done' }] }) }));
  const trials = { planned: 2, passed: 1, failed: 1, errored: 0, pending: 0 };
  expect(JSON.parse(stdout)).toEqual({
    trials: [trials, trials],
    statuses: ['passed', 'failed'],
    refusal: 'The suite has no version "other". It has only.',
  });
});
