import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { requireVersion, resolveRun } from '../../api/run-reference.ts';
import { baselineOf, baselineText } from '../../core/report/baseline.ts';
import { BASELINE_FILE } from '../../core/report/baseline-file.ts';
import { oneLine, printJson } from '../../core/report/render/screen.ts';
import { type RunSide, trialsIn } from '../../core/report/side.ts';
import { trialsInWords } from '../../core/report/words.ts';
import { readSide, readTally } from '../../core/runs/read-report.ts';
import { messageOf, UsageError } from '../../core/schemas/errors.ts';
import { findLayout } from '../../core/suite/layout.ts';
import { count } from '../../core/util/text.ts';

interface Options {
  suite: string;
  force?: boolean;
  json?: boolean;
}

export default function baseline(command: Command): void {
  command
    .command('pin')
    .description(`Write ${BASELINE_FILE} in a suite, for later runs to be held to`)
    .argument('<run>', 'RUN or RUN:VERSION')
    .requiredOption('--suite <suite>', "The suite's folder")
    .option('--force', 'Pin the scored trials of an incomplete run')
    .option('--json', 'Print what was pinned as JSON')
    .action(pin);
}

async function pin(reference: string, options: Options): Promise<void> {
  const file = join(findLayout(options.suite).folder, BASELINE_FILE);
  const store = await connectStore();
  const { run, version: named } = await resolveRun(store, reference);
  const version = requireVersion({ run, version: named });
  const side = await readSide(store, await readTally(store, run), version);
  requireScores(side, options);

  const pinned = baselineOf(run, version, side);
  await replaceFile(file, baselineText(pinned));
  const { run_id, tasks, summary } = pinned;
  if (options.json) return printJson({ file, run_id, version: version.name, tasks: tasks.length, summary });
  const size = `${count(tasks.length, 'task')}, ${trialsInWords({ trials: trialsIn(side) })}`;
  console.log(oneLine(`Pinned ${run_id}:${version.name} (${size}).`));
  console.log(oneLine(`Commit ${file}: later runs of the suite are held to it.`));
}

function requireScores(side: RunSide, { force }: Options): void {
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
