import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { expect, it } from 'vitest';
import { importTasks } from '../../../api/import-tasks.ts';
import { folderOf } from '../../support/cli.ts';

const diff = (path, mode = 'index 1..2') => `diff --git a/${path} b/${path}\n${mode}\n`;
const instance = {
  instance_id: 'django__Django-1',
  repo: 'django/django',
  version: '4.0',
  base_commit: 'abcdef0',
  problem_statement: 'It breaks.',
  patch: diff('django/conf/tests.py'),
  test_patch:
    diff('tests/app/test_a.py') + diff('tests/app/data.json') + diff('tests/old.py', 'deleted file mode 100644'),
  FAIL_TO_PASS: '["test_a (app.test_a.A)"]',
  PASS_TO_PASS: ['A docstring.'],
};

function importLines(lines) {
  const folder = folderOf({ 'in.jsonl': `\ufeff${lines.map((line) => JSON.stringify(line)).join('\r\n\r\n')}` });
  const read = (path) => readFileSync(join(folder, 'out', path), 'utf8');
  return { ...importTasks(join(folder, 'in.jsonl'), { out: join(folder, 'out') }), read };
}

it('makes a task of an instance', () => {
  const { read } = importLines([instance]);
  expect(load(read('tasks/django__Django-1.yaml'))).toMatchObject({
    input: expect.stringContaining('It breaks.'),
    sandbox: { image: 'swebench/sweb.eval.x86_64.django_1776_django-1:latest', workdir: '/testbed', user: 'root' },
    verification: {
      must_pass: ['test_a (app.test_a.A)', 'A docstring.'],
      editable: ['django/test', 'django/conf/tests.py'],
    },
  });
  expect(JSON.parse(read('swe-bench/django__Django-1/hidden/.swe-bench/instance.json'))).toMatchObject({
    command: expect.stringMatching(/--parallel 1 app\.test_a$/),
    paths: ['tests/app/test_a.py', 'tests/app/data.json', 'tests/old.py'],
  });
});

it('refuses an instance with every cause, and a file that holds something else', () => {
  const { tasks } = importLines([
    { ...instance, instance_id: 'a', repo: 'vuejs/core', FAIL_TO_PASS: '[]' },
    { ...instance, instance_id: 'b', version: '1.9' },
  ]);
  expect(tasks.map(({ messages }) => messages)).toEqual([
    [expect.stringContaining('how vuejs/core runs'), expect.stringMatching(/in\.jsonl:1: FAIL_TO_PASS: It is empty/)],
    [expect.stringContaining('at version 1.9')],
  ]);
  expect(() => importLines([instance, { text: 'MBPP' }])).toThrow(/in\.jsonl:3.*no instance_id/s);
});
