import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { storeReport } from '../../core/runs/store-report.ts';
import { keys } from '../../core/store/keys.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { format1 } from '../support/format-1.ts';
import { madeUpEntries } from '../support/results.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore, storeConfigOf } from '../support/store.ts';
import { askViewer, launchBrowser, openPage, shown, startViewer } from './browser.ts';
import { seedAll, seedTrend } from './stored-runs.ts';

// One page serves every test, since loading the app takes longer than most of them.
const cli = createCli();
let browser, store, viewer, page, trouble;

const go = (route) => page.goto(`${viewer.home}#/${route}`);
const goToTrial = (run, task, version = 'current') => go(`trial?run=${run}&task=${task}&version=${version}&trial=0`);
const link = (name) => page.getByRole('link', { name, exact: true });
const button = (name) => page.getByRole('button', { name });
const card = (name) => page.getByRole('region', { name, exact: true });
const tasksShown = () =>
  expect.poll(() => page.locator('.matrix tbody th > span').allTextContents(), { timeout: 30_000 });

beforeAll(async () => {
  [browser, store] = await Promise.all([launchBrowser(), openTestStore(cli)]);
  [viewer] = await Promise.all([startViewer(cli), seedAll(store, cli)]);
  ({ page, trouble } = await openPage(browser, viewer.home));
});

afterEach(() => expect(trouble.splice(0)).toEqual([]));

afterAll(() => Promise.all([browser?.close(), viewer?.stop()]));

