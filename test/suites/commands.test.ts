import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';

const cli = createCli();
const checked = (command) => ({ input: 'Do it', verification: { type: 'command', command } });

describe('validate', () => {
  it('reports every error at once, with no Docker engine', async () => {
    const suite = folderOf({
      'tasks/a.yaml': 'input: x\nexpcet: {}',
      'tasks/b.yaml': 'input: x',
      'tasks/c.yaml': 'input: x\nconstraints:\n  must_call: [Bsh]',
      'baseline.json': '{',
    });
    const env = { DOCKER_HOST: `unix://${join(suite, 'none.sock')}` };
    const { status, stdout, stderr } = await cli.run(['validate', '.', '--json'], { cwd: suite, env });
    expect(status).toBe(2);
    expect(JSON.parse(stdout).errors.map(({ file, line }) => [file, line])).toEqual([
      ['baseline.json', undefined],
      ['tasks/a.yaml', 2],
      ['tasks/b.yaml', 1],
      ['tasks/c.yaml', 3],
    ]);
    expect(stderr).toContain('tasks/a.yaml:2: expcet: Unknown key. Did you mean "expect"?');
  });

  it('advises on a suite that is small or unstratified', async () => {
    const adviceOn = async (tasks) => (await cli.json(['validate', folderOf({ 'a.json': tasks })])).advice.join('\n');
    const guarded = { ...checked('true'), constraints: { irreversible_actions_require: 'approval' } };
    expect(await adviceOn([guarded])).toMatch(/at least 30.*\nNo difficulty.*approval check of 1 task cannot fail/s);
    expect(await adviceOn(Array(30).fill({ ...checked('true'), difficulty: 'easy' }))).toMatch(/few medium or hard/);
  });

  it('refuses a tool without an effect', async () => {
    const tools = "export default { a: { description: 'a', parameters: { type: 'object' }, run() {} } }";
    const { status, stderr } = await cli.run(['validate', folderOf({ 'a.json': checked('true'), 'tools.ts': tools })]);
    expect([status, stderr]).toEqual([2, expect.stringContaining('effect')]);
  });

  it('with --run, tells sound tasks from broken and empty ones, and leaves no mark', async () => {
    const suite = folderOf({
      'config.yaml': 'judge: { model: nobody/home }',
      'sound.json': { ...checked('test -f done'), solution: 'touch done' },
      'broken.json': { ...checked('test -f done'), solution: 'touch dnoe' },
      'empty.json': checked('true'),
    });
    const own = createCli();
    expect((await own.json(['validate', suite, '--run'], { status: 1 })).run).toMatchObject({
      solutions_passed: ['sound'],
      solutions_failed: [{ task_id: 'broken', evidence: expect.stringContaining('status 1') }],
      no_solution: ['empty'],
      passed_by_doing_nothing: ['empty'],
      unscored: [],
    });
    expect(existsSync(join(suite, 'results'))).toBe(false);
    expect((await own.run(['status', 'latest'])).status).toBe(2);
  });
});

describe('init', () => {
  it('writes a suite that passes with no key', async () => {
    const suite = join(folderOf(), 'new suite');
    expect((await cli.run(['init', suite])).status).toBe(0);
    const report = await cli.json(['run', suite, '--trials', 1]);
    expect(report.trials).toMatchObject({ planned: 3, passed: 3 });

    const task = join(suite, 'tasks/hard/refund-once.yaml');
    const schema = join(task, '..', /\$schema=(.*)/.exec(readFileSync(task, 'utf8'))[1]);
    expect(JSON.parse(readFileSync(schema, 'utf8')).title).toContain('task');
    expect(readFileSync(join(suite, '.gitignore'), 'utf8')).toContain('results/');
  });

  it.each(['config.yaml', 'tools.ts'])('writes nothing where it would replace %s', async (name) => {
    const folder = folderOf({ [name]: 'mine' });
    expect((await cli.run(['init'], { cwd: folder })).status).toBe(2);
    expect([readFileSync(join(folder, name), 'utf8'), existsSync(join(folder, 'tasks'))]).toEqual(['mine', false]);
  });

  it("with --ci, puts workflows at the repository's top and keeps those that are there", async () => {
    const repository = folderOf();
    mkdirSync(join(repository, '.git'));
    const { written } = await cli.json(['init', 'evals/agent', '--ci'], { cwd: repository });
    const [nightly, pullRequest] = written.slice(-2);
    const workflow = load(readFileSync(pullRequest, 'utf8'));
    expect(workflow).toMatchObject({ on: 'pull_request', env: { SUITE: 'evals/agent' } });
    expect(nightly).toMatch(/passk-[^/]+\/\.github\/workflows\/passk-nightly\.yml$/);

    const help = (await cli.run(['run', '--help'])).stdout;
    const commands = [nightly, pullRequest].map((path) => /passk run .*/.exec(readFileSync(path, 'utf8'))[0]);
    for (const flag of commands.join(' ').match(/--\w+/g)) expect(help).toContain(flag);

    writeFileSync(nightly, 'mine');
    expect(await cli.json(['init', 'evals/agent', '--ci'], { cwd: repository })).toMatchObject({ written: [] });
    expect(readFileSync(nightly, 'utf8')).toBe('mine');
  });
});
