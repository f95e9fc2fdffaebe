import { readFileSync } from 'node:fs';
import { Validator } from '@cfworker/json-schema';
import { loadAll } from 'js-yaml';
import { expect, it } from 'vitest';
import { packagePath } from '../../../core/package-path.ts';
import { editorSchemas } from '../../../core/suite/json-schemas.ts';
import { listFiles } from '../../../core/suite/layout.ts';

const schemas = JSON.parse(JSON.stringify(editorSchemas()));
const accepts = (kind, value) => new Validator(schemas[`${kind}.schema.json`], '7').validate(value).valid;

it('accepts the config and the tasks of every example', () => {
  const files = listFiles(packagePath('examples'), /\.yaml$/).filter((path) =>
    /\/(tasks\/.*|config\.yaml)$/.test(path),
  );
  expect(files.length).toBeGreaterThan(10);
  for (const file of files) {
    const kind = file.endsWith('config.yaml') ? 'config' : 'task';
    for (const value of loadAll(readFileSync(file, 'utf8'))) expect(accepts(kind, value), file).toBe(true);
  }
});

it('accepts the spellings that the loader accepts', () => {
  const task = {
    task_id: 7,
    tags: 'one',
    difficulty: 'Easy',
    trials: '4',
    category: null,
    verification: { command: 'x' },
  };
  expect(accepts('task', [task, { each: 'a.csv', trials: '{{n}}', constraints: '{{rules}}' }])).toBe(true);
});

it.each([
  ['task', { inptu: 'x' }],
  ['task', { difficulty: 'tricky' }],
  ['task', [{ constraints: { max_steps: 'many' } }]],
  ['task', { expect: { answer: 'yes' } }],
  ['config', { defaults: { constraints: { max_step: 1 } } }],
  ['config', { versions: { a: { temperature: 3 } } }],
])('refuses the %s %j', (kind, value) => {
  expect(accepts(kind, value)).toBe(false);
});
