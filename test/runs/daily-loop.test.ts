import { execFileSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore } from '../support/store.ts';

const cli = createCli();
const IDS = ['t0', 't1'];
const tasks = IDS.map((task_id) => ({
  task_id,
  input: 'Say Done',
  difficulty: 'easy',
  expect: { answer: { equals: 'Done' } },
}));
const scriptOf = (...answers) => Object.fromEntries(IDS.map((id, n) => [id, [[{ answer: answers[n] }]]]));
const repository = realpathSync(
  folderOf({
    'evals/config.json': { versions: { other: { model: 'scripted/nothing' }, mine: { model: 'scripted/mine' } } },
    'evals/tasks/all.json': tasks,
    'evals/scripts/mine.yaml': scriptOf('Done', 'Done'),
  }),
);
const suite = join(repository, 'evals');
const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.org', '-c', 'commit.gpgsign=false'];
const git = (...args) => execFileSync('git', [...identity, ...args], { cwd: repository, encoding: 'utf8' }).trim();
const planOf = (...flags) => cli.json(['run', suite, '--dry-run', ...flags]);
let good;
let broken;

beforeAll(async () => {
  git('init', '--quiet', '--initial-branch=main');
  git('add', '.');
  git('commit', '--quiet', '--message=First');
  good = await cli.json(['run', suite, '--versions', 'mine', '-k', 1]);
  await seedRun(await openTestStore(cli), { created_at: new Date().toISOString() });
  await cli.json(['baseline', 'pin', good.run_id, '--suite', suite]);
  folderOf({ 'scripts/mine.yaml': scriptOf('Done', 'Oops') }, suite);
  broken = await cli.json(['run', suite, '--pinned', '--against', 'main', '--decide', '-k', 10], { status: 1 });
}, 300_000);

test('a report names the commit, and whether the work tree differed from it', () => {
  const at = { commit: git('rev-parse', 'HEAD'), branch: 'main' };
  expect([good.git, broken.git]).toEqual([
    { ...at, dirty: false },
    { ...at, dirty: true },
  ]);
});

test('--against holds the version to its form at the ref, and leaves the repository alone', () => {
  expect(broken.version_names).toEqual(['mine@main', 'mine']);
  expect(broken.gate).toMatchObject({ verdict: 'RED', baseline: { run_id: broken.run_id, version: 'mine@main' } });
  expect(broken.gate.comparisons.map(({ broke }) => broke.map(({ task_id }) => task_id))).toEqual([['t1']]);
  expect(git('diff', '--name-only', 'HEAD')).toBe('evals/scripts/mine.yaml');
});

test.concurrent('"previous" passes over the runs of other suites', async () => {
  expect((await cli.json(['report', 'previous'])).run_id).toBe(good.run_id);
});

test.concurrent('--failed takes the tasks that failed', async () => {
  expect(await planOf('--failed', 'latest', '--pinned')).toMatchObject({ tasks: ['t1'], versions: ['mine'] });
});

test.concurrent.each([
  [['--failed', 'previous'], 'No task failed in previous'],
  [['--decide', '--versions', 'mine', '--no-baseline'], 'one version and no baseline'],
  [['--pinned', '--no-baseline'], '--pinned needs a baseline'],
  [['--against', 'absent'], 'has no commit "absent"'],
])('%j is refused', async (flags, message) => {
  expect(await cli.run(['run', suite, ...flags])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
