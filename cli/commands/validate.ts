import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import type { Proof } from '../../api/validate/prove.ts';
import { validateSuite } from '../../api/validate/validate.ts';
import { SuiteError } from '../../core/suite/problems.ts';
import { count } from '../../core/util/text.ts';
import { EXIT } from '../exit-status.ts';
import { print, printJson } from '../output.ts';

interface Flags {
  run?: boolean;
  json?: boolean;
}

export default function validate(command: Command): void {
  command
    .argument('<suite>', 'A suite folder or a single task file')
    .option('--run', "Also run each task's solution, and list the tasks that doing nothing passes")
    .option('--json', 'Print JSON')
    .action(async (path: string, flags: Flags) => {
      try {
        await act(path, flags);
      } catch (error) {
        if (flags.json && error instanceof SuiteError) printJson({ format: 1, valid: false, errors: error.problems });
        throw error;
      }
    });
}

async function act(path: string, flags: Flags): Promise<void> {
  // By default V8 lets its heap grow to four times what is in use, which doubles the memory that a large table takes.
  setFlagsFromString('--heap-growing-percent=70');
  const { summary, prove } = await validateSuite(path);
  const { suite, tasks, difficulties, versions, tools, advice } = summary;
  if (!flags.json) {
    const mix = Object.entries(difficulties).map(([level, size]) => `${size} ${level}`);
    const sizes = `${count(tasks, 'task')} (${mix.join(', ')}), ${count(versions.length, 'version')}`;
    print(
      `${suite}: no errors in ${sizes}, ${count(tools.length, 'tool')}.`,
      ...advice.map((text) => `Advice: ${text}`),
    );
  }
  const proof = flags.run ? await (await import('../follow-run.ts')).withProgress(prove) : null;
  if (proof?.solutions_failed.length) process.exitCode = EXIT.red;
  else if (proof?.unscored.length) process.exitCode = EXIT.incomplete;

  if (flags.json) printJson({ format: 1, valid: !process.exitCode, ...summary, errors: [], run: proof });
  else if (proof) print(...describeProof(proof));
}

function describeProof(proof: Proof): string[] {
  const { solutions_passed: passed, solutions_failed: failed } = proof;
  const section = (heading: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : ['', heading, ...lines.map((line) => line.replace(/^/gm, '  '))];
  return [
    '',
    `Solutions: ${passed.length} passed, ${failed.length} failed. Doing nothing passes ${count(proof.passed_by_doing_nothing.length, 'task')}.`,
    ...section(
      `The solution fails. To see why: passk trace ${proof.run_id}:solution TASK`,
      failed.map(({ task_id, evidence }) => `${task_id}: ${evidence}`),
    ),
    ...section('Doing nothing passes. Add a check that needs the work done:', proof.passed_by_doing_nothing),
    ...section('No solution to run:', proof.no_solution),
    ...section(
      'Not scored, so not proven:',
      proof.unscored.map(({ task_id, version, error }) => `${task_id} (${version}): ${error}`),
    ),
  ];
}
