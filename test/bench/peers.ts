import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import * as harbor from './peers/harbor.ts';
import * as inspect from './peers/inspect.ts';
import openPassk from './peers/passk.ts';
import * as promptfoo from './peers/promptfoo.ts';
import { codingWork, plainWork } from './peers/work.ts';
import { row } from './support.ts';

// passk beside Harbor, Inspect and promptfoo, one tool at a time. Linux only. docs/benchmarks.md gives the method.

const TRIALS = Number(process.env.PASSK_BENCH_TRIALS ?? 128);
const CONCURRENCY = Number(process.env.PASSK_BENCH_CONCURRENCY ?? 32);
const PEERS = (process.env.PASSK_BENCH_PEERS ?? 'harbor,inspect,promptfoo').split(',');
const WORKS = (process.env.PASSK_BENCH_WORKS ?? 'w,coding').split(',');
const MAX_MEMORY_RATIO = 0.5;
const QUESTION = { input: 'Say Done', commands: [] };

/** Refuses a figure unless the tool itself passed every trial, and asked the model for every step of each. */
async function runChecked(tool, work, trials, env) {
  const { commands, replyMs } = work;
  let calls = 0;
  const script = async ({ turn, tools }) => {
    calls++;
    if (replyMs) await sleep(replyMs);
    const name = tools.find((offered) => offered.toLowerCase() === 'bash');
    return turn < commands.length ? { calls: [{ name, arguments: { command: commands[turn] } }] } : { text: 'Done' };
  };
  const provider = await startProvider(script, { keepRequests: false });
  const settings = { trials, concurrency: CONCURRENCY, env: { ...env, ...provider.env } };
  const { passed, problem = '', ...measured } = await tool.run(work, settings).finally(provider.close);
  if (passed !== trials) throw new Error(`It passed ${passed} of ${trials} trials. ${problem}`);
  if (calls !== trials * (commands.length + 1)) throw new Error(`It made ${calls} model calls in ${trials} trials.`);
  return measured;
}

function notCompared(name, error) {
  return row(name, `Not compared. ${error.message.replace(/[\s|]+/g, ' ').trim()}`);
}

function describe({ seconds, cpuMs, ownMb, totalMb, servicesMb }) {
  const busy = Math.round(cpuMs / seconds / availableParallelism() / 10);
  const speed = `${(TRIALS / seconds).toFixed(2)}/s, ${Math.round(cpuMs / TRIALS)} CPU ms a trial, cores ${busy}% busy`;
  const [temporal, minio] = servicesMb.map(Math.round);
  const services = temporal ? ` (at the end ${temporal} MB in Temporal and ${minio} MB in MinIO)` : '';
  return `${speed}, ${Math.round(ownMb)} MB${services}, and ${Math.round(totalMb)} MB with the engine and sandboxes`;
}

/** `warm` has the tools that need no untimed trial first, to compile byte code and fill caches. */
async function* compareRuns(work, target, { passk, peers, env, warm }) {
  async function runWarm(tool) {
    if (!warm.has(tool)) await runChecked(tool, { ...work, replyMs: 0 }, 1, env);
    warm.add(tool);
    return runChecked(tool, work, TRIALS, env);
  }
  const ours = await runWarm(passk);
  yield row(`${work.name}, ${TRIALS} trials: passk`, describe(ours));
  for (const [name, peer] of peers) {
    try {
      const theirs = await runWarm(peer);
      const ratio = (figure) => ours[figure] / theirs[figure];
      const [speed, memory] = [1 / ratio('seconds'), ratio('totalMb')];
      yield row(`${work.name}: ${name}`, describe(theirs));
      const rate = `${speed.toFixed(2)}× the trials a second, ${ratio('cpuMs').toFixed(2)}× the CPU`;
      yield row(`passk against ${name}`, rate, `${target}×`, speed >= target);
      // The target is held to the whole, since passk keeps a supervisor in each sandbox and the others keep nothing.
      const held = `${memory.toFixed(2)}× the memory with the engine and sandboxes, and ${ratio('ownMb').toFixed(2)}× without`;
      yield row(`passk against ${name}`, held, `${MAX_MEMORY_RATIO}×`, memory <= MAX_MEMORY_RATIO);
    } catch (error) {
      yield notCompared(`${work.name}: ${name}`, error);
    }
  }
}

/** promptfoo has no sandbox, so its trials a second say nothing about passk's. */
async function* compareCommands(passk, peer, env) {
  async function measureAll(tool) {
    await runChecked(tool, QUESTION, 1, env);
    const help = await tool.help(env);
    const one = await runChecked(tool, QUESTION, 1, env);
    await runChecked(tool, QUESTION, TRIALS, env);
    const report = await tool.report(env);
    return { '--help': help, 'One question and answer': one, [`A stored run of ${TRIALS} trials as JSON`]: report };
  }
  const ours = await measureAll(passk);
  try {
    for (const [name, theirs] of Object.entries(await measureAll(peer))) {
      const { seconds } = ours[name];
      const times = `${seconds.toFixed(2)} s and ${theirs.seconds.toFixed(2)} s`;
      yield row(
        `${name}: passk against ${promptfoo.name}`,
        `${(seconds / theirs.seconds).toFixed(2)}× the time (${times})`,
      );
    }
  } catch (error) {
    yield notCompared(promptfoo.name, error);
  }
}

export default async function* sideBySide() {
  const services = await createCli().json(['up']);
  const passk = await openPassk(services.docker_host);
  const peers = new Map();
  for (const [key, { name, default: open }] of Object.entries({ harbor, inspect, promptfoo })) {
    if (!PEERS.includes(key)) continue;
    try {
      peers.set(name, await open());
    } catch (error) {
      yield notCompared(name, error);
    }
  }

  const env = {
    PATH: process.env.PATH,
    HOME: folderOf(),
    TMPDIR: process.env.TMPDIR,
    DOCKER_HOST: services.docker_host,
  };
  if (peers.has(promptfoo.name)) yield* compareCommands(passk, peers.get(promptfoo.name), env);
  peers.delete(promptfoo.name);
  if (peers.size === 0) return;
  const warm = new Set();
  if (WORKS.includes('w')) yield* compareRuns(plainWork(services), 5, { passk, peers, env, warm });
  if (!WORKS.includes('coding')) return;
  await using coding = await codingWork(services);
  // passk's first run puts the repository on the engine, as the build of the others' image has just done.
  warm.delete(passk);
  yield* compareRuns(coding, 2, { passk, peers, env, warm });
}
