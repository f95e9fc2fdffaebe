import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { ensureTemporal } from '../../core/local/index.ts';
import { isLive, type Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import { connectStore } from '../open-store.ts';
import { Launches } from './launches.ts';
import { RUN_ARGUMENT } from './options.ts';
import { appendResults } from './results-file.ts';

/** Gives the sentence that says what came of it. */
type Halt = (store: Store, run: Run, launches: Launches) => Promise<string>;

const CANCEL_WAIT_MS = 30_000;

export function defineHalt(command: Command, halt: Halt): void {
  command
    .argument(...RUN_ARGUMENT)
    .option('--json', "Print the run's state as JSON")
    .action(async (reference: string, flags: { json?: boolean }) => {
      const store = await connectStore();
      const run = await store.runs.resolve(reference);
      await using launches = new Launches(await ensureTemporal(), run);
      const outcome = await halt(store, run, launches);
      await appendResults(store, run);
      const { state } = await store.runs.getControl(run.run_id);
      console.log(flags.json ? JSON.stringify({ format: 1, run_id: run.run_id, state }) : outcome);
    });
}

// Both store first and then look for the workflow: one that starts too late to be found reads the store as it opens.

export const pauseRun: Halt = async (store, { run_id }, launches) => {
  // Where Temporal does not answer, this throws before the store says what the workflow never heard.
  await launches.find();
  const control = await store.runs.updateControl(run_id, (stored) => (isLive(stored) ? { state: 'paused' } : {}));
  if (!isLive(control)) return `Run ${run_id} has already ended.`;
  if (await launches.findOurs()) await launches.signal('pause');
  return `Run ${run_id} is paused. Trials in flight will finish. To carry on: passk resume ${run_id}`;
};

export const cancelRun: Halt = async (store, { run_id }, launches) => {
  const [control, earlier] = await Promise.all([store.runs.getControl(run_id), launches.findOurs()]);
  if (!earlier && !isLive(control)) return `Run ${run_id} has already ended.`;
  await store.runs.updateControl(run_id, { state: 'cancelled', reason: null });
  const launch = await launches.findOurs();
  if (launch) {
    await launches.cancel();
    const ended =
      (await launches.isPolled(launch)) &&
      (await Promise.race([launches.awaitEnd(launch.execution), sleep(CANCEL_WAIT_MS, false, { ref: false })]));
    // A workflow winds down only with the help of a worker, and of every worker that has one of its trials.
    if (!ended) await launches.terminate('Cancelled while a worker did not answer');
  }
  return `Run ${run_id} is cancelled, and its results are kept. To carry on: passk resume ${run_id}`;
};
