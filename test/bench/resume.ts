import { DONE, gateAfter, sandboxesOf, sceneOf, until } from '../runs/support.ts';
import { createCli } from '../support/cli.ts';
import { median, row, timed } from './support.ts';

const IN_FLIGHT = 32;
const FINISHED_EACH_TIME = 8;
const REPEATS = 5;

/** Starts a command, and returns once every slot holds a trial that waits for the model. */
async function fillSlots(scene, args) {
  const callsBefore = scene.prompts().length;
  const hasCalled = (times) => until(() => scene.prompts().length >= callsBefore + times);
  scene.script = gateAfter(FINISHED_EACH_TIME).script;
  const command = scene.start(args);
  const firstCall = await timed(() => hasCalled(1));
  await hasCalled(FINISHED_EACH_TIME + IN_FLIGHT);
  return { ...command, firstCall: firstCall.seconds };
}

/** The next command starts at once, while the engine is still clearing up. */
async function timeStartAndKill(scene, args) {
  const { child, ended, firstCall } = await fillSlots(scene, args);
  child.kill('SIGKILL');
  await ended;
  return firstCall;
}

async function timeInterrupt(scene, services) {
  const { child, ended } = await fillSlots(scene, ['resume', scene.id]);
  child.kill('SIGINT');
  const [removal, exit] = await Promise.all([
    timed(() => until(async () => (await sandboxesOf(scene.id, services)).length === 0)),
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
    await using scene = await sceneOf(1_000, () => DONE);
    const size = `${(1_000 * repeats).toLocaleString('en-US')} trials`;
    await timeStartAndKill(scene, scene.run('-k', repeats, '-j', IN_FLIGHT));
    const resumed = [];
    for (let n = 0; n < REPEATS; n++) resumed.push(await timeStartAndKill(scene, ['resume', scene.id]));
    yield medianRow(`\`resume\` after kill -9, until a trial calls the model: ${size}`, resumed, 5);

    const interrupted = [];
    for (let n = 0; n < REPEATS; n++) interrupted.push(await timeInterrupt(scene, services));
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
