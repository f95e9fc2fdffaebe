import { relative } from 'node:path';
import type { Command } from 'commander';
import { type PromoteOptions, promoteTrial } from '../../api/promote.ts';
import { shellWord } from '../../core/util/shell.ts';
import { count } from '../../core/util/text.ts';
import { addTrialArguments } from '../flags.ts';
import { print, printJson } from '../output.ts';

export default function promote(command: Command): void {
  addTrialArguments(command)
    .requiredOption('--suite <suite>', 'The suite that gets the new task')
    .option('--name <id>', "The new task's id (default: promoted- and the trace's)")
    .option('--json', 'Print JSON')
    .action(act);
}

async function act(reference: string, taskId: string, flags: PromoteOptions & { json?: boolean }): Promise<void> {
  const promoted = await promoteTrial(reference, taskId, flags);
  const { task_id, task_file, recording_file, task, masked, text } = promoted;
  if (flags.json) return printJson({ format: 1, task_id, task_file, recording_file, task, masked });
  const shown = (file: string): string => (relative('.', file).startsWith('..') ? file : relative('.', file));
  const report = [
    `Wrote ${shown(task_file)}:\n\n${text}`,
    `Wrote ${shown(recording_file)}, with ${count(promoted.recording.length, 'call')}.`,
    ...promoted.advice,
    `To run it: passk run ${shellWord(shown(task_file))}${promoted.hasVersions ? '' : ' -m PROVIDER/MODEL'}`,
  ];
  print(...report);
}
