import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createCli, folderOf } from '../support/cli.ts';
import { seededRandom } from '../support/reports.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore } from '../support/store.ts';
import { median, row, timed, watchPeakMemory } from './support.ts';

const SIZES = [
  { tasks: 500, trials: 5, versions: ['current', 'candidate'], seconds: 1 },
  { tasks: 10_000, trials: 5, versions: ['current', 'candidate'], seconds: 5 },
  { tasks: 33_334, trials: 3, versions: ['current'], seconds: 5 },
];

function settingsOf({ tasks, trials, versions }) {
  const random = seededRandom(tasks);
  const task = (index) => ({
    task_id: `task-${index}`,
    difficulty: ['easy', 'medium', 'hard'][index % 3],
    category: `category-${index % 12}`,
    tags: [`tag-${index % 5}`],
    fingerprint: String(index).padStart(64, 'f'),
  });
  const outcomeOf = () => ({
    status: random() < 0.8,
    metrics: { cost_usd: random() / 50, time_seconds: random() * 9 },
  });
  return { tasks: Array.from({ length: tasks }, (_, index) => task(index)), trials, versions, outcomeOf };
}

/** `report` on a run that is held to a baseline, with the whole command timed. */
export default async function* report() {
  const cli = createCli();
  const store = await openTestStore(cli);
  for (const size of SIZES) {
    const settings = settingsOf(size);
    const suite = folderOf();
    await seedRun(store, settings);
    await cli.json(['baseline', 'pin', 'latest:current', '--suite', suite]);
    await seedRun(store, { ...settings, baseline: readFileSync(join(suite, 'baseline.json')) });

    for (const flags of [[], ['--json']]) {
      const samples = [];
      for (let repeat = 0; repeat < 3; repeat++) {
        const { child, ended } = cli.start(['report', 'latest', ...flags]);
        const peak = watchPeakMemory(child);
        samples.push({ ...(await timed(() => ended)), megabytes: peak() });
      }
      const failed = samples.find(({ value }) => value.status > 1);
      if (failed) throw new Error(failed.value.stderr);
      const seconds = median(samples.map((sample) => sample.seconds));
      const megabytes = Math.max(...samples.map((sample) => sample.megabytes));
      yield row(
        `${['report', ...flags].join(' ')}, ${size.tasks} tasks × ${size.trials} × ${size.versions.length}`,
        `${seconds.toFixed(2)} s, ${megabytes} MB`,
        `${size.seconds} s, 500 MB`,
        seconds < size.seconds && megabytes < 500,
      );
    }
  }
}
