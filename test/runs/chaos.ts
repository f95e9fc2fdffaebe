import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { hashBytes } from '../../core/util/hash.ts';
import { shuffled } from '../../core/util/random.ts';
import { processesNaming, stateOf } from '../services/support.ts';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import { openTestStore } from '../support/store.ts';
import { DONE, idsIn, idsUpTo, resultLines, sandboxesOf, suiteOf, until } from './support.ts';

/** Services that run as containers have no process here to kill. */
export const canRunChaos = ['temporal', 'minio'].every((name) =>
  existsSync(join(process.env.PASSK_TEST_HOME, `${name}.pid`)),
);

const PROVIDER_FAULTS = [{ status: 429, headers: { 'retry-after-ms': '100' } }, { status: 500 }, { cut: true }];
const isRight = (taskId) => Number(taskId.slice(1)) % 3 !== 0;
const chance = (seed, name) => Number.parseInt(hashBytes(`${seed}:${name}`).slice(0, 8), 16) / 2 ** 32;

/** Rounds that strike each victim once, each strike at a seeded count of finished trials. */
function planStrikes({ seed, trials, rounds, outageSeconds: [shortest, longest] }, services) {
  const victims = Array.from({ length: rounds }, (_, round) => [
    ...shuffled(['worker', ...services], seed + round, (name) => name),
    'cli',
  ]).flat();
  return victims.map((victim, n) => ({
    victim,
    after: Math.ceil(((n + 0.5 + chance(seed, `after ${n}`) / 2) / (victims.length + 1)) * trials),
    delayMs: chance(seed, `delay ${n}`) * 300,
    outageMs: 1000 * (shortest + chance(seed, `outage ${n}`) * (longest - shortest)),
  }));
}

/** A model whose right result is known for each task, behind a provider that fails one call in ten. */
function createModel(seed) {
  const model = { finished: new Set(), lastStart: new Map(), faults: 0, mayFinish: Number.POSITIVE_INFINITY };
  const tries = new Map();
  model.script = async ({ prompt, turn }) => {
    if (turn === 0) model.lastStart.set(prompt, Date.now());
    const call = `${prompt} ${turn}`;
    tries.set(call, (tries.get(call) ?? 0) + 1);
    const roll = chance(seed, `${call} ${tries.get(call)}`);
    if (roll < 0.1 && tries.get(call) <= 2) {
      model.faults++;
      return PROVIDER_FAULTS[Math.floor(roll * 30)];
    }
    if (turn === 0)
      return { calls: [{ name: 'Bash', arguments: { command: `echo ${isRight(prompt) ? prompt : 'wrong'} >> out` } }] };
    // However quick the machine, the run cannot end before every strike has come.
    while (model.finished.size >= model.mayFinish) await sleep(50);
    model.finished.add(prompt);
    return DONE;
  };
  return model;
}

/** The run's processes. Each death of the CLI moves the run between a standing worker and the command's own. */
function createCrew(cli, launch, { concurrency }) {
  const crew = { standing: true, command: undefined, worker: undefined };
  const kill = async (started) => started?.child.kill('SIGKILL') && started.ended;
  return Object.assign(crew, {
    async start() {
      // With half of the slots, a dead worker's trials leave room for others while their heartbeats run out.
      if (crew.standing) crew.worker ??= cli.start(['worker', '--slots', concurrency / 2]);
      crew.command ??= cli.start([
        ...launch,
        '-j',
        concurrency,
        '--json',
        ...(crew.standing ? ['--queue', 'passk'] : []),
      ]);
      // A worker that finds a service down as it starts rightly exits, so the next strike waits for it.
      await until(() => !crew.worker || crew.worker.output.stderr.includes('Polling'));
    },
    async killWorker() {
      const role = crew.standing ? 'worker' : 'command';
      await kill(crew[role]);
      crew[role] = undefined;
    },
    async killAll() {
      await Promise.all([kill(crew.command), kill(crew.worker)]);
      Object.assign(crew, { command: undefined, worker: undefined, standing: !crew.standing });
    },
  });
}

