import { relative } from 'node:path';
import type { Command } from 'commander';
import { isNamed } from '../../domain/checks/calls.ts';
import { mask } from '../../domain/promote/mask.ts';
import { type Promotion, promoteTrace } from '../../domain/promote/promote-trace.ts';
import { shellWord } from '../../domain/shell.ts';
import type { Task } from '../../domain/task.ts';
import { taskOf } from '../../domain/task-of.ts';
import { count, printable } from '../../domain/text.ts';
import { connectStore } from '../open-store.ts';
import { addTask } from '../promote/add-task.ts';
import { addTrialArguments, resolveTrial } from '../report/reference.ts';
import { printJson } from '../report/screen.ts';
import { loadSuite } from '../suite/load.ts';

interface Flags {
  suite: string;
  trial: number;
  name?: string;
  json?: boolean;
}

export default function promote(command: Command): void {
  addTrialArguments(command)
    .requiredOption('--suite <suite>', 'The suite that gets the new task')
    .option('--name <id>', "The new task's id (default: promoted- and the trace's)")
    .option('--json', 'Print JSON')
    .action(act);
}

async function act(reference: string, taskId: string, flags: Flags): Promise<void> {
  const loaded = await loadSuite(flags.suite, { allowNoTasks: true });
  const store = await connectStore();
  const { run, entry, trace } = await resolveTrial(store, reference, taskId, flags.trial);
  const graded = taskOf(await store.suites.get(run.suite.hash), taskId);
  const broken = entry.result.grading.failures.map(({ check }) => check);
  const promotion = promoteTrace({ trace, graded, broken, defaults: loaded.suite.defaults });

  const origin = mask(taskId).value;
  const id = flags.name ?? `promoted-${origin.replace(/[^\w-]+/g, '-').slice(0, 80)}`;
  const fault = broken.length > 0 ? `, which broke: ${broken.join(', ')}` : '';
  const task = { description: `From ${origin} of run ${run.run_id}${fault}`, tags: ['promoted'], ...promotion.task };
  const { text, task_file, recording_file } = await addTask(loaded, id, task, promotion.recording);

  if (flags.json)
    return printJson({ format: 1, task_id: id, task_file, recording_file, task, masked: promotion.masked });
  const shown = (file: string): string => (relative('.', file).startsWith('..') ? file : relative('.', file));
  const report = [
    `Wrote ${shown(task_file)}:\n\n${text}`,
    `Wrote ${shown(recording_file)}, with ${count(promotion.recording.length, 'call')}.`,
    ...adviceOn(promotion, loaded.suite.defaults),
    `To run it: passk run ${shellWord(shown(task_file))}${loaded.suite.versions.length > 0 ? '' : ' -m PROVIDER/MODEL'}`,
  ];
  console.log(printable(report.join('\n')));
}

function adviceOn({ task, recording, masked }: Promotion, defaults: Task): string[] {
  const secrets = [count(masked.key, 'key'), count(masked.card, 'card number'), count(masked.email, 'e-mail')];
  const required = task.constraints?.must_call ?? defaults.constraints.must_call ?? [];
  const unrecorded = required.filter((name) => !recording.some((call) => isNamed(call, name)));
  const demandsWork =
    required.length > 0 ||
    [task, defaults].some((keys) => keys.expect?.answer ?? keys.expect?.answer_rubric ?? keys.verification);
  return [
    `Masked: ${secrets.join(', ')}.`,
    'Names, addresses and other personal data remain, so read both files before you commit them.',
    unrecorded.length > 0 &&
      `must_call names ${unrecorded.join(', ')}, which the trace never called. Add such a call to the recording, to answer an agent that does.`,
    !demandsWork &&
      'These checks only forbid. To fail an agent that does nothing, add constraints.must_call or expect.answer.',
  ].filter((line) => line !== false);
}
