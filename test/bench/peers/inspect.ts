import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { folderOf } from '../../support/cli.ts';
import { measure } from '../measure.ts';
import { installCompose, installPython, run } from './install.ts';
import { COMPOSE_SERVICE } from './work.ts';

// Later versions refuse Docker 20.10, which is what Debian 12 has.
export const name = 'Inspect 0.3.259';

export default async function inspect() {
  // Inspect allows later versions of agent-client-protocol, but cannot import them.
  const packages = ['inspect-ai==0.3.259', 'agent-client-protocol==0.12.1', 'openai==3.77.0'];
  const program = join(await installPython(packages), 'inspect');
  const compose = await installCompose();
  return {
    async run({ input, check, image }, { trials, concurrency, env }) {
      const service = { image, 'x-local': true, command: 'tail -f /dev/null', ...COMPOSE_SERVICE };
      const cwd = folderOf({
        'task.py': readFileSync(new URL('inspect_task.py', import.meta.url)),
        'compose.yaml': { services: { default: service } },
      });
      // Inspect's own limit on Docker commands leaves cores idle, and one for each trial would only add memory.
      const subprocesses = 4 * availableParallelism();
      const most = { connections: concurrency, samples: concurrency, sandboxes: concurrency, subprocesses };
      const limits = Object.entries(most).flatMap(([kind, limit]) => [`--max-${kind}`, limit]);
      const command = [program, 'eval', 'task.py', '--model', 'openai/gpt-4o', '--epochs', trials, ...limits];
      const settings = { WORK_INPUT: input, WORK_CHECK: check, INSPECT_DOCKER_CLI_CONCURRENCY: subprocesses };
      const options = { cwd, env: { ...env, ...compose, ...settings } };
      const measured = await measure([...command, '--display', 'none', '--no-log-realtime'], options);

      const log = join('logs', readdirSync(join(cwd, 'logs'))[0]);
      const { stdout } = await run(program, ['log', 'dump', '--header-only', log], options);
      const { results, error } = JSON.parse(stdout);
      const passed = results ? Math.round(results.completed_samples * results.scores[0].metrics.accuracy.value) : 0;
      return { ...measured, passed, problem: error?.message };
    },
  };
}
