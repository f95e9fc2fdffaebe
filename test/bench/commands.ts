import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { createCli, folderOf } from '../support/cli.ts';
import { seededRandom } from '../support/reports.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore } from '../support/store.ts';
import { jsonLines, median, row, timed, timeRun } from './support.ts';

/** `tasks` are those of the suite and of the timed run, which has 5 trials of each in 2 versions. */
const USUAL = { tasks: 100, runs: 50, steps: 20, labels: 50, imports: 100 };
const VERSIONS = { current: { model: 'openai/gpt-4o' }, candidate: { model: 'openai/gpt-4o-mini' } };

/** What this process's ended children have used, which other load disturbs less than it does wall time. Linux only. */
function childrenCpuSeconds() {
  const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ').slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

async function timeCommand(cli, args, repeats) {
  const samples = [];
  for (let repeat = 0; repeat < repeats; repeat++) {
    const before = childrenCpuSeconds();
    const { value, seconds } = await timed(() => cli.run(args));
    // Status 1 is a RED verdict.
    if (value.status > 1) throw new Error(`passk ${args.join(' ')} exited ${value.status}\n${value.stderr}`);
    samples.push({ seconds, cpu: childrenCpuSeconds() - before });
  }
  return { seconds: median(samples.map(({ seconds }) => seconds)), cpu: median(samples.map(({ cpu }) => cpu)) };
}

function eachOf(count, entriesOf) {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => entriesOf(index)).flat());
}

/** The suite whose runs `seedRun` makes up. */
function suiteFiles(tasks) {
  const task = (n) => `input: Do task-${n}\nconstraints: { max_steps: 500 }\nexpect: { answer: { equals: Done. } }\n`;
  return {
    'config.json': { name: 'made-up', trials: 5, versions: VERSIONS },
    ...eachOf(tasks, (n) => [[`tasks/task-${n}.yaml`, task(n)]]),
  };
}

function harborFiles(tasks) {
  return eachOf(tasks, (n) => [
    [`task-${n}/task.toml`, '[metadata]\ndifficulty = "easy"\n'],
    [`task-${n}/instruction.md`, `Write ${n} to out.txt\n`],
    [`task-${n}/environment/Dockerfile`, 'FROM debian\nWORKDIR /app\n'],
    [`task-${n}/tests/test.sh`, `#!/bin/bash\ngrep -cx ${n} out.txt > /logs/verifier/reward.txt\n`],
    [`task-${n}/solution/solve.sh`, `#!/bin/bash\necho ${n} > out.txt\n`],
  ]);
}

/** Earlier runs of the suite, one real trial, and then the timed run: judged, four fifths passed, every trace stored. */
async function seedStore(cli, { tasks, runs, steps }) {
  const store = await openTestStore(cli);
  const versions = Object.entries(VERSIONS).map(([name, version]) => ({ name, ...version }));
  const earlier = { tasks: USUAL.tasks, trials: 1, traceOf: () => null };
  await pLimit(4).map(Array.from({ length: runs }), () => seedRun(store, earlier));
  await timeRun({
    trials: 1,
    files: suiteFiles(tasks),
    flags: ['--run-id', 'real', '--task', 'task-0', '--versions', 'current', '-k', 1],
    env: { PASSK_S3_BUCKET: cli.env.PASSK_S3_BUCKET },
    script: ({ turn }) =>
      turn < steps - 1 ? { calls: [{ name: 'Bash', arguments: { command: 'seq 50' } }] } : { text: 'Done.' },
  });
  const random = seededRandom(tasks);
  // A run takes its tasks in a shuffled order.
  const ids = Array.from({ length: tasks }, (_, index) => `task-${(index * 37) % tasks}`);
  await seedRun(store, {
    run_id: 'timed',
    tasks: ids,
    trials: 5,
    versions,
    shard_size: 250,
    judge: { model: 'local/judge', fingerprint: 'judge' },
    outcomeOf: () => ({ status: random() < 0.8, metrics: { output_quality: Math.ceil(random() * 5) } }),
    traced: Number.POSITIVE_INFINITY,
  });
}

/** By name. Those that change what the others read come last, and are timed once. */
async function timeCommands(size) {
  const cli = createCli();
  await seedStore(cli, size);
  const suite = folderOf(suiteFiles(size.tasks));
  const label = (n) => ({ task_id: `task-${n}`, version: 'current', trial: 0, output_quality: 1 + (n % 5) });
  const scratch = folderOf({ 'labels.jsonl': jsonLines(size.labels, label) });
  const repeatable = {
    runs: ['runs'],
    'runs --json': ['runs', '--json'],
    status: ['status', 'latest'],
    results: ['results', 'latest'],
    trace: ['trace', 'real', 'task-0'],
    'trace, of the large run': ['trace', 'latest:current', 'task-1'],
    compare: ['compare', 'latest:current', 'latest:candidate'],
    'baseline pin': ['baseline', 'pin', 'latest:current', '--suite', folderOf(suiteFiles(1))],
    'report --junit': ['report', 'latest', '--junit', join(scratch, 'junit.xml')],
    'report --markdown': ['report', 'latest', '--markdown', join(scratch, 'report.md')],
    'run --dry-run': ['run', suite, '--dry-run'],
    calibrate: ['calibrate', 'latest', '--labels', join(scratch, 'labels.jsonl')],
  };
  const once = {
    'report --html': ['report', 'latest', '--html', join(scratch, 'report.html')],
    replay: ['replay', 'real', 'task-0'],
    regrade: ['regrade', 'timed', '--suite', suite],
    promote: ['promote', 'real', 'task-0', '--suite', suite],
    import: ['import', folderOf(harborFiles(size.imports)), '--out', join(scratch, 'imported')],
    'push, with its image': ['push', folderOf(suiteFiles(1))],
    push: ['push', suite],
    'rm, a run of one trial': ['rm', 'real'],
    'rm, the regrade': ['rm', 'latest'],
    'prune --keep 1': ['prune', '--keep', 1],
  };
  const times = new Map();
  for (const [name, args] of Object.entries(repeatable)) times.set(name, await timeCommand(cli, args, 3));
  for (const [name, args] of Object.entries(once)) times.set(name, await timeCommand(cli, args, 1));
  return times;
}

const inWords = ({ seconds, cpu }) => `${seconds.toFixed(2)} s (CPU ${cpu.toFixed(2)})`;

/** Every command that no other benchmark times, at the usual size and at ten times that. */
export default async function* commands() {
  const usual = await timeCommands(USUAL);
  const tenfold = await timeCommands(Object.fromEntries(Object.entries(USUAL).map(([part, n]) => [part, 10 * n])));
  for (const [name, small] of usual) {
    const large = tenfold.get(name);
    const ratio = large.seconds / small.seconds;
    yield row(name, `${inWords(small)}; ${inWords(large)}: ${ratio.toFixed(1)}×`, 'linear', ratio <= 11);
  }
  const cli = createCli();
  yield row('init', inWords(await timeCommand(cli, ['init', folderOf()], 1)));
  for (const name of ['doctor', 'up']) yield row(name, inWords(await timeCommand(cli, [name], 3)));
}
