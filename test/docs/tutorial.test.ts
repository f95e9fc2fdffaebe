import { exec } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

/** Each line of an `sh` block is a command. Any other block is a file, named by the paragraph before it. */
function stepsOf(page) {
  const tokens = new MarkdownIt().parse(page, {});
  return tokens.flatMap(({ type, info, content }, index) => {
    if (type !== 'fence') return [];
    if (info === 'sh') return content.match(/.+/g).map((command) => ({ command }));
    const path = tokens[index - 2].content.match(/^`(.+)`:$/)?.[1];
    if (!path) throw new Error(`The tutorial does not name the file that holds:\n${content}`);
    return [{ file: { [path]: content } }];
  });
}

/** The scripted model knows each ticket's team, but names only a team that its prompt lists. */
function triage({ system, prompt }) {
  const teams = { billing: /charged|invoice|card/, shipping: /parcel/ };
  return { text: Object.keys(teams).find((team) => system.includes(team) && teams[team].test(prompt)) ?? 'general' };
}

test('the tutorial leads from a repository to a gated pull request', async () => {
  const provider = await startProvider(triage);
  onTestFinished(provider.close);
  const cli = createCli(provider.env);
  const cwd = folderOf();
  const gitConfig = join(folderOf({ config: '[user]\nname = test\nemail = test@example.com\n' }), 'config');
  const env = { ...cli.env, GIT_CONFIG_GLOBAL: gitConfig, NODE: process.execPath, CLI: packagePath('dist/passk.js') };
  const shell = (command) =>
    new Promise((resolve) => {
      exec(`passk() { "$NODE" "$CLI" "$@"; }\n${command}`, { cwd, env }, (error, stdout, stderr) =>
        resolve({ status: error ? error.code : 0, output: stdout + stderr }),
      );
    });

  const steps = stepsOf(readFileSync(packagePath('docs/tutorial.md'), 'utf8'));
  for (const { file, command } of steps) {
    if (file) {
      folderOf(file, cwd);
      continue;
    }
    const { status, output } = await shell(command);
    expect(status, `${command}\n${output}`).toBe(Number(command.match(/# exits (\d)/)?.[1] ?? 0));
  }

  const [before, after] = await Promise.all(['previous', 'latest'].map((run) => cli.results(run)));
  expect(before.map(({ status }) => status)).toEqual(Array(18).fill('passed'));
  const failed = new Set(after.filter(({ status }) => status === 'failed').map(({ task_id }) => task_id));
  expect([...failed].sort()).toEqual(['charged-twice', 'expired-card', 'wrong-invoice']);
  expect(provider.requests.length).toBeLessThanOrEqual(36);
  const workflow = await shell('git show HEAD:.github/workflows/passk-pull-request.yml');
  expect(workflow.output).toContain('passk run "$SUITE" --pinned --decide');
});
