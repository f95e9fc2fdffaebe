import fc from 'fast-check';
import { expect, test } from 'vitest';
import { revealedWords } from '../../../core/graders/checks/secrets.ts';
import { excerptOf, failureIn } from '../../../viewer/app/text/excerpt.ts';
import { formattedJson } from '../../../viewer/app/text/json.ts';

test('laid-out JSON has the value that it had', () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    const long = { padding: 'x'.repeat(80), value };
    const text = JSON.stringify(long);
    expect(formattedJson(text)).toMatch(/^\{\n {2}"padding"/);
    expect(JSON.stringify(JSON.parse(formattedJson(text)))).toBe(text);
  });
  fc.assert(property, { seed: 20 });
});

test('a small object or list stays on one line', () => {
  const laidOut = formattedJson(JSON.stringify({ note: 'x'.repeat(80), items: [{ id: 1 }, { id: 2 }] }));
  expect(laidOut.split('\n')[2]).toBe('  "items": [ { "id": 1 }, { "id": 2 } ]');
});

test('laying out JSON changes no number, and no key or its place', () => {
  const text = `{"b":12345678901234567890,"1":1.0,"b":"${'x'.repeat(80)}"}`;
  expect(formattedJson(text).replace(/\s/g, '')).toBe(text);
});

test.each([
  ['pytest', ['test_error_handling PASSED', '=== FAILURES ===', 'E  assert 1 == 2']],
  ['node:test', ['ok 1 - fails politely', 'not ok 2 - adds', '# fail 1']],
  ['go', ['=== RUN TestAdd', '--- FAIL: TestAdd (0.00s)', 'FAIL']],
  ['tsc', ['> tsc', 'a.ts(1,7): error TS2322: no', 'Found 1 error']],
  ['Python', ['ValueError: expected, and logged', 'Traceback (most recent call last):', 'KeyError: 1']],
])("finds the failure in %s's output", (_, lines) => {
  expect(failureIn(lines)).toBe(1);
});

test('an excerpt is a part of its text, from where it says', () => {
  const text = fc.array(fc.string({ maxLength: 300 })).map((lines) => lines.join('\n'));
  const property = fc.property(text, fc.oneof(fc.constantFrom('start', 'end'), fc.nat(12)), (whole, from) => {
    const { start, text: part } = excerptOf(whole, 3, from);
    expect(whole.slice(start, start + part.length)).toBe(part);
  });
  fc.assert(property, { seed: 20 });
});

test('leaked words are given as the agent spelled them', () => {
  expect(revealedWords(['4111111111111111', '4821'], ['Card 4111 1111 1111 1111, order 148213'])).toEqual([
    '4111 1111 1111 1111',
  ]);
});
