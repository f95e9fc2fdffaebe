import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { keys } from '../../core/store/keys.ts';
import { differences } from '../../viewer/data/state-changes.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { madeUpTrace } from '../support/results.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore, storeConfigOf } from '../support/store.ts';
import { askViewer, closePages, launchBrowser, openPage, shown, startViewer } from './browser.ts';
import { longTrace } from './seeded.ts';

/** Each version's two trials. */
const PLAYS = {
  steady: { old: [true, true], new: [true, true] },
  broken: { old: [true, true], new: [false, false] },
  flaky: { old: [true, false], new: [false, true] },
  ['__proto__']: { old: [true, true], new: [true, 'errored'] },
};
const TASKS = [
  { task_id: 'steady', difficulty: 'easy', tags: ['billing'] },
  { task_id: 'broken', difficulty: 'hard', tags: ['billing'] },
  { task_id: 'flaky', difficulty: 'hard' },
  '__proto__',
];
const mixed = {
  tasks: TASKS,
  trials: 2,
  outcomeOf: ({ task, version, trial }) => PLAYS[task.task_id][version.name][trial],
};

const cli = createCli();
let browser, store, viewer;
const open = (route, options) => openPage(browser, `${viewer.home}#/${route}`, options);

beforeAll(async () => {
  [browser, store] = await Promise.all([launchBrowser(), openTestStore(cli)]);
  await seedRun(store, { ...mixed, run_id: 'before', versions: ['old'] });
  const suite = folderOf({ 'task.json': { input: 'Unused', expect: { answer: { equals: 'x' } } } });
  await cli.json(['baseline', 'pin', 'before', '--suite', suite]);
  const baseline = readFileSync(join(suite, 'baseline.json'));
  await seedRun(store, { ...mixed, run_id: 'mixed', versions: ['old', 'new'], baseline });
  viewer = await startViewer(cli);
});

afterEach(() => closePages(browser));

afterAll(() => Promise.all([browser?.close(), viewer?.stop()]));

test('the overview gives the figures of the report, and what unscored trials leave open', async () => {
  const { page, trouble } = await open('run?run=mixed');
  await shown(page.getByLabel('Versions').getByRole('row'), /old.*8\/887\.5%.*75%/);
  await shown(page.getByLabel('Versions').getByRole('row'), /new.*7\/81 errored62\.5%.*leave 50% to 62\.5%/);
  await shown(page.getByLabel('Progress'), /Shards: 1 errored.*passk retry mixed/);
  await shown(page.getByLabel('Failure modes'), 'outcome1in 1 task3in 2 tasks');
  await page.getByLabel('Passing in k tries').locator('.chart .line').nth(3).waitFor({ state: 'attached' });
  await shown(page.getByLabel('Quality against cost').locator('.point-label'), 'new');
  await page.getByLabel('pass@k and pass^k against k').press('ArrowRight');
  await shown(page.locator('.tooltip'), /^k = 2old pass@k: 100%old pass\^k: 75%/);
  await page.getByLabel('pass@k and pass^k against k').hover({ position: { x: 5, y: 5 } });
  await shown(page.locator('.tooltip'), /^k = 1old pass@k: 87\.5%/);
  expect(trouble).toEqual([]);
});

test('the matrix is filtered by standing, label and search, all kept in the URL', async () => {
  const { page, trouble } = await open('matrix?run=mixed');
  const tasks = () => expect.poll(() => page.locator('tbody th > span').allTextContents(), { timeout: 30_000 });
  const expected = {
    Failed: ['broken', 'flaky'],
    Errored: ['__proto__'],
    Flaky: ['flaky'],
    'Versions differ': ['broken'],
    Broke: ['broken'],
    All: ['__proto__', 'broken', 'flaky', 'steady'],
  };
  for (const [name, ids] of Object.entries(expected)) {
    await page.getByRole('button', { name: `${name} ${ids.length}` }).click();
    await tasks().toEqual(ids);
  }
  await page.getByLabel('Tag').selectOption('billing');
  await tasks().toEqual(['broken', 'steady']);
  await page.getByLabel('Difficulty').selectOption('hard');
  await page.reload();
  await tasks().toEqual(['broken']);

  await page.keyboard.press('/');
  await page.keyboard.type('OVERLOADED');
  await page.getByRole('button', { name: 'Clear the filters' }).click();
  await tasks().toEqual(expected.All);
  await page.getByRole('searchbox').fill('OVERLOADED');
  await tasks().toEqual(['__proto__']);
  expect(trouble).toEqual([]);
});

