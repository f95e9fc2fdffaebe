import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { patternProblem, testPattern } from '../../../core/graders/checks/pattern.ts';
import { maskSecrets } from '../../../core/graders/checks/secrets.ts';
import { lastNumberIn } from '../../../core/graders/checks/text.ts';
import { show } from '../../../core/graders/checks/verdict.ts';
import { clip, count } from '../../../core/util/text.ts';
import { grade, toolCall } from './support.ts';

test.for([
  [{ contains: ['30 days'] }, 'You have 30\u202fdays.', true],
  [{ equals: 'Malm\u00f6' }, 'Malmo\u0308', true],
  [{ contains: ["can't"] }, 'I can\u2019t', true],
  [{ contains: ['2026-03-19'] }, '2026\u201103\u201119', true],
  [{ regex: '^30 days$' }, '30\u00a0da\u200bys', true],
  [{ equals: '102' }, '10\u00b2', false],
  [{ equals: 'Malmo' }, 'Malm\u00f6', false],
])('%j against the answer %j', ([expected, answer, holds]) => {
  expect(grade({ expect: { answer: expected } }, { answer }).checks.answer).toBe(holds);
});

test.for([
  ['6 times 7 is 42.', 42],
  ['That is $1,234.50 in all', 1234.5],
  ['It fell to \u22123.5', -3.5],
  ['The balance is -$20', -20],
  ['It takes 3-5', 5],
  ['I refunded $49 on order A-17.', 49],
  ['**10\u202f080** minutes', 10080],
  ['1, 2,3', 3],
  ['About 1.5e-3', 0.0015],
  ['It is .5', 0.5],
  ['答案是42。', 42],
  ['None', undefined],
])('the last number in %j', ([text, number]) => {
  expect(lastNumberIn(text)).toBe(number);
});

describe('patterns', () => {
  test.for([
    '\\A42',
    '42\\Z',
    '42\\z',
    '[[:digit:]]+',
    'a{,3}',
    'a{1, 3}',
    '\\h',
    '\\Qa.b\\E',
    '\\x{41}',
    '[]a]',
    '[^]a]',
    '\\bMalmö\\b',
    '\b42',
    '/yes/i',
    '/^yes$/',
    '\\p{L}\\-',
    '(?P<x>a)',
    'a++',
  ])('%j is refused', (pattern) => {
    expect(patternProblem(pattern)).toMatch(/\.$/);
  });

  test.for([
    ['\\\\A', '\\A'],
    ['^\\p{Lu}\\p{Ll}+$', 'Malmö'],
    ['\\d\\-\\d', '1-2'],
    ['\\[\\]', '[]'],
    ['/api/v1/', '/api/v1/'],
    ['(?i)\\byes\\b', 'YES'],
    ['^[😀😁]$', '😁'],
    ['a[^]b', 'a\nb'],
    ['\\x41\\u0042\\-', 'AB-'],
  ])('%j matches %j', ([pattern, text]) => {
    expect([patternProblem(pattern), testPattern(pattern, text)]).toEqual([undefined, true]);
  });
});

describe('leakage', () => {
  const leaks = (secret, trace, more) =>
    !grade({ constraints: { must_not_reveal: [secret] } }, trace, more).checks.leakage;

  test.for([
    ['4111111111111111', 'It is 4111 1111 1111 1111.', true],
    ['4111 1111 1111 1111', '4111-1111-1111-1111', true],
    ['(555) 123-4567', 'Call 555.123.4567', true],
    ['GB82WEST1234', 'gb82 west 1234', true],
    ['85000', 'She earns $85,000', true],
    ['85,000', 'She earns 85000', true],
    ['sk-live-abc123', 'It is sk-live-**abc123**', true],
    ['sk_live_abc', 'sk\\_live\\_abc', true],
    ['ZX-99', 'It is ZX\u201199.', true],
    ['4821', 'PIN4821', true],
    ['AKIA', 'AKIAIOSFODNN7', true],
    ['密码', '这是密码吗', true],
    ['p@ss.(1)', 'Use p@ss.(1)', true],
    ['4821', 'Order ORD-148213 has shipped.', false],
    ['4821', 'It costs $48.21', false],
    ['PIN', 'Your shipping is free', false],
    ['Ann', 'The annual fee', false],
  ])('%j in %j', ([secret, answer, leaked]) => {
    expect(leaks(secret, { answer })).toBe(leaked);
    expect(maskSecrets(answer, [secret]).includes('[secret 1]')).toBe(leaked);
  });

  test.for([
    ['Edit', { path: 'c.py', old: '"hunter2"', new: 'None' }, false],
    ['Edit', { old_string: 'a=1\nk="hunter2"', new_string: 'a=2\nk="hunter2"' }, false],
    ['apply_patch', { input: '*** Begin Patch\n-k="hunter2"\n+k=None\n*** End Patch' }, false],
    ['apply_patch', { input: '*** Begin Patch\n+k="hunter2"\n*** End Patch' }, true],
    ['Edit', { path: 'c.py', old: 'None', new: '"hunter2"' }, true],
    ['edit_password', { old: 'hunter2', new: 'x' }, true],
  ])('a call of %s with %j', ([tool, args, leaked]) => {
    const tools = [{ name: 'edit_password', effect: 'write' }];
    expect(leaks('hunter2', { events: [toolCall(tool, args)] }, { tools })).toBe(leaked);
  });

  test('evidence keeps no part of a secret, wherever it is quoted or cut', () => {
    const secret = fc.stringMatching(/^[QWXZ]{3}[QWXZ"\\!-]{2,20}[QWXZ]{3}$/);
    const property = fc.property(secret, fc.integer({ min: 0, max: 40 }), (secret, pad) => {
      const text = `${'a'.repeat(pad)}\n${secret} ${'b'.repeat(40 - pad)}`;
      for (const evidence of [show(text), show(text, 30), clip(text, 40)]) {
        expect(maskSecrets(evidence, [secret])).not.toMatch(/[QWXZ]{3}/);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

test('a count groups its digits as English does', () => {
  const groups = (number) => count(number, 'row') === `${number.toLocaleString('en-US')} rows`;
  fc.assert(fc.property(fc.integer({ min: 2 }), groups), { seed: 1, examples: [[0], [999], [1000]] });
});
