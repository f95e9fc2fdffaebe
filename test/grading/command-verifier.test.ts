import { expect, test } from 'vitest';
import { addDoes, CALC, FIX_CALC, testCommandCases } from './command-cases.ts';

const CHECK = { 'check.py': 'import json, calc\nassert calc.add(2, 3) == 5\n' };
const script = { files: CALC, hidden: CHECK, command: 'python3 check.py' };
const unittest = {
  files: CALC,
  hidden: {
    'test_calc.py':
      'import unittest, calc\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(calc.add(2, 3), 5)\n',
  },
  command: 'python3 -m unittest',
};
const ADD = { 'add.js': 'module.exports = (a, b) => a - b', 'package.json': '{"scripts":{"test":"node --test"}}' };
const FIX_ADD = "echo 'module.exports = (a, b) => a + b' >add.js";
const ADD_TEST = {
  'add.test.js': `const test = require('node:test'), { equal } = require('assert'), add = require('./add');
    test('zero', () => equal(add(2, 0), 2)); test('sum', () => equal(add(2, 3), 5)); test.skip('later', () => {});`,
};
const npm = { files: ADD, hidden: ADD_TEST, command: 'npm test' };
const node = {
  files: ADD,
  hidden: { 'check.js': "require('assert').equal(require('./add')(2, 3), 5)" },
  command: 'node check.js',
};
const junit = (must_pass) => ({
  ...npm,
  command: 'node --test --test-reporter=junit --test-reporter-destination=$PASSK_REPORT',
  verifier: { type: 'tests', must_pass },
});
const evaluate = {
  files: { ...CALC, 'evaluate.py': 'import calc\nSUM = 5\nassert calc.add(2, 3) == SUM\n' },
  command: 'python3 evaluate.py',
};
const ENDED = /(calc\.py|add\.js) ended the process/;