test('the keyboard alone leads from the list of runs to a trial', async () => {
  const { page } = await open('');
  await shown(page.getByRole('row'), /mixed.*incomplete/);
  const focused = page.locator(':focus');
  while ((await focused.textContent()) !== 'mixed') await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.getByLabel('Versions').waitFor();
  await page.keyboard.press('m');
  await page.locator('a.mark').first().waitFor();
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await shown(page.locator('.callout'), /No score.*provider: overloaded.*passk retry mixed/s);
});

test('a large matrix holds few rows at a time, and is found as it was left', async () => {
  await seedRun(store, { run_id: 'large', suite: 'large', tasks: 1_000, trials: 1, traceOf: () => undefined });
  const { page } = await open('matrix?run=large');
  await page.locator('a.mark').first().waitFor();
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  const last = page.getByRole('link', { name: 'task-999, current' });
  await last.click();
  await shown(page.getByRole('status'), 'No trace');
  await page.goBack();
  await last.waitFor();
  expect(await page.getByRole('row').count()).toBeLessThan(50);
});

test("a long trace opens at the step in its URL, and shows the judge's reasons", async () => {
  const traceOf = (result) => {
    result.grading.judge_reasons = { output: 'It never says what it found.' };
    return longTrace(result, 600);
  };
  await seedRun(store, { run_id: 'long', suite: 'long', tasks: 1, trials: 1, traceOf });
  const { page } = await open('trial?run=long&task=task-0&version=current&trial=0&step=450');
  await page.locator('#step-1').waitFor({ state: 'attached' });
  await shown(page.getByLabel("The judge's reasons"), 'It never says what it found.');
  const box = await page.locator('[aria-current=step]').filter({ hasText: 'name 450' }).boundingBox();
  expect(box.y).toBeGreaterThan(0);
  expect(box.y).toBeLessThan(page.viewportSize().height);
});

test('the list draws a suite over time, and one damaged run spoils only its own row', async () => {
  for (const run_id of ['night-1', 'night-2', 'damaged']) await seedRun(store, { run_id, suite: 'nightly' });
  await store.objects.put(keys.run('damaged'), Buffer.from('{'));
  const { page, trouble } = await open('');
  await shown(page.getByRole('row'), /^damaged.*is damaged/);
  await shown(page.getByRole('row'), /^night-1.*complete.*9\/9current 100%\$0\.09/);
  for (const chart of ['Reliability over time', 'Cost per success over time']) {
    await page.getByLabel(chart).locator('.chart .point').nth(1).waitFor();
  }
  expect(trouble).toEqual([]);
});

test('the theme follows the system until another is chosen', async () => {
  const { page } = await open('run?run=before', { colorScheme: 'dark' });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  expect(await background()).toBe('rgb(14, 16, 20)');
  await page.getByRole('button', { name: 'Theme' }).click();
  await page.reload();
  expect(await background()).toBe('rgb(246, 247, 249)');
});

test('an empty store, an unknown run and a stopped viewer each say what to do', async () => {
  const empty = await startViewer(createCli());
  const { page } = await openPage(browser, empty.url);
  await shown(page.getByRole('status'), /No runs yet.*passk run SUITE/).finally(empty.stop);
  await shown(page.getByRole('alert'), /does not answer.*passk view/);
  await page.goto(`${viewer.home}#/run?run=absent`);
  await shown(page.getByRole('status'), /No run is called "absent".*passk runs/);
});

