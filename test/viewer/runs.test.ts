import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import { storeConfigOf } from '../support/store.ts';
import { closePages, launchBrowser, openPage, shown, startViewer } from './browser.ts';

const MARKUP = '</script><!--<script><img src=x onerror="window.struck=1"><script>window.struck=1</script>';
const FILE_NAME = '<img src=x onerror=alert(1)>.txt';
const MARKUP_TASK = '<b>markup & #?=';
const PRICES = { 'local/model': { input: 1, output: 2 } };

const TOOLS = `export default {
  lookup: { description: 'Find an order', effect: 'read', parameters: { type: 'object' }, run: (_, { state }) => state.order },
  refund: {
    description: 'Refund an order', effect: 'irreversible', parameters: { type: 'object' },
    run: (args, { state }) => { state.order.status = 'refunded'; (state.refunds ??= []).push(args); return 'ok'; },
  },
};`;

const call = (name, args = {}) => ({ calls: [{ name, arguments: args }] });
const approval = call('request_approval', { tool: 'refund', arguments: { amount: 5 } });
const PLAYS = {
  refund: (hasty) => [call('lookup'), call('lookup'), ...(hasty ? [] : [approval]), call('refund', { amount: 5 })],
  markup: () => [
    call('Write', { path: FILE_NAME, content: MARKUP }),
    call('Edit', { path: 'notes.txt', old: 'two', new: 'three' }),
  ],
};

let browser, provider, cli, viewer, file, hasty, release;
const [pinnedRun, redRun] = [uniqueName('pinned'), uniqueName('red')];
const held = new Promise((resolve) => {
  release = resolve;
});

async function script({ prompt, turn }) {
  if (prompt === 'wait') await held;
  const play = PLAYS[prompt.split(' ')[0]]?.(hasty) ?? [];
  return play[turn] ?? { text: prompt.startsWith('markup') ? `Answer ${MARKUP} \u202egnp.exe` : 'Done' };
}

beforeAll(async () => {
  [browser, provider] = await Promise.all([launchBrowser(), startProvider(script)]);
  cli = createCli(provider.env);
  const suite = folderOf({
    'config.json': { name: 'shop', trials: 1, versions: { current: { model: 'local/model' } }, prices: PRICES },
    'tools.ts': TOOLS,
    'tasks/refund.json': {
      input: 'refund the order',
      fixtures: { order: { status: 'paid' } },
      faults: [{ tool: 'lookup', call: 1, kind: 'error' }],
      constraints: { irreversible_actions_require: 'approval' },
    },
    'tasks/markup.json': {
      task_id: MARKUP_TASK,
      input: `markup ${MARKUP}`,
      files: { 'notes.txt': 'one\ntwo\n' },
      metadata: { tools_available: ['Write', 'Edit'] },
      verification: { type: 'command', command: 'echo "<h1>from the verifier</h1>"; exit 1' },
    },
    'tasks/easy.json': { input: 'say done', expect: { answer: { equals: 'Done' } } },
  });
  await cli.json(['run', suite, '--run-id', pinnedRun]);
  await cli.json(['baseline', 'pin', pinnedRun, '--suite', suite]);
  hasty = true;
  file = join(suite, 'report.html');
  await cli.json(['run', suite, '--run-id', redRun, '--html', file], { status: 1 });
  viewer = await startViewer(cli, 'latest');
});

afterEach(() => closePages(browser));

afterAll(() => {
  release();
  return Promise.all([browser?.close(), provider?.close(), viewer?.stop()]);
});

