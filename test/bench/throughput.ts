import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { createCli } from '../support/cli.ts';
import { row, timed, timeRun } from './support.ts';
import { CALLS, CHECK, COMMAND, ownAgentWorkload, plainWorkload, suiteToolsWorkload } from './workload.ts';

export const TRIALS = Number(process.env.PASSK_BENCH_TRIALS ?? 400);

const ONE_TRIAL = `set -e
id=$(docker run -d --network none "$IMAGE" sleep infinity)
trap 'docker rm -f "$id" >/dev/null' EXIT
${`docker exec "$id" bash -c "$COMMAND" >/dev/null\n`.repeat(CALLS)}
docker exec "$id" bash -c "$CHECK"`;

/** What a user without passk would write. xargs fails if any trial's check does. */
export function plainScript({ docker_host, default_image }) {
  const env = { ...process.env, DOCKER_HOST: docker_host, IMAGE: default_image, COMMAND, CHECK, ONE_TRIAL };
  return promisify(execFile)('sh', ['-c', `seq ${TRIALS} | xargs -P4 -n1 sh -c "$ONE_TRIAL"`], { env });
}

/** W's commands from a Node that does nothing else: what no supervisor that runs on Node can beat. */
const BARE_NODE = `for (const command of ${JSON.stringify([...Array(CALLS).fill(COMMAND), CHECK])})
  require('child_process').execFileSync('bash', ['-c', command]);`;

/** A container's life through the API. No harness with a fresh container per trial can beat an empty one's. */
async function containersOf(command, { docker_host, default_image }) {
  const docker = await connectDocker(docker_host);
  await pLimit(8).map(Array(TRIALS).keys(), async () => {
    const container = await docker.createContainer({
      Image: default_image,
      Cmd: command,
      NetworkDisabled: true,
      HostConfig: { NetworkMode: 'none', LogConfig: { Type: 'none' } },
    });
    await container.start();
    const { StatusCode } = await container.wait();
    await container.remove();
    if (StatusCode !== 0) throw new Error(`${command[0]} exited with status ${StatusCode}`);
  });
}

export default async function* throughput() {
  const services = await createCli().json(['up']);
  const rate = ({ seconds, cpuMs }) =>
    `${(TRIALS / seconds).toFixed(1)}/s, ${Math.round(cpuMs / TRIALS)} CPU ms a trial`;
  const script = await timed(() => plainScript(services));
  yield row(`The plain script, ${TRIALS} trials`, rate(script));

  function beside(name, timing, target) {
    const ratio = script.seconds / timing.seconds;
    return row(name, `${ratio.toFixed(2)}× (${rate(timing)})`, target && `${target}×`, target && ratio >= target);
  }
  yield beside('The floor', await timed(() => containersOf(['true'], services)));
  yield beside('The floor with bare Node', await timed(() => containersOf(['node', '--eval', BARE_NODE], services)));
  yield beside('Workload W', await timeRun(plainWorkload(TRIALS)), 3);
  yield beside('W with suite tools', await timeRun(suiteToolsWorkload(TRIALS)), 2.5);
  yield beside('W with an own agent in Python', await timeRun(ownAgentWorkload(TRIALS)), 2);
}
