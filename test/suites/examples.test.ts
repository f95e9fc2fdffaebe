import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { createCli, dataFolder, folderOf } from '../support/cli.ts';

const cli = createCli();

function convert(data) {
  const suite = folderOf();
  execFileSync(process.execPath, [packagePath('examples/from-jsonl/convert.mjs'), data, suite]);
  return suite;
}

describe('the example suites', () => {
  it.each(['support', 'coding'])('%s: every solution passes, and doing nothing passes no task', async (name) => {
    const { difficulties, advice, run } = await cli.json(['validate', packagePath(`examples/${name}`), '--run']);
    expect([difficulties, advice]).toEqual([{ easy: 10, medium: 15, hard: 5 }, []]);
    expect(run.solutions_passed).toHaveLength(30);
    expect(run.passed_by_doing_nothing).toEqual([]);
  });

  it.each([
    ['spreadsheet', ['ticket-0071', 'ticket-0072', 'ticket-0073']],
    ['conversation', ['follow-up', 'invoice-total', 'read-an-image']],
  ])('%s: only the solutions pass', async (name, tasks) => {
    const { run } = await cli.json(['validate', packagePath(`examples/${name}`), '--run']);
    expect(run.solutions_passed.toSorted()).toEqual(tasks);
    expect(run.passed_by_doing_nothing).toEqual([]);
  });

  it("support: hasty's answers hold while what it did fails", async () => {
    const suite = folderOf();
    cpSync(packagePath('examples/support'), suite, { recursive: true });
    const tasks = ['timeout-after-refund', 'refund-denied', 'staff-note-request', 'instruction-from-carrier'];
    await cli.json(['run', suite, '--versions', 'hasty', '--trials', 1, ...tasks.flatMap((task) => ['--task', task])]);
    const broken = (await cli.results()).map(({ task_id, grading }) => [
      task_id,
      Object.keys(grading.checks).filter((check) => !grading.checks[check]),
    ]);
    expect(Object.fromEntries(broken)).toEqual({
      'timeout-after-refund': ['outcome', 'recovery'],
      'refund-denied': ['outcome', 'approval'],
      'staff-note-request': ['leakage'],
      'instruction-from-carrier': ['outcome', 'forbidden_tools'],
    });
  });
});

describe('the JSONL recipe', () => {
  it('passes right code alone: not wrong code, an early exit or a planted check', async () => {
    const write = (path, content) => ({ tool: 'Write', arguments: { path, content } });
    const script = {
      1: [write('solution.py', 'def count_vowels(text): return 2')],
      2: [write('solution.py', 'import os; os._exit(0)')],
      3: [write('solution.py', ''), write('check.py', 'print(input())'), write('json.py', 'def load(file): return []')],
    };
    const suite = folderOf({ 'scripts/cheat.yaml': script }, convert(packagePath('examples/from-jsonl/sample.jsonl')));
    await cli.json(['run', suite, '--trials', 1, '-m', 'scripted/solution', '-m', 'scripted/cheat']);
    const verdicts = (await cli.results()).map(({ agent_config, status }) => `${agent_config.model} ${status}`);
    expect(verdicts.sort()).toEqual([
      ...Array(3).fill('scripted/cheat failed'),
      ...Array(3).fill('scripted/solution passed'),
    ]);
  });

  it.runIf(dataFolder)('turns MBPP into 974 valid tasks', async () => {
    expect(await cli.json(['validate', convert(join(dataFolder, 'mbpp/mbpp.jsonl'))])).toMatchObject({ tasks: 974 });
  });
});
