import { beforeAll, expect, test } from 'vitest';
import { createCli } from '../support/cli.ts';
import { format1 } from '../support/format-1.ts';
import { openTestStore } from '../support/store.ts';

const cli = createCli();
const { printed } = format1;

beforeAll(async () => {
  const { objects } = await openTestStore(cli);
  await Promise.all([...format1.bucket].map(([key, data]) => objects.put(key, data)));
});

test('a bucket of release 0.1.0 lists its runs', async () => {
  expect(await cli.json(['runs'])).toMatchObject(printed.runs);
});

test.each(Object.keys(printed.reports))('its run %s gives the same results and figures', async (runId) => {
  expect(await cli.json(['results', runId])).toMatchObject(printed.results[runId]);
  const { status, trials, spend, judge, versions } = printed.reports[runId];
  const report = JSON.parse((await cli.run(['report', runId, '--json'])).stdout);
  expect(report).toMatchObject({ status, trials, spend, judge });
  for (const [name, { completion_rate, pass_all_k, cost_usd, metrics }] of Object.entries(versions)) {
    expect(report.versions[name]).toMatchObject({ completion_rate, pass_all_k, cost_usd, metrics });
  }
});

test.each(Object.keys(printed.traces))('its trace %s opens whole', async (name) => {
  expect(await cli.json(['trace', ...name.split(' ')])).toMatchObject(printed.traces[name]);
});
