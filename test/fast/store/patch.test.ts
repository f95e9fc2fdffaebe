import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyPatch, diff, Unparsed } from '../../../core/schemas/patch.ts';
import { call, prepareTrial } from '../../support/fake-trial.ts';

const throughJson = (value) => JSON.parse(JSON.stringify(value));
const patched = (before, after) => JSON.stringify(applyPatch(before, throughJson(diff(before, after))));
const records = (count) => Array.from({ length: count }, (_, id) => ({ id, name: `Customer ${id}`, tags: ['a'] }));

// Few keys and values, so that two random documents have much in common.
const key = fc.constantFrom('a', 'b', '1', '0', '__proto__', 'toJSON', 'length');
const { value: document } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(0, 1, 'a', null),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }).map(Object.fromEntries),
  ),
}));

test('a patch gives the same text as the value that it was made for, in the same order', () => {
  const lists = fc.array(fc.nat(30), { minLength: 40, maxLength: 60 });
  const pairs = fc.oneof(fc.tuple(document, document), fc.tuple(lists, lists));
  fc.assert(
    fc.property(pairs, ([before, after]) => patched(before, after) === JSON.stringify(after)),
    { seed: 1, numRuns: 1500 },
  );
});

test('a patch from unparsed text gives the same text too, wherever a list was edited', () => {
  const item = fc.constantFrom(1, 11, ',1', '1,', [1, 1], { a: [1] }, '"],[', null);
  const edit = fc.tuple(fc.oneof(fc.nat(400), fc.constantFrom(0, 127, 128, 256)), fc.nat(130), fc.array(item));
  const list = fc.tuple(fc.array(item, { minLength: 1 }), fc.constantFrom(0, 1, 128, 256, 300, 400));
  const edited = fc.tuple(list, fc.array(edit, { maxLength: 2 })).map(([[items, length], edits]) => {
    const before = Array.from({ length }, (_, at) => items[at % items.length]);
    return [before, edits.reduce((list, [at, removed, added]) => list.toSpliced(at, removed, ...added), before)];
  });
  const property = fc.property(fc.oneof(edited, edited, fc.tuple(document, document)), ([before, after]) => {
    const patch = diff({ a: new Unparsed(JSON.stringify(before), JSON.parse) }, { a: after });
    return JSON.stringify(applyPatch({ a: before }, throughJson(patch))) === JSON.stringify({ a: after });
  });
  fc.assert(property, { seed: 1, numRuns: 4000 });
});

test('only the changed part of an unparsed list is parsed', () => {
  const parsed = [];
  const parse = (json) => JSON.parse(parsed[parsed.push(json) - 1]);
  const patch = diff(new Unparsed(JSON.stringify(records(5000)), parse), records(5000).with(2500, { id: -1 }));
  expect(JSON.parse(parsed[0]).length).toBeLessThan(300);
  expect(JSON.stringify(patch).length).toBeLessThan(200);
});

test('what is no JSON comes out as JSON.stringify has it', () => {
  const before = { same: 1, gone: 2, date: {}, map: {}, list: [1, 2, 3, 4], empty: {} };
  const list = Object.assign([1, undefined, Number.NaN], { 4: () => {} });
  const after = { same: 1, gone: undefined, date: new Date(0), map: new Map(), list, empty: { toJSON: () => 5 } };
  expect(patched(before, after)).toBe(JSON.stringify(after));
});

test.each([
  ['edits at both ends', (list) => list.with(0, { id: -1 }).with(-1, { ...list.at(-1), name: 'Other' })],
  ['a removal at the start', (list) => list.slice(1)],
  ['an insertion at the start', (list) => [{ id: -1 }, ...list]],
  ['a removal of many', (list) => list.slice(500)],
])('%s of 5,000 records take under 2 KB', (_name, change) => {
  const after = change(records(5000));
  expect(patched(records(5000), after)).toBe(JSON.stringify(after));
  expect(JSON.stringify(diff(records(5000), after)).length).toBeLessThan(2000);
});

test('a trace stores its state as a difference from a large fixture, and is read whole', async () => {
  await using trial = await prepareTrial({
    task: { fixtures: { customers: 'fixtures/customers.json' } },
    files: {
      'fixtures/customers.json': records(1000),
      'tools.ts': `export default { rename: { description: 'Renames', effect: 'write', parameters: { type: 'object' },
        run: (_args, { state }) => { state.customers[7].name = 'New'; } } };`,
    },
    model: [call('rename')],
  });
  const { trace } = await trial.attempt();
  expect(trace.final_state).toEqual({ customers: records(1000).with(7, { id: 7, name: 'New', tags: ['a'] }) });
  const stored = await trial.store.objects.get(trial.store.keys().find((name) => name.includes('/traces/')));
  expect(stored.length).toBeLessThan(4000);
});
