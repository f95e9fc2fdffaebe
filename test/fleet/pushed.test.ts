import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { DONE, historiesOf, suiteOf, temporalAt, until } from '../runs/support.ts';
import { uniqueName } from '../support/cli.ts';
import { launchBrowser } from '../viewer/browser.ts';
import { fleetOf } from './support.ts';

const fleet = await fleetOf(() => DONE);
afterAll(() => fleet[Symbol.asyncDispose]());
const { cli, queue } = fleet;
const addresses = await cli.json(['up']);
const temporal = temporalAt(addresses);

const name = uniqueName('suite');
const folder = suiteOf(4);
const [{ run_id: pinned }] = await Promise.all([cli.json(['run', folder]), fleet.startWorker()]);
await cli.json(['baseline', 'pin', pinned, '--suite', folder]);
const pushed = await cli.json(['push', folder, '--name', name, '--queue', queue]);
rmSync(folder, { recursive: true });

const runSuite = (input, workflowId = uniqueName('run')) =>
  temporal.workflow.execute('runSuite', { taskQueue: queue, workflowId, args: input === undefined ? [] : [input] });

test('a pushed suite runs by name with no folder, gated by the baseline that was pushed with it', async () => {
  fleet.script = () => ({ text: 'Wrong' });
  const report = await cli.json(['run', name, '--queue', queue, '--sample', 3, '-k', 6], { status: 1 });
  expect(report.trials).toMatchObject({ planned: 18, failed: 18 });
  expect(report.gate.findings.map(({ rule }) => rule)).toContain('completion_drop');
});

test('runSuite takes every choice, and its result is the verdict', async () => {
  fleet.script = () => DONE;
  const id = uniqueName('run');
  const choices = { versions: ['only'], models: ['local/model'], trials: 2, sample: 1, seed: 7 };
  const outcome = await runSuite({ suite: name, ...choices, concurrency: 1, budget_usd: 5 }, id);
  expect(outcome).toMatchObject({ run_id: id, status: 'complete', verdict: 'GREEN', trials: { passed: 2 } });
  expect(await cli.json(['status', id])).toMatchObject({ concurrency: 1, budget_usd: 5, queue });
  await expect(runSuite({ suite: name }, id)).rejects.toMatchObject({
    cause: { message: expect.stringContaining('exists already') },
  });
});

test('with `decide`, a run on the fleet stops at its verdict', async () => {
  fleet.script = () => ({ text: 'Wrong' });
  const outcome = await runSuite({ suite: name, decide: true, trials: 20 });
  expect(outcome).toMatchObject({ status: 'complete', verdict: 'RED', trials: { planned: 80, pending: 0 } });
  expect(outcome.trials.skipped).toBeGreaterThanOrEqual(40);
});

test.concurrent.for([
  [undefined, '{"suite": "NAME"}'],
  [name, '{"suite": "NAME"}'],
  [{ suite: '../passk' }, 'No pushed suite is called "../passk"'],
  [{ suite: name, trails: 2 }, '"trails"'],
  [{ suite: name, trials: 0 }, 'trials'],
  [{ suite: name, versions: ['other'] }, 'no version "other"'],
  [{ suite: name, models: ['local/unpriced'], budget_usd: 1 }, 'no known price'],
  [{ suite: name }, "becomes the run's id", uniqueName('no spaces')],
])('runSuite refuses %j with a reason', async ([input, reason, id]) => {
  await expect(runSuite(input, id)).rejects.toMatchObject({ cause: { message: expect.stringContaining(reason) } });
});

