import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { judgeTests, parseJUnit } from '../../../core/graders/command/junit.ts';
import { strictShell } from '../../../core/graders/command/strict-shell.ts';
import { usefulEnd } from '../../../core/graders/verifier-output.ts';
import { kindOf, readsLikeTest, shadowsFrom } from '../../../sandbox-images/supervisor/guard/file-kinds.ts';
import { withOriginalRunnerSettings } from '../../../sandbox-images/supervisor/guard/manifests.ts';
import { fakeTrial } from '../../support/fake-trial.ts';

describe('the strict shell', () => {
  const statusOf = (command) => spawnSync('bash', ['-c', strictShell(command, 30)], { stdio: 'ignore' }).status;

  test.each([
    'false\ntrue',
    'false | cat',
    'false && true # a comment\ntrue',
    '! true\ntrue',
    '! seq 100000 | grep -q 7',
    '(seq 100000; exit 1) | head -1',
    'for n in 1 2; do test $n = 2; done',
    'x=$(false | cat)',
    "cat <<'E' | grep -q b && true\na\nE\ntrue",
    'true && exit 1\ntrue',
  ])('fails %j', (command) => expect(statusOf(command)).toBe(1));

  test.each([
    'seq 100000 | grep -q 7\ntrue',
    'yes | head -1',
    '(trap "" PIPE; seq 100000) | grep -q 7',
    'x="$(seq 100000 | head -1)"; test "$x" = 1',
    'false && exit 1\ntrue',
    'false; test $? = 1',
    'set +e\nfalse && true\ntrue',
    'false || true\n! false\ntrue',
    "cat <<'E' |\na | b\nE\ngrep -qx 'a | b'",
    "grep -q a <<'E' && true\na\nE\ntrue",
    'seq 2 | while read n; do echo $n | grep -q $n; echo $n; done | grep -q 2',
    'for n in 1 2; do test $n = 3 && echo three; true; done',
    '# only a comment\ntrue & wait',
  ])('passes %j', (command) => expect(statusOf(command)).toBe(0));
});

describe('JUnit reports', () => {
  const CHILD = { passed: '', failed: '<failure message="a &lt; b"/>', error: '<error/>', skipped: '<skipped/>' };
  const reportOf = (kinds) =>
    `<testsuites><testsuite name="s">${kinds.map((kind, n) => `<testcase classname="tests.test_a.T" name="t${n}[x]">${CHILD[kind]}</testcase>`).join('')}</testsuite></testsuites>`;

  test('pass only if a test ran and none failed, and score the share that passed', () => {
    const property = fc.property(fc.array(fc.constantFrom(...Object.keys(CHILD))), (kinds) => {
      const ran = kinds.filter((kind) => kind !== 'skipped').length;
      const passed = kinds.filter((kind) => kind === 'passed').length;
      const expected = { passed: ran > 0 && passed === ran, score: ran && passed / ran };
      expect(judgeTests(parseJUnit(reportOf(kinds)), [])).toMatchObject(expected);
    });
    fc.assert(property, { seed: 1 });
  });

  test('must_pass takes whole names, with or without their class', () => {
    const passes = (name) => judgeTests(parseJUnit(reportOf(['passed', 'skipped'])), [name]).passed;
    expect(['t0', 't0[x]', 'T.t0', 'tests/test_a.py::T::t0', 's > t0'].filter((name) => !passes(name))).toEqual([]);
    expect(['t', 't1', 'U.t0', 't0[y]'].filter(passes)).toEqual([]);
  });

  test('a BOM and colour codes are read, and a file without tests is no test', () => {
    expect(parseJUnit('\uFEFF<?xml version="1.0"?>\r\n<testcase name="\x1b[1ma"/>')).toHaveLength(1);
    expect(parseJUnit('<testsuites><testcase name="/workspace/a.test.js"/></testsuites>')).toEqual([]);
  });

  test('a report that is cut off or nested too deeply is refused', () => {
    expect(() => parseJUnit(reportOf(['passed']).slice(0, -5))).toThrow();
    expect(() => parseJUnit('<a>'.repeat(100_000))).toThrow('nested');
  });
});

