import { execFile } from 'node:child_process';
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { test } from 'vitest';
import { TEST_FILE } from '../../../sandbox-images/supervisor/guard/file-kinds.ts';
import { folderOf } from '../../support/cli.ts';

const cwd = realpathSync(
  folderOf({ 'lib.js': 'exports.never = () => new Promise(() => {}); exports.five = async () => 5' }),
);
const [guard, PASSK_GUARD] = ['guard.cjs', 'guard.json'].map((name) => join(cwd, name));
const entryPoints = [join(import.meta.dirname, '../../../sandbox-images/supervisor/guard/node-guard.ts')];
buildSync({ entryPoints, outfile: guard, bundle: true, platform: 'node', target: 'node8' });
writeFileSync(PASSK_GUARD, JSON.stringify({ workspace: cwd, tests: [], testPattern: TEST_FILE.source, since: 0 }));

const CJS = "const { never, five } = require('./lib.js'), assert = require('assert');\n";
const ESM = "import { never } from './lib.js'; import assert from 'assert';\n";

test.concurrent.for([
  [
    'awaits.test.js',
    1,
    `${CJS}async function main() { await five(); assert.equal(await never(), 5) } main().catch(() => process.exit(1))`,
  ],
  ['then.test.js', 1, `${CJS}never().then((sum) => assert.equal(sum, 5))`],
  ['second.test.mjs', 1, `${ESM}[async () => {}, async () => assert(await never())].forEach((run) => run())`],
  [
    'abandons.test.js',
    0,
    `${CJS}let called; never().then(() => { called = true }); const idle = new Promise(() => {});
    async function block() { await idle }
    (async () => { block(); assert.equal(await Promise.race([five(), never()]), 5); block(); assert(!called) })()`,
  ],
  ['program.js', 0, `${CJS}(async () => { await never() })()`],
])('%s exits with status %i', async ([name, status, text], { expect }) => {
  writeFileSync(join(cwd, name), text);
  const ended = await new Promise((resolve) =>
    execFile(process.execPath, ['-r', guard, name], { cwd, env: { PASSK_GUARD } }, (error, _stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stderr }),
    ),
  );
  expect(ended).toEqual({ status, stderr: status ? expect.stringContaining('line 2 never settled') : '' });
});
