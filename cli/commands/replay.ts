import type { Command } from 'commander';
import { replayStoredTrial } from '../../api/replay.ts';
import type { Result } from '../../core/schemas/result.ts';
import type { Replay } from '../../core/trial/replay.ts';
import { clip } from '../../core/util/text.ts';
import { addTrialArguments } from '../flags.ts';
import { print, printJson } from '../output.ts';

export default function replay(command: Command): void {
  addTrialArguments(command)
    .option('--json', 'Print the outcome and the new trace as JSON')
    .action(async (reference: string, taskId: string, options: { trial: number; json?: boolean }) => {
      const { recorded, replayed } = await replayStoredTrial(reference, taskId, options.trial);
      if (options.json) printJson({ diverged: replayed.divergence !== null, ...replayed });
      else print(describe(recorded, replayed));
    });
}

function describe(recorded: Result, { result, divergence }: Replay): string {
  const verdicts = [`Recorded: ${verdictOf(recorded)}`, `Replayed: ${verdictOf(result)}`];
  if (!divergence) return ['The replay matches the recorded trial. No provider was called.', ...verdicts].join('\n');
  const indented = (text: string): string => clip(text.trimEnd(), 1_000).replace(/^/gm, '    ');
  return [
    `The replay diverges ${divergence.step === null ? 'at the end' : `at step ${divergence.step}`}, in ${divergence.what}.`,
    `  then:\n${indented(divergence.recorded)}`,
    `  now:\n${indented(divergence.replayed)}`,
    ...verdicts,
  ].join('\n');
}

function verdictOf(result: Result | null): string {
  if (result?.status === 'passed') return 'passed';
  if (result?.status !== 'failed') return 'no rule check failed, and no judge has spoken';
  return `failed (${result.grading.failures.map(({ check }) => check).join(', ')})`;
}