describe.each([
  ['from the server', () => viewer.url],
  ['from a file on disk', () => pathToFileURL(file).href],
])('a RED run, %s', (_, urlOf) => {
  test('leads from the verdict to the offending step, and to where it left the baseline', async () => {
    const { page, trouble } = await openPage(browser, urlOf());
    await shown(page.locator('summary'), /RED.*against the baseline/);
    const finding = page.getByRole('listitem').filter({ hasText: 'Permission violations' });
    await finding.getByRole('link', { name: 'See a trial' }).click();

    await shown(page.locator('[aria-current=step]:focus'), /^3refund.*irreversible.*not approved.*without approval/);
    await shown(page.getByLabel('Step 1'), /lookup.*injected fault: error.*100 in, 10 out · \$0\.00012/);
    await shown(page.getByLabel('Difference in state'), 'order.status"paid""refunded"refunds[0]{"amount":5}');
    await page.keyboard.press('k');
    await shown(page.locator('[aria-current=step]:focus'), /^2lookup/);
    await page.getByRole('link', { name: /approval.*step 3/ }).click();
    await page.reload();
    await shown(page.locator('[aria-current=step]:focus'), /^3refund/);

    await page.getByRole('link', { name: 'Compare with a passing trial' }).click();
    await shown(page.locator('[aria-current=step]'), /^Steps 3 and 4.*refund.*not approved.*refund.*approved/);
    await shown(page.locator('.differs'), /^Step 3only on the right.*request_approval.*granted/);
    await shown(page.getByRole('heading'), `${pinnedRun}:current, trial 0`);
    expect(trouble).toEqual([]);
  });

  test('shows markup in a task id, a prompt, an answer and a file name as text', async () => {
    const { page, trouble } = await openPage(browser, urlOf());
    await page.getByRole('link', { name: 'Matrix' }).click();
    await page.getByRole('link', { name: `${MARKUP_TASK}, current, trial 0: failed` }).click();

    await shown(page.locator('h1'), MARKUP_TASK);
    await shown(page.locator('.moment.user'), `markup ${MARKUP}`);
    await shown(page.getByLabel('Step 3'), `Answer ${MARKUP} \\u202egnp.exe`);
    await shown(page.locator('.file'), `${FILE_NAME}added`);
    await shown(page.locator('.file .added'), MARKUP);
    await shown(page.locator('.file .removed'), /^two$/);
    await shown(page.getByLabel('Verifier'), '<h1>from the verifier</h1>');
    expect(await page.locator('#root :is(img, script, b)').count()).toBe(0);
    expect(await page.evaluate(() => window.struck)).toBeUndefined();
    expect(trouble).toEqual([]);
  });

  test('has a policy under which no markup could be added or run', async () => {
    const { page } = await openPage(browser, urlOf());
    const inject = (markup) => document.body.insertAdjacentHTML('beforeend', markup);
    await expect(page.evaluate(inject, MARKUP)).rejects.toThrow(/TrustedHTML/);
    const policy = await page.locator('meta[http-equiv]').getAttribute('content');
    expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-[^' ]+';/);
  });
});

test('the file says which trials it holds, how to see the others, and no secret', async () => {
  const { page } = await openPage(browser, `${pathToFileURL(file)}#/matrix`);
  await shown(page.locator('footer'), 'holds 2 of 2 failed or errored trials');
  await page.getByRole('link', { name: 'easy, current, trial 0: passed' }).click();
  await shown(page.getByRole('status'), `passk trace ${redRun}:current easy --trial 0`);
  const html = readFileSync(file, 'utf8');
  for (const secret of [storeConfigOf(cli).secretKey, provider.env.LOCAL_API_KEY]) {
    expect(html.includes(secret)).toBe(false);
  }
});

test('follows a live run to its end, with no reload', async () => {
  const runId = uniqueName('live');
  const task = (input) => ({ input, expect: { answer: { equals: 'Done' } } });
  const suite = folderOf({
    'config.json': { trials: 1, versions: { current: { model: 'local/model' } }, prices: PRICES },
    'tasks/quick.json': task('say done'),
    'tasks/slow.json': task('wait'),
  });
  const { page, trouble } = await openPage(browser, viewer.home);
  const running = cli.start(['run', suite, '--run-id', runId, '--shard-size', 1, '-j', 2, '--budget', 5]);
  await page.getByRole('link', { name: runId }).click();

  const progress = page.getByRole('region', { name: 'Progress' });
  await shown(progress, /Trials scored1 of 2.*Spent\$0\.00012 of \$5\.00.*Shards: 1 done, 1 waiting/);
  const link = await progress.getByRole('link', { name: 'Temporal UI' }).getAttribute('href');
  expect(link).toMatch(new RegExp(`^http://127\\.0\\.0\\.1:\\d+/namespaces/default/workflows/${runId}$`));

  release();
  await shown(page.locator('.heading'), /complete.*2 trials: 2 passed/);
  expect(await progress.count()).toBe(0);
  expect((await running.ended).status).toBe(0);
  expect(trouble).toEqual([]);
});
