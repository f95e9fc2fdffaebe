import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';

const folder = packagePath('test/fixtures/histories');
const read = (name) => JSON.parse(gunzipSync(readFileSync(`${folder}/${name}`)));
const code = readFileSync(packagePath('dist/workflows.js'), 'utf8');

Runtime.install({
  logger: new DefaultLogger('ERROR', () => {}),
  telemetryOptions: { logging: { filter: 'off', forward: {} } },
});

async function brokenBy(workflowCode, histories) {
  const broken = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: { code: workflowCode } },
    histories,
  )) {
    if (error) broken.push(`${workflowId}: ${error.message}`);
  }
  return broken;
}

// Where this fails, a run that is going on would be stuck after the upgrade. See docs/development.md.
test.each(readdirSync(folder))("today's workflows carry on from the histories of %s", async (name) => {
  expect(await brokenBy(code, read(name))).toEqual([]);
});

test('a change to what a workflow does is caught', async () => {
  const [name] = readdirSync(folder);
  expect(await brokenBy(code.replace('`trial-${', '`attempt-${'), read(name))).not.toEqual([]);
});