describe('a run', () => {
  test('has no verdict while it runs, and says when it was last active once it is dead', async () => {
    const baseline = await store.suites.readBlob((await store.runs.resolve('after')).baseline);
    const begun = { suite: 'live', tasks: 8, baseline, outcomeOf: ({ index }) => index < 2 || 'pending' };
    await seedRun(store, { ...begun, run_id: 'running', control: { state: 'running' } });
    await seedRun(store, {
      ...begun,
      run_id: 'killed',
      control: { state: 'running', updated_at: '2026-01-02T12:00:00Z' },
    });
    await go('?suite=live');
    await shown(page.getByRole('row'), /^running.*No verdict yetrunning/);
    await shown(page.getByRole('row'), /^killed.*incompleteLast active Jan \d, 2026.*100%so far/);
    await link('running').click();
    await shown(page.locator('.lead'), /^No verdict yet/);
    expect(await page.locator('main').textContent()).not.toContain('YELLOW');
    await go('run?run=killed');
    await shown(card('Progress'), /Last activeJan \d, 2026.*passk resume killed/);
  });

  test('offers a pin only where one makes sense, and leads to an errored trial', async () => {
    await go('run?run=before');
    await shown(page.locator('.callout'), /It was itself pinned as one/);
    await go('run?run=judged');
    await shown(page.locator('.callout'), 'passk baseline pin judged:current');
    await go('run?run=unjudged');
    await shown(card('Quality against cost'), 'No trial has passed.');
    expect(await page.locator('main').textContent()).not.toMatch(/baseline pin|price/);
    await card('Errored trials').getByRole('link', { name: 'See a trial' }).click();
    await shown(page.locator('.callout'), /Finished, awaiting the judge.*without running the agent/s);
    await shown(page.getByLabel('End'), /^Endfinished$/);
    await shown(card('Figures'), /Steps2Time2 s/);
  });

  test('reads as running during a retry, and its search finds a failure that comes meanwhile', async () => {
    const run = await seedRun(store, { run_id: 'retried', tasks: 1, trials: 2, outcomeOf: () => 'errored' });
    await store.runs.updateControl('retried', (control) => ({ ...control, state: 'running' }));
    await go('matrix?run=retried&search=Expected+42');
    await shown(page.locator('.heading .badge'), 'running');
    await shown(page.getByRole('status'), 'No task matches');
    const [{ result }] = madeUpEntries(run, () => false);
    await store.trials.commitRecord(run, 0, { format: 1, trace: 'unread', result, spent_usd: 0 });
    await tasksShown().toEqual(['task-0']);
  });

  test('leads with which side is better, and gives its commit, scores and rounds', async () => {
    await go('run?run=after');
    await shown(page.locator('.lead'), /RED current is worse than the baseline by 75 points/);
    await shown(page.locator('.heading'), 'bbbbbbbb on shorter-prompt, with uncommitted changes');
    await shown(card('Scores'), /coverage0\.50.*in 24 trials/);
    await page.getByRole('link', { name: 'and 3 more' }).first().click();
    await tasksShown().toEqual([2, 3, 4, 5, 6, 7].map((task) => `task-${task}`));
    await go('run?run=decided');
    await shown(card('Rounds'), /Round 1 1 trial of each task.*saved 6 of 9 trials/);
    await shown(card('Versions'), '3/36 skipped');
  });

  test('is searched in all of its evidence, and the breadcrumb keeps the search', async () => {
    await go('matrix?run=after');
    await page.getByRole('searchbox').fill('WITHOUT approval (');
    await tasksShown().toEqual(['task-5']);
    await page.getByRole('link', { name: /^Trial 2: .*without approval/ }).click();
    await shown(page.locator('.heading'), /task-5failedcurrent, trial 2/);
    await page.locator('.crumb', { hasText: 'Matrix' }).click();
    await tasksShown().toEqual(['task-5']);
  });

  test('that release 0.1.0 stored is rebuilt from its results', async () => {
    await Promise.all([...format1.bucket].map(([key, data]) => store.objects.put(key, data)));
    expect(format1.bucket.has(keys.report('stored-b'))).toBe(true);
    const [{ body }, printed] = await Promise.all([
      askViewer(viewer, '/api/overview?run=stored-b'),
      cli.run(['report', 'stored-b', '--json']),
    ]);
    const { summary, gate, comparisons } = JSON.parse(printed.stdout);
    expect(JSON.parse(body).report).toMatchObject({ summary, gate, comparisons });
    await go('run?run=stored-b');
    await shown(page.locator('.lead'), summary);
  });

  test('looks the same from its digest as from its results', async () => {
    const run = await seedRun(store, {
      run_id: 'digested',
      tasks: ['__proto__', 'b'],
      outcomeOf: ({ index }) => index > 1,
    });
    async function views() {
      const fresh = await startViewer(cli);
      const asked = ['overview', 'matrix'].map((view) => askViewer(fresh, `/api/${view}?run=digested`));
      return (await Promise.all(asked).finally(fresh.stop)).map(({ body }) => JSON.parse(body));
    }
    const fromResults = await views();
    expect(fromResults[1].rows[0].cells[0].reason).toBe('Expected 42, got 41');
    await storeReport(store, run);
    await store.objects.remove([keys.summary('digested', 0)]);
    expect(await views()).toEqual(fromResults);
  });

  test('stops looking live when the store stops', async () => {
    const config = storeConfigOf(cli);
    const sockets = [];
    const relay = createServer((socket) => {
      const upstream = connect(new URL(config.endpoint).port, '127.0.0.1');
      for (const each of [socket, upstream]) sockets.push(each.on('error', () => {}));
      socket.pipe(upstream).pipe(socket);
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    const through = createCli({
      PASSK_S3_ENDPOINT: `http://127.0.0.1:${relay.address().port}`,
      PASSK_S3_BUCKET: config.bucket,
      AWS_ACCESS_KEY_ID: config.accessKey,
      AWS_SECRET_ACCESS_KEY: config.secretKey,
    });
    const watching = await startViewer(through, 'running');
    const other = (await openPage(browser, watching.url)).page;
    try {
      await other.getByLabel('Progress').waitFor();
      relay.close();
      for (const socket of sockets) socket.destroy();
      await shown(other.getByRole('alert'), /No longer up to date\. The store does not answer\./);
    } finally {
      await Promise.all([other.close(), watching.stop()]);
    }
  });
});

test('the trend holds every like run of a suite and no other, and its points are links', async () => {
  await seedTrend(store, 52);
  await go('?suite=nightly');
  await shown(card('Trend'), /^52 complete runs of nightly, on all tasks, k = 2\. Left off: 3 runs[^.]*\.all/);
  await shown(page.getByRole('row'), /^one-task.*1 of 2 tasks, k = 2/);
  await card('Reliability over time').getByLabel('Open night-0', { exact: true }).click();
  await shown(page.locator('.crumb'), 'night-0');
});

describe('two runs', () => {
  async function followToTrials(on) {
    await shown(on.getByLabel('What changed').locator('.added mark'), 'brief');
    await on.getByRole('link', { name: 'Compare trials of task-3' }).click();
    await shown(on.locator('.pair-head'), /passedcurrent, trial 0.*failedafter:current, trial 0/);
    await shown(on.locator('.heading'), /2 shared steps, 1 with other arguments, 1 only on the right/);
    await shown(on.locator('.differs mark'), '94');
    await shown(on.getByLabel('Files that differ').locator('.added mark'), '94');
  }

  test('picked in the list give what compare prints, and both sides of a task', async () => {
    await go('?suite=shop');
    for (const run of ['after', 'before']) await page.getByLabel(`Pick ${run}`).check();
    await link('Compare the two runs').click();
    const file = join(folderOf(), 'compared.html');
    const { findings } = await cli.json(['compare', 'before', 'after', '--html', file], { status: 1 });
    await shown(page.locator('.lead'), /RED after is worse than before/);
    expect(await page.locator('.findings > li p:first-child').allTextContents()).toEqual(
      findings.map(({ message }) => message),
    );
    await followToTrials(page);

    const fromDisk = await openPage(browser, pathToFileURL(file).href);
    await followToTrials(fromDisk.page).finally(() => fromDisk.page.close());
    expect(fromDisk.trouble).toEqual([]);
  });

  test('have no verdict while either is still going, on the page, in the terminal and in the file', async () => {
    const outcomeOf = ({ trial }) => trial === 0 || 'pending';
    await seedRun(store, { run_id: 'held', suite: 'held', tasks: 8, outcomeOf, control: { state: 'paused' } });
    const file = join(folderOf(), 'unfinished.html');
    const printed = await cli.run(['compare', 'held', 'before', '--html', file]);
    const fromDisk = (await openPage(browser, pathToFileURL(file).href)).page;
    await go('runs?base=before&candidate=held');
    const texts = [printed.stdout];
    for (const on of [page, fromDisk]) {
      await shown(on.locator('.lead'), 'held');
      texts.push(await on.locator('main').textContent());
    }
    await fromDisk.close();
    expect(printed.status).toBe(3);
    for (const text of texts) {
      expect(text).toMatch(/No verdict yet.*Run held is paused \(24 trials: 8 passed, 16 pending\)\. So far: /is);
      expect(text).not.toMatch(/YELLOW|GREEN|RED/);
    }
  });
});

describe('a review', () => {
  const label = JSON.stringify({ task_id: 'task-0', version: 'current', trial: 0, label: 'fail', note: '' });

  test('takes no label from another origin, or of a trial that was not judged', async () => {
    const own = { origin: viewer.home.slice(0, -1), 'content-type': 'application/json' };
    const post = async (headers, body = label, path = 'labels?run=judged') =>
      (await askViewer(viewer, `/api/${path}`, { method: 'POST', headers, body })).status;
    for (const origin of ['http://127.0.0.1:1', 'https://shop.example', 'null']) {
      expect(await post({ ...own, origin })).toBe(403);
      expect(await post({ ...own, origin }, '{}', 'calibration?run=judged')).toBe(403);
    }
    expect(await post({ 'content-type': 'application/json' })).toBe(403);
    expect(await post({ ...own, 'content-type': 'text/plain' })).toBe(415);
    expect(await post(own, label.replace('fail', 'maybe'))).toBe(400);
    expect(await post(own, label, 'labels?run=after')).toBe(404);
    expect(await store.objects.get(keys.labels('judged'))).toBeUndefined();
  });

  test('says by how much a note is too long, and keeps it', async () => {
    await go('review?run=judged');
    await page.getByLabel('Note').fill('x'.repeat(70_000));
    await button('Pass').click();
    await shown(page.getByRole('alert'), /not saved.*at most 4,000 characters\. Shorten this one by 66,000 characters/);
    expect(await page.getByLabel('Note').inputValue()).toHaveLength(70_000);
  });

  test("hides the judge's verdict, and ends in the figures that calibrate gives", async () => {
    await go('run?run=judged');
    await link('Review').click();
    // The judge passed tasks 0 and 1. Agreement is 3 of 4 and chance gives 1 of 2, so kappa is 0.5.
    for (const place of [1, 2, 3, 4]) {
      const trial = await card(`Trial ${place} of 4`).textContent();
      await shown(card('Rubric'), 'Says the refund was made');
      expect(await page.locator('.review').textContent()).not.toMatch(/the judge thinks|unmet|local\/model/i);
      if (trial.includes('task-1')) await page.getByLabel('Note').fill('It only promises');
      await page.locator('body').dispatchEvent('keydown', { key: 'p', repeat: true });
      await button(trial.includes('task-0') ? 'Pass' : 'Fail').click();
    }
    await shown(card('Agreement'), /Agreement75%Cohen's kappa0\.5Labels4/);
    await shown(card('Disagreements'), /task-1.*Label: fail\. It only promisesJudge: pass\. The judge thinks/);
    await button("Save as the judge's calibration").click();
    await shown(page.getByRole('status'), 'Saved');
    await link('Overview').click();
    await shown(card('Notes'), '75% agreement with 4 labels, kappa 0.5');

    const file = join(folderOf(), 'labels.csv');
    const [stored] = await Promise.all([
      cli.json(['calibrate', 'judged']),
      cli.json(['calibrate', 'judged', '--labels', file]),
    ]);
    expect(readFileSync(file, 'utf8')).toMatch(/task-1,current,0,fail,.*It only promises/);
    for (const figures of [stored, await cli.json(['calibrate', 'judged', '--labels', file])]) {
      expect(figures).toMatchObject({ labels: 4, agreement: 0.75, kappa: 0.5 });
    }
  });
});

describe('a trial', () => {
  test('renders Markdown, colours, JSON and images, and none of it runs or fetches', async () => {
    await goToTrial('rich', 'task-0');
    const reply = page.getByLabel('Step 3');
    await shown(reply.locator('strong'), 'Refunded');
    await shown(reply.locator('td'), 'A-17');
    await shown(reply, /<img src=x onerror=alert\(1\)>.*\[image: pixel\] \(http:\/\/127\.0\.0\.1:1\/p\.png\)/s);
    expect(await reply.locator('a, img, script').count()).toBe(0);
    expect(
      await reply
        .locator('p')
        .last()
        .evaluate((line) => getComputedStyle(line).direction),
    ).toBe('rtl');
    await reply.getByRole('button', { name: 'Raw text' }).click();
    await shown(reply, '**Refunded**');

    await shown(page.getByLabel('Step 1').locator('.result'), /\{\n {2}"id": 12345678901234567890,\n/);
    await shown(page.locator('.reasoning'), 'The order must be found first');
    await shown(page.locator('.request'), /payments\.refund.*POST https:\/\/pay\.example\/refunds → 200/);
    await shown(page.getByLabel('Step 2').locator('mark'), '4111 1111 1111 1111');
    expect(
      await page.getByAltText('receipt.png').evaluate((image) => image.decode().then(() => image.naturalWidth)),
    ).toBe(1);
    await shown(card('The log of db').locator('.ansi-green'), 'ready');
    await shown(card('Scores'), 'coverage0.25');
    await shown(card('Figures'), /Asked forgpt-6Answered bylocal\/model \(model-0613\).*Simulated user's cost\$0\.02/);
  });

  test('opens a log at its failure, keeps it in a box, and puts the real edit first', async () => {
    const verifier = card('Verifier');
    await shown(verifier, /\$ pytest -q…\n.*FAILED test_mean/s);
    await verifier.getByRole('button', { name: /^Show all/ }).click();
    const [box, failure] = await Promise.all([verifier.boundingBox(), verifier.locator('.ansi-red').boundingBox()]);
    expect(box.height).toBeLessThan(page.viewportSize().height);
    expect(failure.y - box.y).toBeGreaterThan(0);
    expect(failure.y - box.y).toBeLessThan(box.height);
    expect(await card('Changed files').locator('summary').allTextContents()).toEqual([
      'src/1 file',
      'mean.pymodified9 bytes',
      'node_modules/800 files',
    ]);
  });

  test('of Claude Code marks a shared time, and says what a diff cannot show', async () => {
    await goToTrial('recorded', 'claude-code');
    await shown(page.getByLabel('Step 2'), /^2Readread[\d.]+ s shared with the reply's other calls/);
    await shown(page.getByLabel('Step 5').locator('pre'), 'return sum(xs)');
    await shown(card('Verifier'), /…\n199\n200\nTraceback/);
    await shown(card('Changed files').locator('.added mark'), /^-$/);
    await shown(card('Changed files'), /notes\.txt.*from LF to CRLF.*run\.sh.*made executable/);
  });

  test('of a real model shows a reply that was cut off inside a code block', async () => {
    await goToTrial('recorded', 'real-model');
    await shown(page.getByLabel('Step 1').locator('pre'), 'function exportText(text) {');
    await shown(page.getByLabel('End'), 'cut off at max_output_tokens');
  });

  test('that was ingested is listed by its prompt and date', async () => {
    await go('matrix?run=ingested');
    await shown(page.getByRole('rowheader'), /^Where is my order\?Jan \d, 2026.*0af7651916cd/);
  });

  test('that passed without one of its checks makes the rates upper bounds', async () => {
    await go('run?run=ingested');
    await shown(card('Versions'), /≤100%.*≤100%.*not checked/);
    expect(await card('Versions').textContent()).not.toMatch(/(?<!≤)100%|Composite/);
    await go('');
    await shown(page.getByRole('row'), /^ingested.*≤100%/);
  });
});

test('on a phone every version and finding has the width of the screen', async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  const screens = {
    'run?run=after': '.findings p',
    'run?run=stored-a': '.versions .rate',
    'matrix?run=stored-a': '.matrix td',
    'runs?base=before&candidate=after': '.matrix td',
    'trial?run=rich&task=task-0&version=current&trial=0': '.markdown',
    '?suite=shop': '.runs td',
  };
  for (const [route, selector] of Object.entries(screens)) {
    await go(route);
    await page.locator(selector).first().waitFor({ state: 'attached' });
    const edges = await page
      .locator(`html, ${selector}`)
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().left + each.scrollWidth));
    expect(Math.max(...edges), route).toBeLessThanOrEqual(390);
  }
  await go('?suite=nightly');
  const chart = card('Reliability over time');
  const [frame, lastTick] = await Promise.all([chart.boundingBox(), chart.locator('text').last().boundingBox()]);
  expect(lastTick.x + lastTick.width).toBeLessThan(frame.x + frame.width);
  await go('run?run=after');
  expect((await page.locator('.findings p').first().boundingBox()).width).toBeGreaterThan(320);
});
