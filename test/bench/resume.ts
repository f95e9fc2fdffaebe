import { WORKER_LABEL } from '../../core/sandbox/containers.ts';
import { DONE, gateAfter, harnessOf, sandboxesOf, until } from '../runs/support.ts';
import { createCli } from '../support/cli.ts';
import { median, row, timed } from './support.ts';

const IN_FLIGHT = 32;
const FINISHED_EACH_TIME = 8;
const REPEATS = 5;

/** Starts a command, and returns once every slot holds a sandbox that waits for the model. */
async function fillSlots(harness, services, args) {
  const callsBefore = harness.prompts().length;
  const hasCalled = (times) => until(() => harness.prompts().length >= callsBefore + times);
  harness.script = gateAfter(FINISHED_EACH_TIME).script;
  const command = harness.start(args);
  const isRunning = ({ State, Labels }) =>
    State === 'running' && Labels[WORKER_LABEL].startsWith(`${command.child.pid}@`);
  const hasSandboxes = (least) =>
    until(async () => (await sandboxesOf(harness.id, services)).filter(isRunning).length >= least);
  const firstTrial = await timed(() => hasCalled(1).then(() => hasSandboxes(1)));
  await hasCalled(FINISHED_EACH_TIME + IN_FLIGHT);
  await hasSandboxes(IN_FLIGHT);
  return { ...command, firstTrial: firstTrial.seconds };
}

/** The next command starts at once, while the engine is still clearing up. */
async function timeStartAndKill(harness, services, args) {
  const { child, ended, firstTrial } = await fillSlots(harness, services, args);
  child.kill('SIGKILL');
  await ended;
  return firstTrial;
}

async function timeInterrupt(harness, services) {
  const { child, ended } = await fillSlots(harness, services, ['resume', harness.id]);
  child.kill('SIGINT');
  const [removal, exit] = await Promise.all([
    timed(() => until(async () => (await sandboxesOf(harness.id, services)).length === 0)),
    timed(() => ended),
  ]);
  return { removal: removal.seconds, exit: exit.seconds };
}

function medianRow(name, samples, target) {
  const measured = `${median(samples).toFixed(2)} s, at worst ${Math.max(...samples).toFixed(2)} s`;
  return row(name, measured, target && `${target} s`, target && Math.max(...samples) <= target);
}

export default async function* resume() {
  const services = await createCli().json(['up']);
  for (const repeats of [1, 100]) {
    await using harness = await harnessOf(1_000, () => DONE);
    const size = `${(1_000 * repeats).toLocaleString('en-US')} trials`;
    await timeStartAndKill(harness, services, harness.run('-k', repeats, '-j', IN_FLIGHT));
    const resumed = [];
    for (let n = 0; n < REPEATS; n++) resumed.push(await timeStartAndKill(harness, services, ['resume', harness.id]));
    yield medianRow(`\`resume\` after kill -9, until a trial has its sandbox and calls the model: ${size}`, resumed, 5);

    const interrupted = [];
    for (let n = 0; n < REPEATS; n++) interrupted.push(await timeInterrupt(harness, services));
    yield medianRow(
      `Ctrl-C, until ${IN_FLIGHT} sandboxes are removed: ${size}`,
      interrupted.map((one) => one.removal),
      5,
    );
    yield medianRow(
      `Ctrl-C, until the report is printed: ${size}`,
      interrupted.map((one) => one.exit),
    );
  }
}
