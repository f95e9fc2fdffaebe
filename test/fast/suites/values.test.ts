import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { matchesState, sameValue } from '../../../core/graders/checks/match.ts';
import { argumentErrors, argumentsOf } from '../../../core/schemas/arguments.ts';
import { parseJson } from '../../../core/schemas/exact-number.ts';
import { fingerprintOf } from '../../../core/schemas/fingerprint.ts';
import { canonicalJson } from '../../../core/schemas/json.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { hashJson } from '../../../core/util/hash.ts';
import { folderOf } from '../../support/cli.ts';

const load = (files) => loadSuite(folderOf({ 'config.yaml': 'name: values', ...files }));
const taskOf = async (text, name = 'a.yaml') => (await load({ [name]: text })).suite.tasks[0];
const codeTask = (cases) => `input: x\nverification: { type: code, function: f, test_cases: [${cases}] }`;

describe('a value under a key that takes text', () => {
  it('is the text that was typed', async () => {
    const typed = '20.00 True FALSE 4821e07 0x1F 0o17 +1555 1.10 .5 5. -0 007 42 4.5 12345678901234567891'.split(' ');
    const task = await taskOf(`input: x\nexpect: { answer: { contains: [${typed}] } }\nsolution: { reply: 1.0 }`);
    expect(task.expect.answer.contains).toEqual(typed);
    expect(task.solution).toEqual([{ answer: '1.0' }]);
  });

  it.each(['a.json', 'a.jsonl'])('is the text that was typed in %s', async (name) => {
    const task = await taskOf('{"input": "x", "expect": {"answer": {"contains": [20.00, 1E3, 0.0000001]}}}', name);
    expect(task.expect.answer.contains).toEqual(['20.00', '1E3', '0.0000001']);
  });

  it('keeps its spelling through defaults, aliases and keys, and is a number where one is wanted', async () => {
    const { suite } = await load({
      'config.yaml':
        'versions: { 4.10: { command: a, env: { V: &v 1.50 }, temperature: *v } }\ndefaults: { tags: 2.0 }',
      'a.yaml': 'input: x\ntrials: 2.0\nexpect: { final_state: { 1.10: True, paid: 49.50 } }',
    });
    expect(suite.versions).toEqual([{ name: '4.10', command: 'a', env: { V: '1.50' }, temperature: 1.5 }]);
    expect(suite.tasks[0]).toMatchObject({ tags: ['2.0'], trials: 2 });
    expect(suite.tasks[0].expect.final_state).toEqual({ '1.10': true, paid: 49.5 });
  });

  it.each([
    ['input: x\nexpect:\n  answer:\n    contains: #4711\n    regex: a', /a\.yaml:4: YAML reads #4711/],
    ['input: Close ticket #12 now\nexpect: { answer: { equals: a } }', /a\.yaml:1: YAML reads #12/],
    ['input: x\nconstraints:\n  must_not_reveal:\n    - a\n    - #fff', /a\.yaml:5: YAML reads #fff/],
    ['input: x\nexpect: { answer: { equals: NULL, regex: a } }', /expect\.answer\.equals: YAML reads this as empty/],
    ['input: x\nconstraints: { max_cost_usd: 12345678901234567891 }', /too large for this key/],
  ])('is refused where it would be lost: %j', async (text, message) => {
    await expect(taskOf(text)).rejects.toThrow(message);
  });

  it('may be followed by a comment, or hold a # in quotes or in a block', async () => {
    const text =
      'input: |\n  see #1\ntrials: 2 #two\nexpect: #checks\n  answer:\n    equals: a # b\n    contains: "b #2"';
    expect(await taskOf(text)).toMatchObject({
      input: 'see #1\n',
      expect: { answer: { equals: 'a', contains: ['b #2'] } },
    });
  });
});

describe('numbers', () => {
  it('reach the frozen suite exactly, from every kind of file', async () => {
    const big = '1790000000000000001';
    const { suite, blobs } = await load({
      'tasks/a.yaml': `${codeTask(`{ input: [2.0, 1e3, -0.0, ${big}], expected: ${'9'.repeat(400)} }`)}
fixtures: { a: fixtures/a.json, b: fixtures/b.yaml, c: fixtures/c.jsonl, d: [${big}, 2.0] }`,
      'fixtures/a.json': `[${big}, 2.0]`,
      'fixtures/b.yaml': `[${big}, 2.0]`,
      'fixtures/c.jsonl': `${big}\n2.0`,
      'scripts/s.yaml': `a: [{ tool: t, arguments: { id: ${big} } }]`,
    });
    const [task] = suite.tasks;
    const cases = `[{"args":[[2.0,1000.0,-0.0,${big}]],"expected":${'9'.repeat(400)}}]`;
    expect(JSON.stringify(task.verification.test_cases)).toBe(cases);
    expect(Object.values(task.fixtures).map((hash) => `${blobs.get(hash)}`)).toEqual(Array(4).fill(`[${big},2]`));
    expect(JSON.stringify(suite.scripts)).toContain(`{"id":${big}}`);
    expect(hashJson(parseJson(JSON.stringify(suite), { keepWholeFloats: true }))).toBe(hashJson(suite));
  });

  it("make 2.0 another suite than 2, and leave the task's fingerprint as it was", async () => {
    const [float, integer] = await Promise.all(
      ['2.0', '2'].map((n) => taskOf(codeTask(`{ input: ${n}, expected: 1 }`))),
    );
    expect(hashJson(float)).not.toBe(hashJson(integer));
    expect(fingerprintOf(float)).toBe(fingerprintOf(integer));
  });

  it('survive JSON, and match only the same integer', () => {
    const integers = fc.oneof(
      fc.bigInt(),
      fc.bigInt(-(2n ** 66n), 2n ** 66n),
      fc.nat(80).map((n) => 2n ** BigInt(n)),
    );
    fc.assert(
      fc.property(integers, fc.string({ unit: 'grapheme' }), (n, text) => {
        const json = (id) => `{"a":${JSON.stringify(text)},"id":${id}}`;
        const args = argumentsOf({ arguments: json(n) });
        expect(canonicalJson(args)).toBe(json(n));
        expect(argumentErrors({ parameters: { properties: { id: { type: 'integer' } } } }, args)).toBeUndefined();
        const others = [n, n + 1n, `"${n}"`].map((id) => parseJson(json(id)));
        expect(others.map((other) => matchesState(args, other))).toEqual([true, false, false]);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('match a whole float by its value', () => {
    const [two, avogadro] = parseJson('[2.0,6.022e23]', { keepWholeFloats: true });
    expect([sameValue(two, 2), sameValue(two, 3), sameValue(two, '2.0')]).toEqual([true, false, false]);
    expect(sameValue(avogadro, parseJson('602200000000000027262976'))).toBe(true);
  });
});
