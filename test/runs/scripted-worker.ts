import { trialAt } from '../../core/schemas/plan.ts';
import { startWorker } from '../../workers/worker.ts';
import { createCli, uniqueName } from '../support/cli.ts';
import { madeUpEntries } from '../support/results.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore } from '../support/store.ts';
import { temporalAt } from './support.ts';

/**
 * The real workflows and store, with this process as the worker and no sandbox. `script(plannedTrial)` decides each
 * trial: it returns true or false, or throws. The other options are those of `seedRun`.
 */
export async function scriptedRun(script, { control, ...options } = {}) {
  const cli = createCli();
  const [addresses, store] = await Promise.all([cli.json(['up']), openTestStore(cli)]);
  const temporal = temporalAt(addresses);
  const seeding = { trials: 1, traced: 0, outcomeOf: () => 'pending', ...options };
  const run = await seedRun(store, { ...seeding, control: { state: 'cancelled', concurrency: 8, ...control } });
  const started = [];
  const taskQueue = uniqueName('queue');

  async function runAttempt({ index }) {
    const planned = trialAt(run, index);
    started.push(index);
    const passed = await script(planned);
    const [{ result, spent_usd }] = madeUpEntries(run, () => passed, [planned]);
    await store.trials.commitRecord(run, index, { format: 1, trace: 'none', result, spent_usd });
    return { status: result.status, spent_usd };
  }
  const connection = { address: addresses.temporal_address, namespace: 'default' };
  const worker = await startWorker({
    temporal: connection,
    services: { store },
    queue: taskQueue,
    slots: 99,
    runAttempt,
  });
  const { run_id } = run;
  return {
    cli,
    store,
    run,
    started,
    temporal,
    start: (type = 'runSuite') => temporal.workflow.start(type, { taskQueue, workflowId: run_id, args: [{ run_id }] }),
    async [Symbol.asyncDispose]() {
      worker.drain();
      await worker.stopped;
      await temporal.connection.close();
    },
  };
}