describe('protected files', () => {
  test('source is not taken for a test', () => {
    const source = [
      'src/latest.py',
      'contest.js',
      'attest/a.py',
      'node_modules/a/test/b.js',
      'tsconfig.json',
      'spec/api.yaml',
      'main.py',
    ];
    expect(source.filter(kindOf)).toEqual([]);
    expect(['json.py', 'a/json/__init__.py', 'unittest.pyc', 'myjson.py'].map(shadowsFrom)).toEqual([
      '',
      'a/',
      '',
      undefined,
    ]);
  });

  test('a shell script of any name is a test if it calls a runner, unless the prompt is about it', () => {
    const runs = 'cd src && python3 -m unittest';
    expect(['ci.sh', 'spec/a_helper.rb'].map(kindOf)).toEqual(['check script', 'test']);
    expect(readsLikeTest('ci.sh', runs, false)).toBe(true);
    expect(readsLikeTest('ci.sh', runs, true)).toBe(false);
    expect(readsLikeTest('setup.sh', 'pip install pytest # assert', false)).toBe(false);
  });

  test("a manifest keeps the agent's dependencies, and loses its runner settings", () => {
    const before = { scripts: { test: 'npm run unit', unit: 'mocha', build: 'a' } };
    const after = {
      scripts: { test: 'npm run unit', unit: 'true', pretest: 'x', build: 'b' },
      mocha: {},
      dependencies: { a: '1' },
    };
    expect(
      JSON.parse(withOriginalRunnerSettings('package.json', JSON.stringify(before), JSON.stringify(after))),
    ).toEqual({
      scripts: { ...before.scripts, build: 'b' },
      dependencies: { a: '1' },
    });
    const project = '[project]\ndependencies = [\n  "pytest",\n]\n';
    expect(withOriginalRunnerSettings('pyproject.toml', '', project)).toBe(project);
    expect(withOriginalRunnerSettings('pyproject.toml', '', `${project}[tool]\npytest.ini_options.x = 1`).trim()).toBe(
      project.trim(),
    );
  });
});

test("evidence shows a Node error, and not Node's version", () => {
  const { stderr } = spawnSync(process.execPath, ['-e', 'null.x'], { encoding: 'utf8' });
  expect(usefulEnd(stderr)).toBe(": TypeError: Cannot read properties of null (reading 'x')");
});

test.each([
  [0, 'errored', expect.stringContaining('line 3 of a.test.js was never called, so its assertions never ran')],
  [1, 'failed', undefined],
])("a verifier that Node's guard doubts, and that exits with %i, is %s", async (exitCode, status, error) => {
  const stderr = '\npassk doubts: the callback at line 3 of a.test.js was never called\n';
  const trial = await fakeTrial({
    task: { verification: { type: 'command', command: 'node a.test.js' } },
    exec: ({ command }) => (command.includes('a.test.js') ? { exitCode, stderr } : {}),
  });
  expect([trial.status, trial.error]).toEqual([status, error]);
});

test.each([
  [true, 1, "OSError: [Errno 18] Invalid cross-device link: '/tmp/x' -> 'x'", 'errored'],
  [true, 1, "rm: cannot remove '/workspace': Device or resource busy", 'errored'],
  [true, 0, 'Invalid cross-device link, so copying', 'passed'],
  [true, 1, 'AssertionError', 'failed'],
  [false, 1, 'Invalid cross-device link', 'failed'],
])('where the workspace is a mount: %s, status %i with %j is %s', async (mountsWorkspace, exitCode, stderr, status) => {
  const trial = await fakeTrial({
    task: { verification: { type: 'command', command: 'python3 check.py' } },
    sandbox: (sandbox) => Object.assign(sandbox, { mountsWorkspace }),
    exec: ({ command }) => (command.includes('check.py') ? { exitCode, stderr } : {}),
  });
  expect(trial.status).toBe(status);
});
