import { expect, test } from 'vitest';
import { functionNamedIn } from '../../../core/graders/checks/function-name.ts';
import { codeBlocksIn } from '../../../core/graders/code/code-blocks.ts';
import { findInAnswer } from '../../../core/graders/code/find-source.ts';

test.for([
  ['Create a TypeScript function flip(s: string): string', 'flip'],
  ['Write a function called `add` that sums (two) numbers.', 'add'],
  ['Write a Python function is_even that uses abs(n).', 'is_even'],
  ['Implement the `slugify` function in O(n).', 'slugify'],
  ['Find the item(s) in a list. It must pass: assert find_all([1]) == [1]', undefined],
  ['def helper(x):\n    return x\n\ndef solve(xs):\n    """Sum."""', 'solve'],
  ['/* Doubles. */\nconst twice = (n) => {', 'twice'],
  ['Write a JavaScript function `const pluck = (arr)` like pick(arr).', 'pluck'],
  ['Implement is_even in Python.', undefined],
  ['Implement `is_even(n)` in Python.', 'is_even'],
  ['Write a function that reverses a list without using reverse().', undefined],
  ['Write a sort without the `sorted` function.', undefined],
  ['Write a sort, and do not call the function sorted().', undefined],
  ['Write a function flip(s) without using the function reverse().', 'flip'],
  ['Write a function encode(s), and write a function decode(s).', undefined],
  ['Given\ndef helper(x):\n    return x\nwrite something that doubles it.', undefined],
  ['Fix this:\ndef half(x):\n    return x // 2', 'half'],
  ['Complete this:\nclass Solution:\n    def twice(self, n):', 'twice'],
  ['Create my_module.py and test it.', undefined],
  ['Make encode(s) undo decode(s).', undefined],
  ['Write a function that (given a list) reverses it.', undefined],
])('the function in %j', ([prompt, name]) => {
  expect(functionNamedIn(prompt)).toBe(name);
});

test.for([
  ["```python\nx = '```'\n```", ["x = '```'\n"]],
  ['Here it is: ```python\nx = 1\n```\nThen: ```\ny = 2\n```', ['x = 1\n', 'y = 2\n']],
  ['```python\n# strips ```python\nx = 1\n```', ['# strips ```python\nx = 1\n']],
  ['````\n```\n````', ['```\n']],
  ['1. Run:\n\n   ```js\n   if (a)\n     b;\n   ```', ['if (a)\n  b;\n']],
  ['> ~~~\n> a\n> ~~~', ['a\n']],
  ['<answer>\r\n      ```\r\n      a\r\n      ```\r\n</answer>', ['a\n']],
  ['```js\nf()```\nDone.', ['f()']],
  ['Use ```f()```', []],
])('the code blocks in %j', ([text, blocks]) => {
  expect(codeBlocksIn(text)).toEqual(blocks);
});

test("an answer can use the prompt's imports and helpers, and never gets its stub", async () => {
  const prompt = 'from typing import (\n    List,\n)\n@cache\ndef half(x):\n    return x / 2\n\ndef f(xs: List):';
  const source = await findInAnswer('f', 'def f(xs: List):\n    return half(1)', prompt);
  expect(source.withDefinitionOf('List').withDefinitionOf('half').text).toBe(
    'from typing import (\n    List,\n)\n@cache\ndef half(x):\n    return x / 2\n\ndef f(xs: List):\n    return half(1)',
  );
});
