import type { Command } from 'commander';
import { adviceOn, countByDifficulty } from '../../api/validate/advice.ts';
import { checkSuite } from '../../api/validate/check-suite.ts';
import type { Proof } from '../../api/validate/prove.ts';
import { printJson } from '../../core/report/render/screen.ts';
import { inspectSuite } from '../../core/suite/load.ts';
import { SuiteError } from '../../core/suite/problems.ts';
import { count, printable } from '../../core/util/text.ts';
import { EXIT } from '../exit-status.ts';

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
  const inspection = await inspectSuite(path);
  const specs = await checkSuite(inspection);
  inspection.problems.throwIfAny();
  const { suite } = inspection.loaded;
  const difficulties = countByDifficulty(suite.tasks);
  const versions = suite.versions.map(({ name }) => name);
  const tools = specs.map(({ name }) => name);
  const advice = inspection.isWhole ? [...adviceOn(suite, specs)] : [];

  if (!flags.json) {
    const mix = Object.entries(difficulties).map(([level, tasks]) => `${tasks} ${level}`);
    const sizes = `${count(suite.tasks.length, 'task')} (${mix.join(', ')}), ${count(versions.length, 'version')}`;
    print([
      `${suite.name}: no errors in ${sizes}, ${count(tools.length, 'tool')}.`,
      ...advice.map((text) => `Advice: ${text}`),
    ]);
  }
  const proof = flags.run ? await (await import('../../api/validate/prove.ts')).prove(inspection.loaded) : null;
  if (proof?.solutions_failed.length) process.exitCode = EXIT.red;
  else if (proof?.unscored.length) process.exitCode = EXIT.incomplete;

  if (flags.json) {
    const sizes = { tasks: suite.tasks.length, difficulties, versions, tools };
    printJson({ format: 1, valid: !process.exitCode, suite: suite.name, ...sizes, errors: [], advice, run: proof });
  } else if (proof) print(describeProof(proof));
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

function print(lines: string[]): void {
  console.log(printable(lines.join('\n')));
}
