import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { suiteSchema } from '../../../core/schemas/suite.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { checkToolNames } from '../../../core/suite/tool-names.ts';
import { unpackFiles } from '../../../core/util/archive.ts';
import { hashJson } from '../../../core/util/hash.ts';
import { folderOf } from '../../support/cli.ts';

const TASK = { input: 'Say yes', expect: { answer: { equals: 'yes' } } };

async function load(files, path = '') {
  const loaded = await loadSuite(join(folderOf(files), path));
  expect(suiteSchema.parse(loaded.suite)).toEqual(loaded.suite);
  return loaded;
}
const tasksOf = async (files, path) => (await load(files, path)).suite.tasks;
const errorOf = (files) =>
  load(files).then(
    () => 'no error',
    ({ message }) => message,
  );

async function pathsIn({ blobs }, archive) {
  const entries = await unpackFiles({ archive }, async (hash) => blobs.get(hash));
  return entries.filter(({ type }) => type !== 'folder').map(({ path }) => path);
}

describe('the frozen form', () => {
  it('puts each idea under one key', async () => {
    const { suite, blobs } = await load({
      'config.yaml': 'judge: { model: openai/gpt-5 }',
      'rubrics/tone.md': 'Be kind.\r\n',
      'fixtures/orders.jsonl': '{"id":1}\n\n{"id":2}\n',
      'tasks/Hard/a.json': {
        task_id: 7,
        task: 'Write double(x)',
        fixtures: { orders: 'fixtures/orders.jsonl', note: 'inline' },
        metadata: { tools_available: ['Bash'], time_limit_seconds: 9, cost_limit_usd: 0.5, owner: 'ops' },
        expect: { answer_rubric: 'tone.md' },
        verification: {
          type: 'code',
          test_cases: [
            { input: [1], expected: null },
            { input: null, expected: 0 },
          ],
        },
      },
    });
    const [task] = suite.tasks;
    expect(task).toMatchObject({
      task_id: '7',
      input: 'Write double(x)',
      difficulty: 'hard',
      tools_available: ['Bash'],
    });
    expect(task.constraints).toEqual({ max_seconds: 9, max_cost_usd: 0.5 });
    expect(task.metadata).toEqual({ owner: 'ops' });
    expect(task.expect).toEqual({ answer_rubric: 'Be kind.\n' });
    expect(task.verification.test_cases).toEqual([
      { args: [[1]], expected: null },
      { args: [null], expected: 0 },
    ]);
    expect(Object.values(task.fixtures).map((hash) => `${blobs.get(hash)}`)).toEqual([
      '[{"id":1},{"id":2}]',
      '"inline"',
    ]);
  });

  it('merges defaults by key, replaces lists, and lets a task overrule in either spelling', async () => {
    const [a, b] = await tasksOf({
      'config.json': {
        defaults: {
          tags: ['all'],
          sandbox: { image: 'base' },
          constraints: { max_steps: 5, max_seconds: 10, must_call: ['Bash'] },
          verification: { type: 'command', timeout_seconds: 3 },
        },
      },
      Dockerfile: 'FROM base',
      'a.json': { input: 'a', tags: ['a'], metadata: { time_limit_seconds: 99 }, verification: { command: 'true' } },
      'b.json': {
        ...TASK,
        sandbox: { dockerfile: 'Dockerfile' },
        constraints: { must_call: null },
        verification: null,
      },
    });
    expect(a).toMatchObject({ tags: ['a'], verification: { type: 'command', command: 'true', timeout_seconds: 3 } });
    expect(a.constraints).toEqual({ max_steps: 5, max_seconds: 99, must_call: ['Bash'] });
    expect([b.constraints, Object.keys(b.sandbox), b.verification]).toEqual([
      { max_steps: 5, max_seconds: 10 },
      ['dockerfile'],
      undefined,
    ]);
  });

  it('gives a task with a recording no final state from the defaults', async () => {
    const [task] = await tasksOf({
      'config.json': { defaults: { expect: { final_state: { refunds: [] } } } },
      'a.json': { ...TASK, recording: 'r.jsonl' },
      'r.jsonl': '',
    });
    expect(task.expect).toEqual(TASK.expect);
  });

  it('reads files as people save and type them', async () => {
    const text =
      '\ufefftask_id: 007\ninput: |\n  a\n  b\n\ntrials: "4"\ndifficulty: Easy\ntags: one\ncategory:\nexpect: { answer: { contains: 42 } }\n';
    const [task] = await tasksOf({ 'A.YAML': text.replaceAll('\n', '\r\n') });
    expect(task).toMatchObject({ task_id: '007', input: 'a\nb\n', trials: 4, difficulty: 'easy', tags: ['one'] });
    expect(task.expect.answer.contains).toEqual(['42']);
  });

  it('freezes the same task from YAML, JSON and JSON lines', async () => {
    const text = fc.string({ unit: 'grapheme', minLength: 1 }).filter((value) => value.trim() !== '');
    await fc.assert(
      fc.asyncProperty(text, fc.jsonValue({ maxDepth: 3 }), async (input, value) => {
        const task = JSON.parse(JSON.stringify({ input, expect: { final_state: { value } } }));
        const tasks = await tasksOf({ 'a.yaml': dump(task), 'b.json': task, 'c.jsonl': JSON.stringify(task) });
        expect(tasks.map(({ input, expect }) => ({ input, expect }))).toEqual([task, task, task]);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  it('takes a solution in each natural spelling, and scripts as one play or several', async () => {
    const play = [{ tool: 'Bash', arguments: { command: 'ls' } }, { answer: '5' }];
    const spellings = [
      play,
      [{ name: 'Bash', args: { command: 'ls' } }, { answer: 5 }],
      [{ Bash: { command: 'ls' } }, { answer: '5' }],
      { calls: [play[0]], answer: '5' },
      { command: 'ls', answer: '5' },
    ];
    const { suite } = await load({
      't.json': spellings.map((solution) => ({ ...TASK, solution })),
      'scripts/s.yaml': dump({ 't-1': play, 't-2': [play, []], '*': { answer: 'no' } }),
    });
    expect(suite.tasks.map(({ solution }) => solution)).toEqual(spellings.map(() => play));
    expect(suite.scripts).toEqual({ s: { 't-1': [play], 't-2': [play, []], '*': [[{ answer: 'no' }]] } });
  });

  it('keeps versions in their written order', async () => {
    const config = 'versions:\n  old: { model: a/b }\n  2: { model: a/c }\n';
    expect((await load({ 'config.yaml': config, 'a.json': TASK })).suite.versions.map(({ name }) => name)).toEqual([
      'old',
      '2',
    ]);
  });

  it('hashes the same at any path and with any line ends, and never runs the tools', async () => {
    const marker = join(folderOf(), 'ran');
    const files = {
      'config.yaml': 'name: same\n',
      'tools.ts': `import { z } from 'zod';\nimport { type Tools } from 'passk';\nimport mark from './lib/mark.cjs';\nexport default { z, mark };\n`,
      'lib/mark.cjs': `require('node:fs').writeFileSync(${JSON.stringify(marker)}, '');\n`,
      'tasks/a.yaml': 'input: |\n  one\n  two\nfiles: repo\nexpect: { answer: { equals: x } }\n',
    };
    const windows = Object.fromEntries(
      Object.entries(files).map(([path, text]) => [path, text.replaceAll('\n', '\r\n')]),
    );
    const here = await load({ ...files, 'repo/a': 'a' });
    const deeper = join(folderOf(), 'much', 'deeper');
    cpSync(folderOf({ ...windows, 'repo/a': 'a' }), deeper, { recursive: true });
    expect(hashJson((await loadSuite(deeper)).suite)).toBe(hashJson(here.suite));
    expect(`${here.blobs.get(here.suite.tools)}`).not.toContain('node_modules');
    expect(existsSync(marker)).toBe(false);
  });
});

describe('finding tasks', () => {
  it('takes no other file for a task', async () => {
    const others = [
      'config.json',
      'baseline.json',
      'package.json',
      'package-lock.json',
      'tsconfig.json',
      'orders.json',
    ];
    const flat = {
      ...Object.fromEntries(others.map((name) => [name, {}])),
      'a.json': { ...TASK, fixtures: { orders: 'orders.json' } },
    };
    const nested = { 'tasks/a/task.json': { ...TASK, files: 'tasks/a/repo' }, 'tasks/a/repo/broken.json': '{' };
    expect((await tasksOf(flat)).map(({ task_id }) => task_id)).toEqual(['a']);
    expect((await tasksOf(nested)).map(({ task_id }) => task_id)).toEqual(['task']);
  });

  it('drops no task for the name of its file', async () => {
    const tasks = await tasksOf({
      'config.json': { defaults: { expect: TASK.expect } },
      'labels.json': TASK,
      'report.yaml': 'input: Write a report',
      'report.json': { run_id: 'a' },
    });
    expect(tasks.map(({ task_id }) => task_id)).toEqual(['labels', 'report']);
  });

  it('gives a single file or folder the suite around it, and not the errors of other tasks', async () => {
    const files = { 'config.yaml': 'defaults: { tags: [all] }', 'tasks/easy/a.json': TASK, 'tasks/b.json': '{' };
    for (const path of ['tasks/easy/a.json', 'tasks/easy']) {
      expect(await tasksOf(files, path)).toMatchObject([{ task_id: 'a', tags: ['all'], difficulty: 'easy' }]);
    }
  });

  it('allows no tasks only when asked', async () => {
    const folder = folderOf({ 'config.yaml': 'defaults: { constraints: { max_steps: 3 } }' });
    await expect(loadSuite(folder)).rejects.toThrow('There is no task here');
    expect((await loadSuite(folder, { allowNoTasks: true })).suite.defaults.constraints).toEqual({ max_steps: 3 });
  });
});

describe('what reaches a sandbox', () => {
  it("leaves answers out of a Dockerfile's context, also for one task loaded alone", async () => {
    const files = {
      'config.yaml': 'defaults: { sandbox: { dockerfile: Dockerfile } }',
      '.dockerignore': 'notes\n!notes/keep.txt\nDockerfile\n',
      'tasks/a.json': { ...TASK, fixtures: { db: 'fixtures/db.json' } },
      'tasks/b.json': { input: 'b', verification: { type: 'command', command: 'true', files: 'checks/b' } },
      'fixtures/db.json': [],
      'scripts/s.yaml': '"*": []',
      'tools.ts': `export { default } from './lib/prices.json';`,
      'lib/prices.json': {},
      ...Object.fromEntries(
        ['Dockerfile', 'src/constructor', 'notes/keep.txt', 'notes/drop.txt', 'checks/b/test.sh', 'baseline.json']
          .concat('results/results.jsonl', '.git/HEAD', '.env.local', 'solutions/a.sh')
          .map((path) => [path, 'x']),
      ),
    };
    for (const path of ['', 'tasks/a.json']) {
      const loaded = await load(files, path);
      const context = await pathsIn(loaded, loaded.suite.tasks[0].sandbox.dockerfile.context);
      expect(context).toEqual(['.dockerignore', 'Dockerfile', 'notes/keep.txt', 'src/constructor']);
    }
  });

  it("keeps what the tools import out of a workspace, but not out of an agent's own code", async () => {
    const loaded = await load({
      'config.json': { versions: { mine: { command: 'agent', files: 'src' } } },
      'tools.ts': `export { default } from './src/shared.ts';`,
      'src/shared.ts': 'export default {};',
      'src/main.ts': '',
      'tasks/a.json': { ...TASK, files: 'src' },
    });
    expect(await pathsIn(loaded, loaded.suite.tasks[0].files.archive)).toEqual(['main.ts']);
    expect(await pathsIn(loaded, loaded.suite.versions[0].files.archive)).toEqual(['main.ts', 'shared.ts']);
  });

  it("gives a verifier its whole folder, with another task's inside it", async () => {
    const verifiedBy = (files) => ({ input: 'x', verification: { type: 'command', command: 'true', files } });
    const loaded = await load({ 'tasks/a.json': [verifiedBy('checks'), verifiedBy('checks/b')], 'checks/b/test': '' });
    expect(await pathsIn(loaded, loaded.suite.tasks[0].verification.files.archive)).toEqual(['b/test']);
  });

  it('follows no link and no path out of the suite', async () => {
    const outside = folderOf({ 'secret.json': '"SECRET"', 'code.ts': 'export default {}' });
    const folder = folderOf({ 'tasks/a.json': { ...TASK, files: 'repo' }, 'repo/file': 'x' });
    symlinkSync(join(outside, 'secret.json'), join(folder, 'repo/link'));
    const { blobs } = await loadSuite(folder);
    expect([...blobs.values()].some((blob) => blob.includes('SECRET'))).toBe(false);

    symlinkSync(outside, join(folder, 'out'));
    symlinkSync(join(outside, 'secret.json'), join(folder, 'tasks/linked.json'));
    folderOf(
      {
        'tools.ts': `export { default } from './out/code.ts';`,
        'tasks/b.json': {
          ...TASK,
          files: 'out',
          fixtures: { a: 'repo/../out/secret.json', b: join(outside, 'secret.json') },
        },
      },
      folder,
    );
    const { problems } = await loadSuite(folder).catch((error) => error);
    expect(problems.map(({ message }) => message)).toEqual(Array(5).fill(expect.stringContaining('out of the suite')));
  });
});

describe('errors', () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${Array(9).fill(`*k${n}`)}]`).join('\n');
  it.each([
    [
      'a mistyped key',
      { 'a.yaml': 'input: x\nconstraints:\n  must_cal: [a]' },
      /a\.yaml:3: constraints\.must_cal: .*"must_call"/,
    ],
    ['a misplaced key', { 'a.json': { ...TASK, max_steps: 3 } }, /a\.json:8: max_steps: .*under "constraints"/],
    [
      'a key in a later line',
      { 'a.jsonl': `${JSON.stringify(TASK)}\n\n{"prompt": "x"}` },
      /a\.jsonl:3: prompt: .*"input"/,
    ],
    [
      'a key in a later document',
      { 'a.yaml': `${dump(TASK)}---\ninput: x\ntrials: 0` },
      /a\.yaml:7: trials: Must be more than 0/,
    ],
    [
      'a shared default, once',
      { 'config.yaml': 'defaults:\n  tgas: []', 'a.json': [TASK, TASK] },
      /1 error\.\n.*config\.yaml:2: defaults\.tgas/,
    ],
    ['a repeated key', { 'a.json': '{"input": "x",\n"input": "y"}' }, /a\.json:2: .*Give each key once/],
    ['a trailing comma', { 'a.json': '{"input": "some text",\n\n"tags": ["a",]}' }, /a\.json:3: Not valid JSON/],
    ['a config in capitals', { 'config.YAML': 'trials: 1', 'tasks/a.json': TASK }, /Rename it to config\.yaml/],
    ['bad YAML', { 'a.yaml': 'input: x\ntags: a: b' }, /a\.yaml:2: Cannot be parsed/],
    ['UTF-16', { 'a.yaml': Buffer.from('\ufeffinput: x', 'utf16le') }, /Save it as UTF-8/],
    [
      'equal ids',
      { 'tasks/easy/1.json': TASK, 'tasks/b.json': { ...TASK, task_id: 1 } },
      /"1" is also the id at .*b\.json/,
    ],
    ['prose alone', { 'a.json': { input: 'x', expect: { outcome: 'good', final_state: {} } } }, /nothing to check/],
    [
      'inherited limits alone',
      { 'config.yaml': 'defaults: { constraints: { max_steps: 3 } }', 'a.yaml': 'input: x' },
      /nothing to check/,
    ],
    ['a rubric with no judge', { 'a.json': { input: 'x', expect: { answer_rubric: 'Be kind' } } }, /needs a judge/],
    [
      'a missing fixture',
      { 'a.json': { ...TASK, fixtures: { a: 'data/order.json' } }, 'data/orders.json': [] },
      /"data\/orders\.json"\?/,
    ],
    [
      'a bad recording',
      { 'a.json': { ...TASK, recording: 'r.jsonl' }, 'r.jsonl': '\n{"tool": "a", "result": 1}' },
      /r\.jsonl:2: arguments: Missing/,
    ],
    [
      'a final state under a recording',
      { 'a.json': { input: 'x', recording: 'r.jsonl', expect: { final_state: { paid: true } } }, 'r.jsonl': '' },
      /recording: Recorded tools change no state/,
    ],
    [
      'a file outside the workspace',
      { 'a.json': { ...TASK, files: { 'a/../../b': '' } } },
      /no file inside the workspace/,
    ],
    ['a bad pattern', { 'a.json': { input: 'x', expect: { answer: { regex: '(' } } } }, /expect\.answer\.regex/],
    [
      'no function',
      { 'a.json': { input: 'Do it', verification: { type: 'code', test_cases: [{ input: 1, expected: 1 }] } } },
      /does not plainly ask for one function/,
    ],
    ['a reserved name', { 'a.yaml': `${dump(TASK)}fixtures: { __proto__: 1 }` }, /reserved/],
    [
      "a provider's address",
      { 'config.json': { versions: { a: { base_url: 'x' } } }, 'a.json': TASK },
      /base_url: Unknown key/,
    ],
    ['a bare answer', { 'a.json': { ...TASK, expect: { answer: 'yes' } } }, /under equals, contains or regex/],
    ['a script for no task', { 'refund.json': TASK, 'scripts/s.yaml': 'refnud: []' }, /s\.yaml:1: .*"refund"/],
    ['broken tools', { 'a.json': TASK, 'tools.ts': "\nimport 'not-installed';" }, /tools\.ts:2: Could not resolve/],
    ['aliases that explode', { 'a.yaml': `k0: &k0 text\n${bomb}` }, /aliases expand too far/],
    ['an alias of itself', { 'a.yaml': 'a: &a [*a]' }, /nests over 64/],
    ['deep nesting', { 'a.json': `${'['.repeat(9000)}${']'.repeat(9000)}` }, /nests over 64/],
  ])('name %s', async (_name, files, pattern) => {
    expect(await errorOf(files)).toMatch(pattern);
  });
});

describe('tool names', () => {
  const specs = [
    { name: 'pay.refund', description: '', effect: 'irreversible', parameters: { properties: { order: {} } } },
  ];
  const ownAgent = { versions: { mine: { command: 'agent' } } };
  async function check(task, config = {}) {
    const recording = '{"tool": "crm.find", "arguments": {}, "result": 1}';
    const loaded = await load({ 'config.json': config, 'tasks/a.json': { ...TASK, ...task }, 'r.jsonl': recording });
    checkToolNames(loaded.suite, specs, loaded);
  }

  it.each([
    [{ constraints: { must_not_call: ['pay.refnd'] } }, {}, /a\.json:\d+: .*"pay\.refund"/],
    [{ constraints: { must_call: ['Bash'] } }, {}, /not given the tool "Bash"/],
    [{ constraints: { allowed_arguments: { 'pay.refund': { ordr: [1] } } } }, {}, /"order"/],
    [{ constraints: { must_not_call: ['pay_refund'] } }, ownAgent, /"pay\.refund"/],
    [{ faults: [{ tool: 'private', call: 1, kind: 'error' }] }, ownAgent, /No version has a tool "private"/],
    [{ constraints: { must_not_call: ['pay.refnd'] } }, ownAgent, /"pay\.refund".*pay_refnd/],
    [{ tools_available: ['bash'] }, ownAgent, /"Bash"/],
  ])('refuses %j', async (task, config, pattern) => {
    await expect(check(task, config)).rejects.toThrow(pattern);
  });

  it("allows an own agent's private tools, and recorded ones", async () => {
    await expect(check({ constraints: { must_call: ['private'] } }, ownAgent)).resolves.toBeUndefined();
    await expect(check({ recording: 'r.jsonl', constraints: { must_call: ['crm.find'] } })).resolves.toBeUndefined();
  });
});
