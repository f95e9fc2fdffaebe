import { execFile, execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { GUARD_DOUBT } from '../../../core/graders/verifier-output.ts';
import { TEST_FILE } from '../../../sandbox-images/supervisor/guard/file-kinds.ts';
import { folderOf } from '../../support/cli.ts';

const cwd = realpathSync(
  folderOf({
    'lib.js':
      'exports.never = () => new Promise(() => {}); exports.five = async () => 5; exports.drop = () => {}; exports.give = (done) => setImmediate(done, 5)',
  }),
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
  expect(await run(name)).toEqual({ status, stderr: status ? expect.stringContaining('line 2 never settled') : '' });
});

function run(...args) {
  return new Promise((resolve) =>
    execFile(process.execPath, ['-r', guard, ...args], { cwd, env: { PASSK_GUARD } }, (error, _stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stderr }),
    ),
  );
}

const CALLBACKS = "const { drop, give } = require('./lib.js'), assert = require('assert');\n";
const ENDINGS = {
  fails: { status: 1, stderr: expect.stringMatching(/passk: no assertion ran: the callback at line 2 .*never called/) },
  'is doubted': { status: 0, stderr: expect.stringMatching(GUARD_DOUBT) },
  passes: { status: 0, stderr: '' },
};

test.concurrent.for(
  [
    ['fails', 'drop((sum) => assert.equal(sum, 5))'],
    ['fails', 'drop(function (error, sum) { if (sum !== 5) { console.log("é("); process.exit(1) } })'],
    ['fails', 'function done(sum) { assert(sum) } drop(1, done); setTimeout(() => process.exit(0), 1)'],
    ['fails', 'give(() => drop((sum) => assert.equal(sum, 5)))'],
    ['is doubted', 'assert(drop); drop((sum) => assert.equal(sum, 5))'],
    ['is doubted', 'let passed = 0; give((a) => { assert(a); drop((b) => { assert(b); passed++ }) })'],
    ['passes', 'give((sum) => assert.equal(sum, 5)); const unused = (a) => assert(a); drop({ stub(a) { assert(a) } })'],
    [
      'passes',
      'drop(() => assert.fail("no")); drop(() => assert.ok(false)); drop(() => { throw new Error("check(") })',
    ],
    ['passes', 'give((sum) => assert(sum), (error) => assert.ifError(error)); [].forEach((item) => assert(item))'],
    ['passes', 'let calls = 0; drop((sum) => { calls++; assert(sum) }); assert.equal(calls, 0)'],
    ['passes', 'clearTimeout(setTimeout(() => assert(give), 99)); process.stdin.on("error", (e) => assert(e.code))'],
    ['passes', 'let calls = 0; drop((sum) => { calls++; assert(sum) }); assert.equal(0, calls)'],
    ['passes', 'const seen = []; drop((sum) => { seen.push(sum); assert(sum) }); assert.deepEqual(\n  seen,\n  [],\n)'],
    ['passes', 'const check = (name, holds) => assert(holds, name); drop(() => check("is removed", false))'],
    ['passes', 'const checksum = (text) => text.length; drop((key) => checksum(key)); assert(drop)'],
    ['fails', 'drop((error) => assert.strictEqual(null, error))'],
    ['passes', 'if (process.argv[2]) drop((sum) => assert(sum))'],
  ].map((row, at) => [...row, at]),
)('a test with callbacks %s: %s', async ([ending, text, at], { expect }) => {
  writeFileSync(join(cwd, `${at}.test.js`), CALLBACKS + text);
  expect(await run(`${at}.test.js`)).toEqual(ENDINGS[ending]);
});

test('a callback is watched in a module and in a command line too', async () => {
  const text = 'drop((sum) => assert.equal(sum, 5))';
  writeFileSync(join(cwd, 'module.test.mjs'), ESM.replace('never', 'drop') + text);
  expect(await Promise.all([run('module.test.mjs'), run('-e', CALLBACKS + text)])).toEqual([
    ENDINGS.fails,
    ENDINGS.fails,
  ]);
});

test("a verifier's own coverage, as c8 takes it, is left whole", () => {
  const NODE_V8_COVERAGE = folderOf();
  writeFileSync(join(cwd, 'covered.test.js'), `${CALLBACKS}drop(); drop(); give((sum) => assert.equal(sum, 5))`);
  execFileSync(process.execPath, ['-r', guard, 'covered.test.js'], { cwd, env: { PASSK_GUARD, NODE_V8_COVERAGE } });
  const { result } = JSON.parse(readFileSync(join(NODE_V8_COVERAGE, readdirSync(NODE_V8_COVERAGE)[0]), 'utf8'));
  const functions = result.find(({ url }) => url.endsWith('/lib.js'))?.functions;
  expect(functions?.find(({ functionName }) => functionName === 'exports.drop')?.ranges[0].count).toBe(2);
});
