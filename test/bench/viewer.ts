import { storeReport } from '../../core/runs/store-report.ts';
import { createCli } from '../support/cli.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore } from '../support/store.ts';
import { launchBrowser, openPage, startViewer } from '../viewer/browser.ts';
import { longTrace } from '../viewer/seeded.ts';
import { median, row } from './support.ts';

/** Seconds from opening the page, on a viewer that has read nothing yet, until `selector` is on the screen. */
async function secondsToShow(browser, cli, route, selector) {
  const samples = [];
  for (let repeat = 0; repeat < 3; repeat++) {
    const viewer = await startViewer(cli);
    const { page } = await openPage(browser, `${viewer.home}#/${route}`);
    const shownAt = await page.waitForFunction(
      (wanted) => document.querySelector(wanted) && performance.now(),
      selector,
    );
    samples.push((await shownAt.jsonValue()) / 1000);
    await Promise.all([page.close(), viewer.stop()]);
  }
  return median(samples);
}

/** Seconds from entering a text that one failure's evidence ends with, on a matrix that is open, until it is found. */
async function secondsToSearch(browser, cli, run) {
  const samples = [];
  for (let repeat = 0; repeat < 3; repeat++) {
    const viewer = await startViewer(cli);
    const { page } = await openPage(browser, `${viewer.home}#/matrix?run=${run.run_id}`);
    await page.locator('a.mark').first().waitFor();
    const startedAt = await page.evaluate(() => performance.now());
    await page.getByRole('searchbox').fill('trial 9996.');
    const foundAt = await page.waitForFunction(() => document.querySelector('mark') && performance.now());
    samples.push(((await foundAt.jsonValue()) - startedAt) / 1000);
    await Promise.all([page.close(), viewer.stop()]);
  }
  return median(samples);
}

function secondsRow(name, seconds, target) {
  return row(name, `${seconds.toFixed(2)} s`, target && `${target} s`, target && seconds <= target);
}

async function* largeRun(browser, trials, target) {
  const cli = createCli();
  const store = await openTestStore(cli);
  const outcomeOf = ({ index }) =>
    index % 7 !== 0 || { status: false, evidence: `${'Evidence. '.repeat(40)}Trial ${index}.` };
  const run = await seedRun(store, { tasks: trials / 10, trials: 5, versions: ['old', 'new'], outcomeOf });
  const size = `Viewer, ${trials.toLocaleString('en-US')} trials`;
  const time = (view, selector) => secondsToShow(browser, cli, `${view}?run=${run.run_id}`, selector);
  yield secondsRow(`${size}: overview from the results, as while it runs`, await time('run', '.chart .line'));
  await storeReport(store, run);
  yield secondsRow(`${size}: overview`, await time('run', '.chart .line'), target);
  yield secondsRow(`${size}: matrix`, await time('matrix', 'a.mark'), target);
  yield secondsRow(`${size}: search`, await secondsToSearch(browser, cli, run), target);
}

/** Runs in the page: scrolls a fast flick's worth on every frame, and gives the time between frames. */
async function frameTimes(frames) {
  const times = [];
  let last = await new Promise(requestAnimationFrame);
  while (times.length < frames) {
    scrollBy(0, 100);
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}

async function* longTimeline(browser) {
  const cli = createCli();
  const traceOf = (result) => longTrace(result, 2_000);
  const run = await seedRun(await openTestStore(cli), { tasks: 1, trials: 1, traceOf });
  const route = `trial?run=${run.run_id}&task=task-0&version=current&trial=0`;
  yield secondsRow('Viewer, 2,000 steps: opening', await secondsToShow(browser, cli, route, '#step-1'));

  const viewer = await startViewer(cli);
  const { page } = await openPage(browser, `${viewer.home}#/${route}`);
  await page.waitForFunction(() => document.getElementById('step-2000'));
  const times = (await page.evaluate(frameTimes, 600)).sort((a, b) => a - b);
  await Promise.all([page.close(), viewer.stop()]);
  const slow = times[Math.floor(times.length * 0.95)];
  const measured = `${median(times).toFixed(0)} ms a frame, 95% within ${slow.toFixed(0)} ms`;
  yield row('Viewer, 2,000 steps: scrolling', measured, '95% within 34 ms', slow <= 34);
}

async function* manyRuns(browser) {
  const cli = createCli();
  const store = await openTestStore(cli);
  for (let night = 0; night < 300; night++) {
    await storeReport(store, await seedRun(store, { tasks: 30, traceOf: () => undefined }));
  }
  yield secondsRow('Viewer, 300 runs: the list', await secondsToShow(browser, cli, '', '.runs .trial-bar'));
}

export default async function* viewer() {
  const browser = await launchBrowser();
  try {
    yield* largeRun(browser, 10_000, 1);
    yield* largeRun(browser, 100_000, 3);
    yield* longTimeline(browser);
    yield* manyRuns(browser);
  } finally {
    await browser.close();
  }
}
