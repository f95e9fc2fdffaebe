import { readFileSync } from 'node:fs';
import { folderOf } from '../../support/cli.ts';

export const SHOP_FILES = {
  'shop/shop.mjs': readFileSync(new URL('./shop.mjs', import.meta.url)),
  'shop/state.json': { refunds: [], owner: 'ada' },
};

export const SHOP = {
  files: 'shop',
  mcp: 'node shop.mjs',
  state: 'cat state.json',
  effects: { refund: 'irreversible' },
};
export const HTTP_SHOP = { ...SHOP, command: 'node shop.mjs 8000', mcp: 'http://shop:8000/mcp' };

/** A suite of tasks by id, in which the agent is each task's `solution`. */
export function suiteOf(tasks, files = {}) {
  const lines = Object.entries(tasks).map(([task_id, task]) => JSON.stringify({ task_id, input: task_id, ...task }));
  return folderOf({
    'config.json': { name: 'services', trials: 1, versions: { only: { model: 'scripted/solution' } } },
    'tasks/all.jsonl': lines.join('\n'),
    ...files,
  });
}

/** Runs a suite, and gives a result of each task. */
export async function resultsOf(cli, suite, ...flags) {
  const { stderr, status } = await cli.run(['run', suite, ...flags]);
  if (status === 2) throw new Error(stderr);
  return Object.fromEntries((await cli.results()).map((result) => [result.task_id, result]));
}
