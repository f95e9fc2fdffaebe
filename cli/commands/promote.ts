import { relative } from 'node:path';
import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { addTrialArguments, resolveTrial } from '../../api/run-reference.ts';
import { isNamed } from '../../core/graders/checks/calls.ts';
import { addTask } from '../../core/importers/promote/add-task.ts';
import { mask } from '../../core/importers/promote/mask.ts';
import { type Promotion, promoteTrace } from '../../core/importers/promote/promote-trace.ts';
import { printJson } from '../../core/report/render/screen.ts';
import type { Task } from '../../core/schemas/task.ts';
import { taskOf } from '../../core/schemas/task-of.ts';
import { loadSuite } from '../../core/suite/load.ts';
import { shellWord } from '../../core/util/shell.ts';
import { count, printable } from '../../core/util/text.ts';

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
