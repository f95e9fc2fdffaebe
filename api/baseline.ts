import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Baseline } from '../core/report/baseline.ts';
import { baselineOf, baselineText } from '../core/report/baseline.ts';
import { BASELINE_FILE } from '../core/report/baseline-file.ts';
import { type RunSide, trialsIn } from '../core/report/side.ts';
import type { TrialCounts } from '../core/report/types.ts';
import { trialsInWords } from '../core/report/words.ts';
import { readSide, readTally } from '../core/runs/read-report.ts';
import { messageOf, UsageError } from '../core/schemas/errors.ts';
import { findLayout } from '../core/suite/layout.ts';
import { connectStore } from './open-store.ts';
import { requireVersion, resolveRun } from './run-reference.ts';

interface PinOptions {
  /** The suite's folder. */
  suite: string;
  /** Pins the scored trials of an incomplete run. */
  force?: boolean;
}

/** Writes the results of `RUN[:VERSION]` into a suite, as the baseline of its later runs. */
export async function pinBaseline(
  reference: string,
  options: PinOptions,
): Promise<{ file: string; baseline: Baseline; trials: TrialCounts; version: string }> {
  const file = join(findLayout(options.suite).folder, BASELINE_FILE);
  const store = await connectStore();
  const { run, version: named } = await resolveRun(store, reference);
  const version = requireVersion({ run, version: named });
  const side = await readSide(store, await readTally(store, run), version);
  requireScores(side, options);

  const pinned = baselineOf(run, version, side);
  await replaceFile(file, baselineText(pinned));
  return { file, baseline: pinned, trials: trialsIn(side), version: version.name };
}

function requireScores(side: RunSide, { force }: PinOptions): void {
  const trials = trialsIn(side);
  const state = `${side.run_id}:${side.version} has ${trialsInWords({ trials })}`;
  const finish = `Finish it with \`passk ${trials.pending > 0 ? 'resume' : 'retry'} ${side.run_id}\``;
  if (side.tasks.length === 0) throw new UsageError(`Nothing can be pinned: ${state}. ${finish}.`);
  if (trials.errored + trials.pending === 0 || force) return;
  throw new UsageError(`The run is incomplete: ${state}. ${finish}, or pin its scored trials with --force.`);
}

/** The old baseline stays whole until the new one is. */
async function replaceFile(file: string, text: string): Promise<void> {
  try {
    await writeFile(`${file}.new`, text);
    await rename(`${file}.new`, file);
  } catch (cause) {
    throw new UsageError(`Cannot write ${file}: ${messageOf(cause)}`, { cause });
  }
}
