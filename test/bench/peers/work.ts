import { folderOf } from '../../support/cli.ts';
import { writeRepository } from '../repository.ts';
import { CALLS, CHECK, COMMAND } from '../workload.ts';
import { run } from './install.ts';

// A piece of work is the shell commands that the scripted model asks for, one a reply, and the check that follows.

export function plainWork({ default_image }) {
  return { name: 'W', input: 'Go', commands: Array(CALLS).fill(COMMAND), check: CHECK, image: default_image };
}

const PROJECT = {
  'src/prices.py': 'def total(price, count):\n    return price + count\n',
  'test_prices.py': `import unittest
from src.prices import total

class TotalTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(3, 4), 12)
`,
};
const TESTS = 'python3 -m unittest test_prices';

/** passk takes `repository` as the task's files. For the others it is built into `image`, before the clock starts. */
export async function codingWork({ default_image, docker_host }) {
  const context = folderOf({ Dockerfile: `FROM ${default_image}\nWORKDIR /workspace\nCOPY repository .\n` });
  const repository = folderOf(PROJECT, `${context}/repository`);
  writeRepository(repository, 1);
  const image = `passk-bench-peers:${process.pid}`;
  const env = { ...process.env, DOCKER_HOST: docker_host, DOCKER_BUILDKIT: '0' };
  await run('docker', ['build', '--quiet', '--tag', image, context], { env });
  return {
    name: 'The coding task',
    input: 'Fix total(), so that the tests pass.',
    commands: ['ls', "grep -rl 'def total' src", 'cat src/prices.py', "sed -i 's/+/*/' src/prices.py", TESTS],
    check: TESTS,
    replyMs: 2000,
    repository,
    image,
    [Symbol.asyncDispose]: () => run('docker', ['rmi', image], { env }),
  };
}

/** Without `init`, Compose would wait ten seconds for each container to stop. */
export const COMPOSE_SERVICE = { init: true, network_mode: 'none', stop_grace_period: '1s' };