test('the HTML file keeps to its size, and takes the first failure of each task before any second', async () => {
  const traceOf = (result) => ({ ...madeUpTrace(result), answer: 'x'.repeat(6e6) });
  await seedRun(store, { run_id: 'heavy', suite: 'heavy', tasks: 3, trials: 2, outcomeOf: () => false, traceOf });
  const file = join(folderOf(), 'heavy.html');
  await cli.json(['report', 'heavy', '--html', file]);
  const html = readFileSync(file, 'utf8');
  expect(statSync(file).size).toBeLessThan(21e6);
  expect(html.match(/This file holds \d+ of \d+/)?.[0]).toBe('This file holds 3 of 6');
  expect(html.match(/task=task-\d&version=current&trial=\d/g)).toEqual(
    [0, 1, 2].map((task) => `task=task-${task}&version=current&trial=0`),
  );
});

describe('the server', () => {
  const ask = (path, options) => askViewer(viewer, path, options);

  test.each([
    ['localhost:9000', 200],
    ['viewer.example', 403],
    ['127.0.0.1.example', 403],
  ])('answers the Host %s with %i', async (host, status) => {
    for (const path of ['/', '/api/runs?limit=1']) expect((await ask(path, { headers: { host } })).status).toBe(status);
  });

  test('takes no write to a view, and serves nothing but its views', async () => {
    for (const method of ['POST', 'PUT', 'DELETE']) expect((await ask('/api/runs', { method })).status).toBe(405);
    expect((await ask('/runs/mixed/run.json')).status).toBe(404);
    expect((await ask('/api/overview?run=../passk.json')).status).toBe(404);
    expect((await ask('/api/trial?run=mixed&task=steady&version=old&trial=-1')).status).toBe(400);
    expect((await ask('/api/trial?run=mixed&task=steady&version=old&trial=9')).status).toBe(404);
  });

  test("never gives out the store's credentials, or a version's environment", async () => {
    await seedRun(store, { run_id: 'own', versions: [{ name: 'own', command: 'agent', env: { TOKEN: 'hush-hush' } }] });
    const views = [
      'runs?limit=50',
      'overview?run=own',
      'matrix?run=own',
      'trial?run=own&task=task-0&version=own&trial=0',
    ];
    const { accessKey, secretKey } = storeConfigOf(cli);
    for (const view of views) {
      const { status, body } = await ask(`/api/${view}`);
      expect(status).toBe(200);
      for (const secret of [accessKey, secretKey, 'hush-hush']) expect(body).not.toContain(secret);
    }
  });

  test('refuses a port in use, and an unknown run', async () => {
    const [taken, unknown] = await Promise.all([
      cli.run(['view', '--port', new URL(viewer.home).port]),
      cli.run(['view', 'absent']),
    ]);
    expect(taken).toMatchObject({ status: 2, stderr: expect.stringMatching(/is in use.*--port/) });
    expect(unknown).toMatchObject({ status: 2, stderr: expect.stringContaining('No run is called "absent"') });
  });
});

describe('the difference in state', () => {
  const between = (before, after) => [...differences('', before, after)];

  test('is empty exactly where two states are equal', () => {
    const state = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify({ value })));
    const property = fc.property(state, state, (before, after) => {
      expect(between(before, structuredClone(before))).toEqual([]);
      expect(between(before, after).length === 0).toBe(isDeepStrictEqual(before, after));
    });
    fc.assert(property, { seed: 7 });
  });

  test('names an item taken from a list once, and any key as it is', () => {
    expect(between({ list: [1, 2, 3, 4] }, { list: [1, 3, 4], constructor: 1 })).toEqual([
      { path: 'list[1]', before: 2, after: undefined },
      { path: 'constructor', before: undefined, after: 1 },
    ]);
  });
});
