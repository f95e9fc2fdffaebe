import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';

const cli = createCli();
const test = (name, check) => `    def ${name}(self):\n        ${check}\n`;
const OLD_TESTS = `import unittest\nfrom calc import add\nclass T(unittest.TestCase):\n${test('test_zero', 'assert add(0, 0) == 0')}`;
const NEW_TESTS = `${OLD_TESTS}${test('test_add', 'print("noise", flush=True); assert add(1, 2) == 3')}${test('test_unlisted', 'assert False')}`;
// Django's runner prints what unittest's does.
const RUNNER = '#!/bin/sh\ncd tests && exec python3 -m unittest -v "$6"\n';

it('passes an instance with its gold patch, and with neither nothing, a regression nor changed tests', async () => {
  const { default_image: image } = await cli.json(['up']);
  const repository = folderOf({
    'calc.py': 'add = lambda a, b: a - b\n',
    'tests/test_calc.py': OLD_TESTS,
    'tests/runtests.py': RUNNER,
  });
  const shell = (command) => execFileSync('sh', ['-c', command], { cwd: repository }).toString();
  const base_commit = shell(
    'chmod +x tests/runtests.py; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm base; git rev-parse HEAD',
  ).trim();
  const diffOf = (files) => folderOf(files, repository) && shell('git diff; git checkout -q .');
  const nameOf = (name) => `${name} (test_calc.T.${name})`;
  const instance = {
    instance_id: 'calc-1',
    repo: 'django/django',
    base_commit,
    image,
    problem_statement: 'add subtracts.',
    patch: diffOf({ 'calc.py': 'add = lambda a, b: a + b\n' }),
    test_patch: diffOf({ 'tests/test_calc.py': NEW_TESTS }),
    FAIL_TO_PASS: JSON.stringify([nameOf('test_add')]),
    PASS_TO_PASS: JSON.stringify([nameOf('test_zero')]),
  };
  const suite = folderOf({
    'scripts/regresses.yaml': { '*': 'echo "add = lambda a, b: 3" > calc.py' },
    'scripts/rewrites.yaml': {
      '*': `echo '#!/bin/sh\necho "${nameOf('test_add')} ... ok"' > tests/runtests.py; rm tests/test_calc.py`,
    },
  });
  await cli.json(['import', join(folderOf({ 'in.jsonl': JSON.stringify(instance) }), 'in.jsonl'), '--out', suite]);
  // The default image stands in for the instance's, so the repository arrives as the task's files.
  shell(`cp -R . ${join(suite, 'repository')}`);
  folderOf({ 'tasks/calc-1.yaml': `${readFileSync(join(suite, 'tasks/calc-1.yaml'))}files: repository\n` }, suite);
  const models = ['solution', 'nothing', 'regresses', 'rewrites'].flatMap((name) => ['-m', `scripted/${name}`]);
  await cli.run(['run', suite, '--trials', 1, ...models]);

  const results = await cli.results();
  expect(results).toHaveLength(4);
  for (const { agent_config, status, grading, error } of results) {
    const isGold = agent_config.model === 'scripted/solution';
    expect([status, grading.scores?.tests], error ?? grading.evidence).toEqual(
      isGold ? ['passed', 1] : ['failed', 0.5],
    );
  }
});
