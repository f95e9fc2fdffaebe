// Adds a set of histories for replay.test.ts: `npx tsx test/runs/save-histories.ts NAME`, after `npm run build`.
import { mkdirSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { packagePath } from '../../core/package-path.ts';
import { createCli, uniqueName } from '../support/cli.ts';
import setUp from '../support/global-setup.ts';
import { DONE, gateAfter, harnessOf, historiesOf, temporalAt, until } from './support.ts';

/** Leaves out what tells of the machine. Replay needs a queue's name, but compares none. */
function scrub(key, value) {
  if (key === 'taskQueue') return { name: 'queue' };
  return ['identity', 'stackTrace', 'memo'].includes(key) ? undefined : value;
}

const [name] = process.argv.slice(2);
if (!name) throw new Error('Name the set, as after the version that is being released.');
await setUp();
const temporal = temporalAt(await createCli().json(['up']));
const saved = [];

async function save(runId) {
  for await (const { workflowId, history } of historiesOf(temporal, runId)) {
    saved.push({ workflowId, history: JSON.parse(historyToJSON(history), scrub) });
  }
}

/** Hand-over between shards, a pause, new settings, an errored trial and its retry. */
async function pausedAndRetried() {
  const gate = gateAfter(2, ({ prompt }) => (prompt === 't1' ? { status: 500 } : DONE));
  await using harness = await harnessOf(9, gate.script);
  const run = harness.start(harness.run('--shard-size', 3, '-j', 2, '--retries', 0));
  await until(() => harness.prompts().length === 4);
  await harness.cli.json(['pause', harness.id]);
  gate.open();
  await until(() => /paused.* 0 in flight/.test(run.output.stderr));
  await harness.cli.json(['resume', harness.id, '-j', 4], { status: 3 });
  await run.ended;
  await save(harness.id);
  harness.script = () => DONE;
  await harness.cli.json(['retry', harness.id]);
  await save(harness.id);
}

/** A spent budget, then a worker that leaves its trials to another, then a cancel. */
async function stoppedAndCancelled() {
  await using harness = await harnessOf(8, () => DONE);
  await harness.cli.json(harness.run('--shard-size', 2, '-j', 1, '--budget', 0.03), { status: 3 });
  await save(harness.id);

  harness.script = gateAfter(0).script;
  const queue = uniqueName('queue');
  const leaving = harness.start(['worker', '--queue', queue, '--drain-seconds', 0]);
  const run = harness.start(['resume', harness.id, '--budget', 1, '-j', 2, '--queue', queue]);
  // The image goes to the store first, which can take minutes.
  await until(() => harness.prompts().length === 5, 600);
  leaving.child.kill('SIGTERM');
  harness.start(['worker', '--queue', queue]);
  await until(() => harness.prompts().length === 7);
  run.child.kill('SIGINT');
  await run.ended;
  await save(harness.id);
}

/** Several rounds of --decide, with a first round that is long enough for a heartbeat. */
async function decided() {
  const versions = { old: { model: 'local/model' }, new: { model: 'local/worse' } };
  const gate = gateAfter(1, ({ model }) => (model === 'worse' ? { text: 'Wrong' } : DONE));
  await using harness = await harnessOf(2, gate.script, { config: { versions } });
  const run = harness.start(harness.run('--decide', '-k', 3));
  await until(() => harness.prompts().length > 1);
  const hasBeaten = ({ events }) => events.some((event) => event.timerFiredEventAttributes);
  await until(async () => hasBeaten(await temporal.workflow.getHandle(harness.id).fetchHistory()));
  gate.open();
  await run.ended;
  await save(harness.id);
}

await stoppedAndCancelled();
await pausedAndRetried();
await decided();
mkdirSync(packagePath('test/fixtures/histories'), { recursive: true });
writeFileSync(packagePath(`test/fixtures/histories/${name}.json.gz`), gzipSync(JSON.stringify(saved)));
console.log(`Saved ${saved.length} histories.`);
await temporal.connection.close();