test('in the Temporal UI a run is started from the form, ends with a failed shard, and is retried', async () => {
  fleet.script = ({ prompt }) => (prompt === 't2' ? { status: 401, error: 'Key revoked' } : DONE);
  await using browser = await launchBrowser();
  const page = await browser.newPage({ viewport: { width: 1400, height: 1100 } });
  page.setDefaultTimeout(90_000);
  // The UI asks the web for news of its own releases.
  await page.route(
    (url) => url.origin !== addresses.temporal_ui,
    (route) => route.abort(),
  );
  async function submit(url, input) {
    await page.goto(url);
    const editor = page.locator('.cm-content').first();
    await editor.fill(JSON.stringify(input));
    // Leaving the editor indents the JSON, which moves the button.
    await editor.blur();
    await page.getByRole('button', { name: 'Start Workflow' }).click();
    const id = new URL(url).searchParams.get('workflowId');
    const handle = temporal.workflow.getHandle(id);
    await until(async () => (await handle.describe().catch(() => undefined))?.closeTime);
    await page.goto(`${addresses.temporal_ui}/namespaces/default/workflows/${id}`);
    return id;
  }

  const runId = await submit(pushed.start_url, pushed.input);
  await page.getByText('Key revoked').first().waitFor();
  const query = new URLSearchParams({ query: `WorkflowId STARTS_WITH "${runId}/" AND ExecutionStatus="Failed"` });
  // Temporal's lists lag behind its workflows, and the page asks only once.
  await until(async () => (await temporal.workflow.count(query.get('query'))).count > 0);
  await page.goto(`${addresses.temporal_ui}/namespaces/default/workflows?${query}`);
  await page.getByRole('row').filter({ hasText: 'runShard' }).getByText('Failed').waitFor();

  fleet.script = () => DONE;
  const retryForm = new URL(pushed.start_url);
  retryForm.searchParams.set('workflowType', 'retryRun');
  retryForm.searchParams.set('workflowId', uniqueName('retry'));
  await submit(retryForm.href, { run_id: runId });
  await page.getByText('"GREEN"').first().waitFor();
  expect(await cli.json(['report', runId])).toMatchObject({ status: 'complete', trials: { passed: 4 } });
});

test('a schedule runs the pushed suite, and posts the verdict until its webhook takes it', async () => {
  fleet.script = () => DONE;
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push(await json(request));
    response.writeHead(posts.length === 1 ? 503 : 204).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  using _closing = { [Symbol.dispose]: () => server.close() };
  const webhook = `http://127.0.0.1:${server.address().port}/secret-token`;
  const create = (...flags) => ['schedule', 'create', name, '--queue', queue, ...flags];

  const refusals = await Promise.all(
    [[], ['--cron', 'nightly'], ['--every', '1d', '--versions', 'other']].map((flags) => cli.run(create(...flags))),
  );
  expect(refusals.map(({ status }) => status)).toEqual([2, 2, 2]);
  const timetable = ['--cron', '0 3 29 2 *', '--timezone', 'Europe/Berlin'];
  await cli.json(create(...timetable, '--sample', 1, '--decide', '--webhook', webhook));
  await cli.json(['schedule', 'trigger', name]);
  await until(() => posts.length === 2);
  // Only a run under --decide counts skipped trials.
  const trials = { passed: 1, skipped: 0 };
  expect(posts[1]).toMatchObject({ schedule: name, verdict: 'GREEN', status: 'complete', trials });
  expect(posts[1].text).toContain(posts[1].run_id);

  const [{ action }] = (await temporal.schedule.getHandle(name).describe()).info.recentActions;
  for await (const { history } of historiesOf(temporal, action.workflow.workflowId)) {
    const payloads = JSON.stringify(history).match(/"data":"[^"]+"/g);
    expect(payloads.map((data) => atob(data.slice(8, -1))).join()).not.toContain('secret-token');
  }
  const listed = (await cli.json(['schedule', 'list'])).find((schedule) => schedule.name === name);
  expect(listed).toMatchObject({ queue, webhook: true, next_at: expect.stringContaining('-02-29T02:00') });
  expect(await cli.run(['rm', '--pushed', name])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('schedule delete'),
  });
  await cli.json(['schedule', 'delete', name]);
  expect((await cli.run(['schedule', 'trigger', name])).status).toBe(2);
});
