import { expect, it } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';

const TOOLS = `import { z } from 'zod';
const run = (args, { state }) => {
  state.posts = state.posts.filter(({ id }) => id !== args.id);
  return JSON.stringify(args);
};
const tool = { description: 'Remove a post', effect: 'write', run };
export default {
  remove: { ...tool, parameters: { type: 'object', properties: { id: { type: 'integer' } } } },
  remove_zod: { ...tool, parameters: z.object({ id: z.number() }) },
};`;

const code = (id, language, cases, source) => `
- task_id: ${id}
  input: Write f
  verification: { type: code, function: f, test_cases: [${cases}] }
  solution: [{ answer: ${JSON.stringify(`\`\`\`${language}\n${source}\n\`\`\``)} }]`;

const removal = (id, tool, post) => `
- task_id: ${id}
  input: Remove the first post
  fixtures: { posts: [{ id: 1790000000000000001 }, { id: 1790000000000000002 }] }
  expect: { final_state: { posts: [{ id: 1790000000000000002 }] } }
  solution: [{ tool: ${tool}, arguments: { id: ${post} } }]`;

it('carries exact numbers through the store to Python, JavaScript and the tools', async () => {
  const python = '{ input: [2.0, 12345678901234567891], expected: [float, 12345678901234567892, 2305843009213693952] }';
  const javascript = '{ args: [12345678901234567891, 2.0], expected: [12345678901234567892, 3, 2305843009213693952] }';
  const tasks = [
    code('pass-python', 'python', python, 'def f(x):\n    return [type(x[0]).__name__, x[1] + 1, 2.0 ** 61]'),
    code('fail-python', 'python', '{ input: 61, expected: 2305843009213693951 }', 'def f(n):\n    return 2 ** n'),
    code('pass-javascript', 'javascript', javascript, 'function f(a, b) { return [a + 1n, b + 1, 2 ** 61]; }'),
    code(
      'fail-javascript',
      'javascript',
      '{ input: 61, expected: 2305843009213693951 }',
      'const f = (n) => 2 ** n - 1;',
    ),
    removal('pass-tool', 'remove', '1790000000000000001'),
    removal('pass-zod', 'remove_zod', '1790000000000000001'),
    removal('fail-tool', 'remove', '1790000000000000002'),
  ];
  const cli = createCli();
  await cli.run([
    'run',
    folderOf({ 'tasks/all.yaml': tasks.join(''), 'tools.ts': TOOLS }),
    '-m',
    'scripted/solution',
    '-k',
    1,
  ]);

  const results = await cli.results();
  expect(results).toHaveLength(tasks.length);
  for (const result of results) expect(result.status, JSON.stringify(result)).toBe(`${result.task_id.slice(0, 4)}ed`);
  expect((await cli.run(['trace', 'latest', 'pass-tool'])).stdout).toContain('{"id":1790000000000000001}');
});
