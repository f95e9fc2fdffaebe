import { expect, test } from 'vitest';
import { functionNamedIn } from '../../../core/graders/checks/function-name.ts';

test.for([
  ['Create a TypeScript function flip(s: string): string', 'flip'],
  ['Write a function called `add` that sums (two) numbers.', 'add'],
  ['Write a Python function is_even that uses abs(n).', 'is_even'],
  ['Implement the `slugify` function in O(n).', 'slugify'],
  ['Find the item(s) in a list. It must pass: assert find_all([1]) == [1]', 'find_all'],
  ['def helper(x):\n    return x\n\ndef solve(xs):\n    """Sum."""', 'solve'],
  ['/* Doubles. */\nconst twice = (n) => {', 'twice'],
  ['Write a JavaScript function `const pluck = (arr)` like pick(arr).', 'pluck'],
  ['Implement is_even in Python.', 'is_even'],
  ['Create my_module.py and test it.', undefined],
  ['Make encode(s) undo decode(s).', undefined],
  ['Write a function that (given a list) reverses it.', undefined],
])('the function in %j', ([prompt, name]) => {
  expect(functionNamedIn(prompt)).toBe(name);
});
