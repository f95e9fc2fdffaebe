import { runWithoutSandbox } from './no-sandbox.ts';
import { median, row, timed } from './support.ts';

const TRIALS_PER_TASK = 100;
const trials = Number(process.env.SCALE_TRIALS ?? 100_000);

/** Notes the time, and this process's CPU time and memory, at each hundredth of the run. */
function createGauge() {
  const marks = [];
  let started = 0;
  function onStart() {
    if (started++ > 0 && started % (trials / 100) !== 0) return;
    const { user, system } = process.cpuUsage();
    marks.push({
      ms: performance.now(),
      cpuMs: (user + system) / 1000,
      megabytes: process.memoryUsage.rss() / 2 ** 20,
    });
  }
  function tenth(n) {
    const within = marks.slice(10 * n, 10 * n + 11);
    const rate = trials / 10 / ((within.at(-1).ms - within[0].ms) / 1000);
    const cpuMs = (within.at(-1).cpuMs - within[0].cpuMs) / (trials / 10);
    return { rate, cpuMs, megabytes: median(within.map((mark) => mark.megabytes)) };
  }
  return { onStart, tenth };
}

export default async function* scale() {
  const gauge = createGauge();
  const size = { tasks: trials / TRIALS_PER_TASK, repeats: TRIALS_PER_TASK, concurrency: 128 };
  const { value: run, seconds, cpuMs } = await timed(() => runWithoutSandbox({ ...size, onStart: gauge.onStart }));
  const { report } = run;
  if (report.trials.passed !== trials) throw new Error(`Expected ${trials} passes: ${JSON.stringify(report.trials)}`);

  const name = `${trials.toLocaleString('en-US')} trials, no sandbox`;
  const [first, middle, last] = [0, 4, 9].map(gauge.tenth);
  const { longest: events, workflows } = await run.measureHistories();
  const memory = [first, middle, last].map((tenth) => Math.round(tenth.megabytes)).join(', ');
  const pace = last.rate / first.rate;
  yield row(
    name,
    `${seconds.toFixed(0)} s, ${Math.round(trials / seconds)} trials/s, ${(cpuMs / trials).toFixed(1)} CPU ms each`,
  );
  yield row(`${name}: longest of ${workflows} histories`, `${events} events`, '10,000', events <= 10_000);
  yield row(`${name}: last tenth against the first`, `${Math.round(100 * pace)}% as fast`, '90%', pace >= 0.9);
  // Unlike the pace, this hardly moves with the machine's other load.
  const work = [first, middle, last].map((tenth) => tenth.cpuMs.toFixed(1)).join(', ');
  yield row(`${name}: worker's CPU in the first, fifth and last tenth`, `${work} ms a trial`);
  yield row(
    `${name}: worker in the first, fifth and last tenth`,
    `${memory} MB`,
    'flat',
    last.megabytes <= 1.15 * middle.megabytes,
  );
}
