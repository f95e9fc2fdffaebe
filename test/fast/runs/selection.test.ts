import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pinnedSelection, selectTasks, selectVersions } from '../../../core/runs/selection.ts';

const task = (task_id, more = {}) => ({ task_id, tags: [], ...more });
const ids = (tasks) => tasks.map((selected) => selected.task_id);
const strata = (sizes) => ({
  tasks: ['easy', 'medium', 'hard'].flatMap((difficulty, at) =>
    Array.from({ length: sizes[at] }, (_, n) => task(`${difficulty}-${n}`, { difficulty })),
  ),
});
const sizesOf = (tasks) =>
  ['easy', 'medium', 'hard'].map((level) => tasks.filter((t) => t.difficulty === level).length);

describe('tasks', () => {
  const suite = {
    tasks: [
      task('refund-1', { tags: ['money'], difficulty: 'easy' }),
      task('refund-2', { tags: ['money', 'slow'], difficulty: 'hard' }),
      task('Eval/12', { tags: ['code'] }),
      task('odd [a,b]'),
    ],
  };

  test.each([
    [{ tasks: ['refund-*'] }, ['refund-1', 'refund-2']],
    [{ tasks: ['Ev*'] }, ['Eval/12']],
    [{ tasks: ['refund-{1,9},Eval/1?'] }, ['Eval/12', 'refund-1']],
    [{ tasks: ['odd [a,b]'] }, ['odd [a,b]']],
    [{ tags: ['slow', 'code'] }, ['Eval/12', 'refund-2']],
    [{ tags: ['money'], difficulties: ['hard'] }, ['refund-2']],
  ])('%j selects %j', (selection, expected) => {
    expect(ids(selectTasks(suite, selection)).sort()).toEqual(expected);
  });

  test.each([
    [{ tasks: ['refund-1', 'refnud-2'] }, 'No task id matches "refnud-2"'],
    [{ tasks: [''] }, 'No task id matches ""'],
    [{ tags: ['money', 'monye'] }, 'No task has the tag "monye"'],
    [{ tags: ['code'], difficulties: ['easy'] }, 'No task matches the selection'],
  ])('%j is refused', (selection, message) => {
    expect(() => selectTasks(suite, selection)).toThrow(message);
  });
});

describe('a sample', () => {
  test('keeps the shares of the difficulties, and changes with the seed', () => {
    const suite = strata([60, 30, 10]);
    expect(sizesOf(selectTasks(suite, { sample: 20 }))).toEqual([12, 6, 2]);
    expect(ids(selectTasks(suite, { sample: 20, seed: 1 })).sort()).not.toEqual(
      ids(selectTasks(suite, { sample: 20 })).sort(),
    );
  });

  test('has the size asked for, leaves no difficulty out, and does not depend on the order of the files', () => {
    const size = fc.integer({ min: 1, max: 40 });
    fc.assert(
      fc.property(fc.tuple(size, size, size), fc.integer({ min: 3, max: 130 }), fc.nat(), (sizes, sample, seed) => {
        const suite = strata(sizes);
        const sampled = selectTasks(suite, { sample, seed });
        expect(sampled).toHaveLength(Math.min(sample, suite.tasks.length));
        expect(sizesOf(sampled)).not.toContain(0);
        expect(selectTasks({ tasks: suite.tasks.toReversed() }, { sample, seed })).toEqual(sampled);
      }),
      { seed: 1 },
    );
  });
});

describe('versions', () => {
  const versions = [
    { name: 'a', model: 'local/a', system_prompt: 'A' },
    { name: 'b', model: 'local/b', system_prompt: 'B' },
  ];

  test('come in the order asked for, since the first is what the others are compared with', () => {
    expect(selectVersions({ versions }, { versions: ['b', 'a', 'b'] })).toEqual(versions.toReversed());
  });

  test('a model swap copies the first chosen version, or the plain agent', () => {
    expect(selectVersions({ versions }, { versions: ['b'], models: ['x/1', 'x/2'] })).toEqual([
      { name: 'x/1', model: 'x/1', system_prompt: 'B' },
      { name: 'x/2', model: 'x/2', system_prompt: 'B' },
    ]);
    expect(selectVersions({ versions: [] }, { models: ['x/1'] })).toEqual([{ name: 'x/1', model: 'x/1' }]);
  });

  test.each([
    ['b', { model: 'x/9' }, { versions: ['b'] }],
    ['b+x/9', { model: 'x/9' }, { versions: ['b'], models: ['x/9'] }],
    ['x/9', { model: 'x/9', system_prompt: 'B' }, { versions: ['b'], models: ['x/9'] }],
  ])('a baseline that was pinned from %s selects it again', (version, config, selection) => {
    expect(pinnedSelection({ versions }, { version, config })).toEqual(selection);
  });

  test('a pinned version that is gone is not replaced by another', () => {
    expect(() => pinnedSelection({ versions }, { version: 'gone', config: { model: 'x/1' } })).toThrow('"gone"');
  });

  test('two versions and two models make four pairs', () => {
    const pairs = selectVersions({ versions }, { versions: ['a', 'b'], models: ['x/1', 'x/2'] });
    expect(pairs.map(({ name }) => name)).toEqual(['a+x/1', 'a+x/2', 'b+x/1', 'b+x/2']);
    expect(pairs[3]).toEqual({ name: 'b+x/2', model: 'x/2', system_prompt: 'B' });
  });
});
