import { expect, test } from 'vitest';
import { fittedConcurrency } from '../../../core/runs/concurrency.ts';
import { trialsThatFit } from '../../../core/runs/trials-that-fit.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { folderOf } from '../../support/cli.ts';

const SERVER = { serve: { command: 'npm start', port: 3000 }, request: { path: '/' } };
const services = { db: { command: 'serve' } };
const graders = [{ use: 'graders.py#done' }];

test.each([
  ['the built-in agent', 8192, {}, {}, 32],
  ['an HTTP agent', 8192, SERVER, {}, 16],
  ['a service', 8192, {}, { services }, 16],
  ['a large service', 8192, {}, { services: { db: { command: 'serve', memory_mb: 7168 } } }, 4],
  ['graders', 8192, {}, { graders }, 28],
  ['an HTTP agent, a service and graders', 8192, SERVER, { services, graders }, 10],
  ['graders that take all of it', 1000, {}, { graders }, 1],
])('with %s, an engine of %i MB holds so many trials', async (_name, memoryMb, version, task, fitting) => {
  const plain = { input: 'Go', expect: { answer: { equals: 'Done' } } };
  const { suite } = await loadSuite(
    folderOf({
      'config.json': { versions: { plain: { model: 'local/model' }, other: { model: 'local/model', ...version } } },
      'graders.py': 'def done(trial): return True',
      'tasks/plain.json': plain,
      'tasks/other.json': { ...plain, ...task },
    }),
  );
  expect(trialsThatFit(memoryMb, suite.tasks, suite.versions)).toBe(fitting);
});

test.each([
  [8, null, 8, 8],
  [48, null, 32, 48],
  [500, null, 32, 128],
  [8, 5, 8, null],
])(
  'where %i trials fit, a run with a budget of %s starts at %i and grows to %s',
  (fitting, budget_usd, first, most) => {
    const fitted = fittedConcurrency(fitting, { concurrency: 32, budget_usd });
    expect(fitted).toEqual({ concurrency: first, concurrency_ceiling: most });
  },
);
