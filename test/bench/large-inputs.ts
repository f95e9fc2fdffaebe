import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { createCli, folderOf } from '../support/cli.ts';
import { openTestStore } from '../support/store.ts';
import { writeRepository } from './repository.ts';
import { row, timed, watchPeakMemory } from './support.ts';

// PASSK_BENCH_TRIALS lowers the number of trials, and PASSK_BENCH_SIZES=1 leaves out the inputs of ten times the size.
const TRIALS = Number(process.env.PASSK_BENCH_TRIALS ?? 120);
const SIZES = (process.env.PASSK_BENCH_SIZES ?? '1,10').split(',').map(Number);
const MAX_RATIO = 1.5;
const MAX_MEMORY_MB = 500;

const TOOLS = `export default { refund: { description: 'Refunds', effect: 'write', parameters: { type: 'object' },
  run: (_args, { state }) => { state.orders[0].status = 'refunded'; } } };`;

function workspaceSuite(size) {
  const verification = { type: 'command', command: 'grep -q fixed src/0/0/0.js' };
  const solution = 'mkdir -p src/0/0 && echo fixed > src/0/0/0.js';
  const suite = folderOf({ 'tasks/a.json': { input: 'Go', solution, verification, ...(size && { files: 'repo' }) } });
  writeRepository(`${suite}/repo`, size);
  return suite;
}

function fixtureSuite(size) {
  const orders = Array.from({ length: size * 20_000 || 1 }, (_, id) => ({
    id,
    status: 'paid',
    customer: `customer-${randomBytes(6).toString('hex')}@example.com`,
    note: 'Leave the parcel with a neighbour',
    items: [{ sku: `A${id % 900}`, count: 2 }],
  }));
  const final_state = { orders: { $contains: { id: 0, status: 'refunded' } } };
  const task = { input: 'Go', fixtures: { orders: 'fixtures/orders.json' }, solution: [{ refund: {} }] };
  return folderOf({
    'tasks/a.json': { ...task, expect: { final_state } },
    'fixtures/orders.json': JSON.stringify(orders),
    'tools.ts': TOOLS,
  });
}

async function measure(cli, suite, trials = TRIALS) {
  let peakMb;
  const { value, seconds, cpuMs } = await timed(() => {
    const { child, ended } = cli.start(['run', suite, '-m', 'scripted/solution', '-k', trials, '--json']);
    peakMb = watchPeakMemory(child);
    return ended;
  });
  rmSync(suite, { recursive: true });
  const report = value.status === 0 ? JSON.parse(value.stdout) : undefined;
  if (report?.trials.passed !== trials) throw new Error(`Expected ${trials} passes:\n${value.stdout}${value.stderr}`);
  const objects = await (await openTestStore(cli)).objects.list(`runs/${report.run_id}/`);
  await cli.json(['rm', report.run_id]);
  return { seconds, cpuMs, peakMb: peakMb(), bytes: objects.reduce((sum, { bytes }) => sum + bytes, 0) };
}

/** Whole runs of one task with a large workspace or fixture, each against the same run without it. */
export default async function* largeInputs() {
  const cli = createCli();
  await measure(cli, workspaceSuite(0), 1);
  const kinds = [
    [workspaceSuite, (size) => `a workspace of ${size * 99} MB in ${size * 5},000 files`],
    [fixtureSuite, (size) => `a fixture of ${size * 3} MB`],
  ];
  for (const [suiteOf, nameOf] of kinds) {
    const none = await measure(cli, suiteOf(0));
    for (const size of SIZES) {
      const { seconds, cpuMs, peakMb, bytes } = await measure(cli, suiteOf(size));
      const [name, ratio] = [`${TRIALS} trials with ${nameOf(size)}`, seconds / none.seconds];
      const time = `${ratio.toFixed(2)}× the time without (${none.seconds.toFixed(1)} s), ${(cpuMs / none.cpuMs).toFixed(2)}× the CPU`;
      yield size === 1 ? row(name, time, `${MAX_RATIO}×`, ratio <= MAX_RATIO) : row(name, time);
      const memory = `${peakMb} MB, and ${none.peakMb} MB without`;
      yield row("The worker's peak memory", memory, `${MAX_MEMORY_MB} MB`, peakMb < MAX_MEMORY_MB);
      if (suiteOf !== fixtureSuite || size !== 1) continue;
      const stored = 3 + (bytes / TRIALS) * 1000e-6;
      yield row(
        'Stored for 1,000 trials, at that rate',
        `${stored.toFixed(1)} MB with the fixture`,
        '30 MB',
        stored < 30,
      );
    }
  }
}
