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
import type { Run } from '../core/schemas/run.ts';
import { recordPin } from '../core/store/pins.ts';
import { findLayout } from '../core/suite/layout.ts';
import { connectStore } from './open-store.ts';
import { requireVersion, resolveRun } from './run-reference.ts';

interface PinOptions {
  /** The suite's folder. */
  suite: string;
  /** Pins the scored trials of an incomplete run. */
  force?: boolean;
}

/** Writes the results of each `RUN[:VERSION]`, pooled, into a suite, as the baseline of its later runs. */
export async function pinBaseline(
  [reference, ...further]: readonly [string, ...string[]],
  options: PinOptions,
): Promise<{ file: string; baseline: Baseline; trials: TrialCounts }> {
  const file = join(findLayout(options.suite).folder, BASELINE_FILE);
  const store = await connectStore();
  const sources = new Set<string>();

  async function read(each: string): Promise<{ run: Run; side: RunSide }> {
    const { run, version: named } = await resolveRun(store, each);
    const version = requireVersion({ run, version: named });
    const source = `${run.source_run_id ?? run.run_id}:${version.name}`;
    if (sources.has(source))
      throw new UsageError(
        `The trials of ${source} would count twice. Name each run once, and not beside a regrade of it.`,
      );
    sources.add(source);
    const side = await readSide(store, await readTally(store, run), version);
    requireScores(side, options);
    return { run, side };
  }

  const { run, side } = await read(reference);
  const others = (await Promise.all(further.map(read))).map((other) => other.side);
  const baseline = baselineOf(run, side, others);
  await replaceFile(file, baselineText(baseline));
  // The record only tells the viewer, so whoever may read the store but not write to it can still pin.
  await Promise.allSettled([side, ...others].map(({ run_id, version }) => recordPin(store, run_id, version)));
  return { file, baseline, trials: trialsIn(side, ...others) };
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
