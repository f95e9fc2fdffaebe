import fc from 'fast-check';
import { expect, test } from 'vitest';
import { alignSteps, filesThatDiffer } from '../../../viewer/app/trial/align.ts';

/** Calls written as `tool:arguments`. */
const trial = (calls) =>
  calls.map((written, index) => {
    const [tool, arguments_hash = ''] = written.split(':');
    return { kind: 'call', step: index + 1, text: '', call: { tool, arguments_hash, result: 'ok', requests: [] } };
  });
const rows = (left, right) =>
  alignSteps(trial(left), trial(right)).map((row) => [row.left?.[0].step, row.right?.[0].step, row.difference?.words]);

test('shared calls line up, and a repeated one stands alone', () => {
  expect(rows(['find', 'refund:1', 'refund:1', 'mail:a'], ['look', 'find', 'refund:1', 'mail:b'])).toEqual([
    [undefined, 1, 'only on the right'],
    [1, 2, undefined],
    [2, 3, undefined],
    [3, undefined, 'only on the left'],
    [4, 4, 'different arguments'],
  ]);
});

test('every step is shown once and in order, and only beside a call of the same tool', () => {
  const calls = fc.array(fc.constantFrom('a:1', 'a:2', 'b:1', 'b:2', 'c:1'), { maxLength: 12 }).map(trial);
  const property = fc.property(calls, calls, (left, right) => {
    const aligned = alignSteps(left, right);
    expect(aligned.flatMap((row) => row.left ?? [])).toEqual(left);
    expect(aligned.flatMap((row) => row.right ?? [])).toEqual(right);
    for (const row of aligned.filter((each) => each.left && each.right)) {
      expect(row.left[0].call.tool).toBe(row.right[0].call.tool);
    }
  });
  fc.assert(property, { seed: 20 });
});

test('a file that one trial left alone is compared as the other found it', () => {
  const file = (path, after) => ({ path, change: 'modified', bytes: after.length, before: 'old', after, image: null });
  const differing = filesThatDiffer(
    [file('same', 'x'), file('both', 'x')],
    [file('same', 'x'), file('both', 'y'), file('one', 'z')],
  );
  expect(differing).toMatchObject([
    { path: 'both', before: 'x', after: 'y' },
    { path: 'one', before: 'old', after: 'z' },
  ]);
});