/** Runs a suite with known results on services of its own, kills things as it goes, and checks what is left. */
export async function runChaos(size, log = () => {}) {
  const { seed, trials, shardSize } = size;
  const home = folderOf();
  const model = createModel(seed);
  const provider = await startProvider(model.script, { keepRequests: false });
  const cli = createCli({ ...provider.env, PASSK_HOME: home });
  const verification = (n) => ({ verification: { type: 'command', command: `test "$(cat out)" = t${n}` } });
  const [suite, runId] = [suiteOf(trials, { task: verification }), uniqueName('chaos')];
  const crew = createCrew(cli, ['run', suite, '--run-id', runId, '--shard-size', shardSize], size);
  try {
    const addresses = await cli.json(['up']);
    // Only an engine that this home started is ever killed.
    const services = ['temporal', 'minio', 'docker'].filter((name) => existsSync(join(home, `${name}.pid`)));
    const strikes = planStrikes(size, services);
    for (const [n, { victim, after, delayMs, outageMs }] of strikes.entries()) {
      model.mayFinish = strikes[n + 1]?.after ?? trials - 1;
      await crew.start();
      await until(() => model.finished.size >= after || crew.command.child.exitCode !== null, 600);
      if (crew.command.child.exitCode !== null) throw new Error(`The run ended early:\n${crew.command.output.stderr}`);
      await sleep(delayMs);
      log(
        `${n + 1}/${strikes.length}: ${victim} is down for ${Math.round(outageMs / 1000)} s, after ${model.finished.size} trials`,
      );
      if (victim === 'cli') await crew.killAll();
      else if (victim === 'worker') await crew.killWorker();
      else process.kill(Number(readFileSync(join(home, `${victim}.pid`), 'utf8')), 'SIGKILL');
      await sleep(outageMs);
      if (services.includes(victim)) await cli.json(['up']);
    }
    model.mayFinish = Number.POSITIVE_INFINITY;
    await crew.start();
    const ended = await crew.command.ended;
    expect(ended.status, ended.stderr).toBe(0);
    await checkOutcome({ report: JSON.parse(ended.stdout), cli, suite, model, addresses, trials });
    if (services.includes('docker')) await checkEngineIsIdle(home);
    return { strikes: strikes.length, providerFaults: model.faults };
  } finally {
    await crew.killAll();
    model.mayFinish = Number.POSITIVE_INFINITY;
    await provider.close();
    await cli.run(['down']);
  }
}

/** With no sandbox left, a shim or a runc of this home's engine can only be one that a kill stranded. */
function checkEngineIsIdle(home) {
  const { socketFolder } = stateOf(home, 'docker').settings;
  return until(() => !processesNaming(socketFolder).some((line) => line.includes('runc')), 30);
}

async function checkOutcome({ report, cli, suite, model, addresses, trials }) {
  const passed = idsUpTo(trials).filter(isRight).length;
  expect(report.trials).toEqual({ planned: trials, passed, failed: trials - passed, errored: 0, pending: 0 });
  const stored = await cli.results(report.run_id);
  for (const results of [stored, resultLines(suite)]) {
    expect(idsIn(results)).toEqual(idsUpTo(trials));
    expect(results.filter(({ task_id, status }) => (status === 'passed') !== isRight(task_id))).toEqual([]);
  }

  const { objects } = await openTestStore(cli);
  const { tasks } = JSON.parse(await objects.get(`runs/${report.run_id}/run.json`));
  const records = (await objects.list(`runs/${report.run_id}/shards/`)).filter(({ key }) =>
    key.endsWith('.record.json'),
  );
  expect(records).toHaveLength(trials);
  const startedAfterCommit = records.filter(({ key, modified }) => {
    const { task_id } = tasks[Number.parseInt(key.split('/').at(-1), 10)];
    return model.lastStart.get(task_id) > modified.getTime();
  });
  expect(startedAfterCommit).toEqual([]);
  await until(async () => (await sandboxesOf(report.run_id, addresses)).length === 0, 90);
}
