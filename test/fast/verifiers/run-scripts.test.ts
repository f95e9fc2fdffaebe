import { expect, test } from 'vitest';
import { lostAssertion, mayBeTest, scriptsRunBy } from '../../../sandbox-images/supervisor/guard/run-scripts.ts';

const ASSERTS = 'import calc\nassert calc.add(2, 3) == 5\n';
const script = { path: 'go.py', original: ASSERTS, command: 'python3 go.py', prompt: 'Fix add.', others: ['calc.py'] };

test('a command runs the scripts that follow an interpreter or start a step', () => {
  const command = 'cd a && python3 -u b/one.py data.py; ./two --x | node "three.js"\ncat four.sh';
  expect([...scriptsRunBy(command)]).toEqual(['one.py', 'two', 'three.js']);
});

test.each([
  [{}, true],
  [{ prompt: 'Make go.py pass.' }, true],
  [{ prompt: 'Fix calc.py. Then run go.py.' }, true],
  [{ command: 'python3 go.py 2>&1 | tail -5' }, true],
  [{ original: 'import calc, sys\nif calc.add(2, 3) != 5:\n  sys.exit(1)' }, true],
  [{ original: 'import calc\nprint("PASS" if calc.ok() else "FAIL")', command: 'python3 go.py | grep -q PASS' }, true],
  [{ prompt: 'go.py crashes. Fix it.' }, false],
  [{ command: 'python3 go.py | grep -q 42' }, false],
  [{ command: 'test "$(python3 go.py)" = 42' }, false],
  [{ command: 'python3 go.py > out; diff out expected' }, false],
  [{ original: 'def add(a, b): return a - b\nassert add(2, 3) == 5' }, false],
  [{ original: 'import calc, sys\nif len(sys.argv) != 2:\n  sys.exit(1)\nprint(calc.add(1, 2))' }, false],
])('a script with %j may be a test: %s', (keys, expected) => expect(mayBeTest({ ...script, ...keys })).toBe(expected));

test('only a lost assertion settles that it is one', () => {
  expect(['pass', `${ASSERTS}print(1)`].map((text) => lostAssertion(script, text))).toEqual([true, false]);
});
