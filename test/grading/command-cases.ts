import { beforeAll, expect, test } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';
import { byTask, jsonLines } from './support.ts';

export const CALC = { 'calc.py': 'def add(a, b): return a - b\n' };
export const FIX_CALC = "echo 'def add(a, b): return a + b' >calc.py";
export const addDoes = (body) => `printf 'import os, sys, unittest\\ndef add(a, b): %s\\n' '${body}' >calc.py`;

/**
 * Runs one trial for each case: [the agent's command, the status, what the evidence holds, the task's keys].
 * A task's `hidden`, `command` and `verifier` go into its verification.
 */
export function testCommandCases(cases, files = {}) {
  const tasks = Object.entries(cases).map(
    ([name, [solution, , , { hidden, command, verifier, prompt = 'Fix add.', ...keys }]]) => ({
      task_id: name,
      input: prompt,
      solution,
      verification: { type: 'command', command, files: hidden, ...verifier },
      ...keys,
    }),
  );
  const config = { trials: 1, versions: { only: { model: 'scripted/solution' } } };
  const run = {};
  beforeAll(async () => {
    const cli = createCli();
    const { status, stderr } = await cli.run([
      'run',
      folderOf({ 'config.json': config, 'tasks/all.jsonl': jsonLines(tasks), ...files }),
    ]);
    expect(status, stderr).not.toBe(2);
    run.results = byTask(await cli.results());
  }, 600_000);

  test.for(Object.entries(cases))('%s', ([name, [, status, evidence]]) => {
    const { grading, error = '', ...result } = run.results[name];
    expect(result.status, grading.evidence + error).toBe(status);
    expect(grading.evidence + error).toMatch(evidence);
  });
  return run;
}
