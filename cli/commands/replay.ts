import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { addTrialArguments, resolveTrial } from '../../api/run-reference.ts';
import { ensureDocker } from '../../core/local/index.ts';
import { printJson } from '../../core/report/render/screen.ts';
import { createEngine } from '../../core/sandbox/engine.ts';
import type { Result } from '../../core/schemas/result.ts';
import { openDepot } from '../../core/store/depot.ts';
import { type Replay, replayTrial } from '../../core/trial/replay.ts';
import { clip, printable } from '../../core/util/text.ts';

export default function replay(command: Command): void {
  addTrialArguments(command)
    .option('--json', 'Print the outcome and the new trace as JSON')
    .action(async (reference: string, taskId: string, options: { trial: number; json?: boolean }) => {
      const store = await connectStore();
      const { run, entry, trace: recorded } = await resolveTrial(store, reference, taskId, options.trial);
      const engine = await createEngine({ dockerHost: await ensureDocker(), depot: openDepot(store) });
      const replayed = await replayTrial({ store, engine }, { run, index: entry.index, recorded }).finally(() =>
        engine.close(),
      );
      if (options.json) printJson({ diverged: replayed.divergence !== null, ...replayed });
      else console.log(printable(describe(entry.result, replayed)));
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
