import { expect, test } from 'vitest';
import { fleetOf, hostAndPort, startRelay } from '../fleet/support.ts';
import { gateAfter, suiteOf, temporalAt, until } from '../runs/support.ts';
import { shared, sharedServices } from '../services/support.ts';
import { uniqueName } from '../support/cli.ts';

test.concurrent.for(['another worker joins', 'the store comes back'])(
  'a run whose worker loses the store, with trials and bookkeeping under way, ends with no retry once %s',
  async (recovery) => {
    const gate = gateAfter(0);
    await using fleet = await fleetOf(gate.script);
    using relay = await startRelay(hostAndPort(shared.s3_endpoint));
    const env = { ...sharedServices().store, PASSK_S3_ENDPOINT: `http://127.0.0.1:${relay.port}` };
    const worker = await fleet.startWorker(['--slots', 2], env);
    const id = uniqueName('run');
    const running = fleet.start(['run', suiteOf(6), '--queue', fleet.queue, '--retries', 0, '--run-id', id, '--json']);
    await until(() => fleet.provider.requests.length === 2);

    relay.cut();
    // The workflow records each resume in the store.
    await temporalAt(shared).workflow.getHandle(id).signal('resume');
    gate.open();
    await until(async () => (await (await worker.get('/readyz')).json()).troubles.store);
    if (recovery === 'the store comes back') relay.restore();
    else await fleet.startWorker();

    await until(() => running.child.exitCode !== null, 240);
    expect(JSON.parse((await running.ended).stdout).trials).toMatchObject({ passed: 6, errored: 0 });
  },
);
