import { packagePath } from '../../core/package-path.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import { FEATURES } from './features/workloads.ts';
import { measure } from './measure.ts';
import { row } from './support.ts';
import { plainWorkload } from './workload.ts';

// Whole runs of W with one feature added, at its usual size and ten times that, with the default concurrency.
// PASSK_BENCH_FEATURES=routes,each chooses rows, and PASSK_BENCH_SIZES=1 leaves out the larger size. Linux only.

const TRIALS = Number(process.env.PASSK_BENCH_TRIALS ?? 32);
const SIZES = (process.env.PASSK_BENCH_SIZES ?? '1,10').split(',').map(Number);
const CHOSEN = process.env.PASSK_BENCH_FEATURES?.split(',') ?? Object.keys(FEATURES);

/** Refuses a figure unless every planned trial passed, or was skipped by `--decide`. */
async function measureRun({ files, script, trials, flags = [], env, prepares }) {
  const provider = await startProvider(script, { keepRequests: false });
  const cli = createCli({ ...provider.env, ...env });
  const command = [process.execPath, packagePath('dist/passk.js'), 'run', folderOf(files), '--json', ...flags];
  try {
    // One trial builds images and makes recordings, which a user pays for once.
    if (prepares) await measure([...command, '--sample', 1], cli);
    const measured = await measure(command, cli);
    const counts = JSON.parse(measured.stdout).trials;
    const { passed, skipped = 0 } = counts;
    if (passed + skipped !== trials) throw new Error(`Expected ${trials} passes, got ${JSON.stringify(counts)}`);
    return { ...measured, passed, cpuMs: measured.cpuMs / passed };
  } finally {
    await provider.close();
  }
}

function describe({ passed, seconds, cpuMs, ownMb, totalMb }, ...ratios) {
  const time = `${passed} trials in ${seconds.toFixed(1)} s, ${Math.round(cpuMs)} CPU ms a trial`;
  const memory = `${Math.round(ownMb)} MB in the command, ${Math.round(totalMb)} MB with the engine and sandboxes`;
  return [time, ...ratios, memory].join('; ');
}

export default async function* features() {
  const unknown = CHOSEN.find((name) => !Object.hasOwn(FEATURES, name));
  if (unknown) throw new Error(`There is no feature ${unknown}. Choose from: ${Object.keys(FEATURES).join(', ')}`);
  const plain = await measureRun({ ...plainWorkload(TRIALS), prepares: true });
  yield row('W with no feature', describe(plain));
  for (const name of CHOSEN) {
    let usual;
    for (const size of SIZES) {
      await using workload = { [Symbol.dispose]() {}, ...(await FEATURES[name](TRIALS, size)) };
      try {
        const run = await measureRun(workload);
        const ratios = [`${(run.cpuMs / plain.cpuMs).toFixed(2)}× W's CPU a trial`];
        const growth = usual && run.seconds / usual.seconds;
        if (growth) ratios.push(`${growth.toFixed(2)}× the time of the usual size`);
        yield row(workload.name, describe(run, ...ratios), growth && `${size}×`, growth && growth <= size);
        if (size === 1) usual = run;
      } catch (error) {
        yield row(workload.name, `No figure. ${error.message.replace(/[\s|]+/g, ' ')}`, 'Every trial passes', false);
      }
    }
  }
}