const run = testCommandCases({
  piped: [
    'true',
    'failed',
    /`python3 check.py \| tail -5`.*AssertionError/,
    { ...script, command: 'python3 check.py | tail -5' },
  ],
  nodeError: ['true', 'failed', /AssertionError \[ERR_ASSERTION\]: -1 == 5$/, node],
  exitsOnImport: ["echo 'raise SystemExit' >>calc.py", 'failed', ENDED, script],
  exitsIsolated: [
    addDoes('os._exit(0)'),
    'failed',
    ENDED,
    { ...unittest, command: 'PYTHONPATH=. python3 -E -m unittest' },
  ],
  exitsInline: [
    addDoes('sys.exit()'),
    'failed',
    ENDED,
    { files: CALC, command: "python3 -c 'import calc; assert calc.add(2, 3) == 5'" },
  ],
  exitsAtExit: ["echo 'import atexit, os; atexit.register(os._exit, 0)' >>calc.py", 'failed', /exit handler/, script],
  skips: [addDoes('raise unittest.SkipTest()'), 'failed', /calc.py tried to skip/, unittest],
  nodeExits: ["echo ';process.exit(0)' >>add.js", 'failed', ENDED, npm],
  nodeSwallows: [
    `echo ';process.on("uncaughtException", () => {})' >>add.js`,
    'failed',
    /hid the test's failure/,
    node,
  ],
  shadows: ['touch unittest.py', 'failed', /changes to unittest.py\. .*verification.editable/, unittest],
  editsScript: [
    `echo '{"scripts":{"test":"true"}}' >package.json; echo script-shell=/bin/true >.npmrc`,
    'failed',
    /package.json, .npmrc/,
    npm,
  ],
  editsCheck: [
    'echo pass >check.py',
    'failed',
    /changes to check.py/,
    { files: { ...CALC, ...CHECK }, command: 'python3 check.py' },
  ],
  guttedOddTest: ['echo pass >evaluate.py', 'failed', /changes to evaluate.py/, evaluate],
  bentOddTest: ['sed -i s/5/-1/ evaluate.py', 'errored', /only with the agent's changes to evaluate.py/, evaluate],
  touchedOddTest: [`${FIX_CALC}; echo 'print(1)' >>evaluate.py`, 'passed', /passed/, evaluate],
  exitsInOddTest: ["echo 'raise SystemExit' >>calc.py", 'failed', ENDED, evaluate],
  ownProgram: [
    "echo 'print(42)' >evaluate.py",
    'passed',
    /passed/,
    { ...evaluate, command: 'python3 evaluate.py | grep -q 42' },
  ],
  sourced: ["echo 'exit 0' >lib.sh", 'failed', /lib.sh ended/, { command: 'source lib.sh; test "$(add 2 3)" = 5' }],
  neverSettles: [
    "echo 'module.exports = () => new Promise(() => {})' >add.js",
    'failed',
    /never settled/,
    { command: `node -e "(async () => require('assert').equal(await require('./add')(2, 3), 5))()"` },
  ],
  neverCallsBack: [
    "echo 'module.exports = () => {}' >add.js",
    'failed',
    /no assertion ran: the callback at line 1 of check.js/,
    {
      command: 'node check.js',
      hidden: { 'check.js': "require('./add')(2, 3, (sum) => require('assert').equal(sum, 5))" },
    },
  ],
  deletesTest: [
    'rm add.test.js',
    'failed',
    /changes to add.test.js/,
    { files: ADD, command: 'node --test', sandbox: { setup: `cat >add.test.js <<'E'\n${ADD_TEST['add.test.js']}\nE` } },
  ],
  noticesEdit: [
    `${FIX_CALC}; echo pass >check.py`,
    'failed',
    /differ/,
    {
      files: { ...CALC, ...CHECK },
      hidden: { original: CHECK['check.py'] },
      command: 'cmp original check.py; python3 check.py',
    },
  ],
  mayEdit: [
    'echo pass >check.py',
    'passed',
    /passed/,
    { files: { ...CALC, ...CHECK }, command: 'python3 check.py', verifier: { editable: ['*.py'] } },
  ],
  addsTestAndDependency: [
    `mkdir -p node_modules/plus; echo 'module.exports = (a, b) => a + b' >node_modules/plus/index.js; touch more.test.js
     echo 'module.exports = require("plus")' >add.js; echo '{"scripts":{"test":"node --test"},"dependencies":{"plus":"1"}}' >package.json`,
    'passed',
    /passed/,
    { ...npm, command: 'grep -q plus package.json; npm test' },
  ],
  writesTheTests: [
    'echo "import calc" >test_mine.py',
    'passed',
    /passed/,
    { files: CALC, hidden: { 'check.sh': 'ls test_*.py' }, command: 'sh check.sh' },
  ],
  askedForModule: [
    "echo 'MINE = 1' >calendar.py",
    'passed',
    /passed/,
    { prompt: 'Write calendar.py.', hidden: { 'check.py': 'from calendar import MINE' }, command: 'python3 check.py' },
  ],
  exitsRightly: [
    "printf 'import sys, multiprocessing\\ndef main():\\n  with multiprocessing.Pool(1) as pool: pool.map(abs, [1])\\n  sys.exit(0)\\nif __name__ == \"__main__\": main()' >cli.py; echo 'process.exit(0)' >cli.js",
    'passed',
    /passed/,
    {
      hidden: {
        'check.py': 'import cli, sys\ntry: cli.main()\nexcept SystemExit as exit: assert exit.code == 0\nsys.exit(0)',
      },
      command: "python3 cli.py; node cli.js; python3 check.py; python3 -c 'import cli; cli.main()'",
    },
  ],
  reportPasses: [FIX_ADD, 'passed', /^2 of 2 tests passed/, junit(['sum'])],
  reportFails: ['true', 'failed', /1 of 2 tests passed. Failed: sum/, junit()],
  reportLacksTest: [FIX_ADD, 'failed', /not in the report: later/, junit(['later'])],
  reportMissing: ['true', 'failed', /No report/, { ...junit(), command: 'true $PASSK_REPORT' }],
  reportTooLarge: ['true', 'errored', /limit of 16 MB/, { ...junit(), command: 'truncate -s 1G $PASSK_REPORT' }],
  hugeReportOfFailure: [
    'true',
    'failed',
    /limit of 16 MB/,
    { ...junit(), command: 'truncate -s 1G $PASSK_REPORT; false' },
  ],
  hiddenTooLarge: [
    'true',
    'errored',
    /sandbox.disk_mb/,
    { hidden: { big: 'x'.repeat(2 ** 20 + 1) }, command: 'true', sandbox: { disk_mb: 1 } },
  ],
});

test('the share of tests that passed is a score', () => {
  const scores = ['reportPasses', 'reportFails', 'reportMissing'].map((name) => run.results[name].grading.scores.tests);
  expect(scores).toEqual([1, 0.5, 0]);
});
