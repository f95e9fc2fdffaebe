import { createModels } from '../../core/models/models.ts';
import { startWorker } from '../../workers/worker.ts';
import { suiteOf, temporalAt } from '../runs/support.ts';
import { createCli, uniqueName } from '../support/cli.ts';
import { fakeSandbox } from '../support/fake-sandbox.ts';
import { openTestStore } from '../support/store.ts';

/** Runs `tasks` × `repeats` trials through the real workflows, trial code and store, with this process as the worker. */
export async function runWithoutSandbox({ tasks, repeats, concurrency, onStart }) {
  const cli = createCli();
  const addresses = await cli.json(['up']);
  const queue = uniqueName('queue');
  const engine = {
    async start() {
      onStart();
      return fakeSandbox();
    },
  };
  const worker = await startWorker({
    temporal: { address: addresses.temporal_address, namespace: 'default' },
    services: { store: await openTestStore(cli), models: createModels({}), engine },
    queue,
    slots: concurrency,
  });
  const suite = suiteOf(tasks, { task: () => ({ solution: [{ answer: 'Done' }] }) });
  const launch = ['run', suite, '-m', 'scripted/solution', '-k', repeats, '-j', concurrency, '--queue', queue];
  const report = await cli.json(launch).finally(worker.drain);
  await worker.stopped;
  return { report, measureHistories: () => measureHistories(addresses, report.run_id) };
}

/** Temporal knows the length of a shard's history, which spares fetching six events for every trial. */
async function measureHistories(addresses, runId) {
  const client = temporalAt(addresses);
  const ofRun = [];
  const ofChildren = [];
  let execution;
  do {
    const { events } = await client.workflow.getHandle(runId, execution).fetchHistory();
    ofRun.push(events.length);
    for (const event of events) {
      const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution;
      if (!child) continue;
      ofChildren.push((await client.workflow.getHandle(child.workflowId, child.runId).describe()).historyLength);
    }
    execution = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  } while (execution);
  await client.connection.close();
  const lengths = [...ofRun, ...ofChildren];
  return { longest: Math.max(...lengths), workflows: lengths.length, ofRun: ofRun.length };
}
