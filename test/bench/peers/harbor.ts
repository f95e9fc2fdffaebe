import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderOf } from '../../support/cli.ts';
import { measure } from '../measure.ts';
import { installCompose, installPython } from './install.ts';
import { COMPOSE_SERVICE } from './work.ts';

export const name = 'Harbor 0.26.0';

export default async function harbor() {
  const programs = await installPython(['harbor==0.26.0']);
  const settings = {
    ...(await installCompose()),
    HARBOR_TELEMETRY: '0',
    LITELLM_LOCAL_MODEL_COST_MAP: 'True',
    PYTHONPATH: folderOf({ 'bash_agent.py': readFileSync(new URL('harbor_agent.py', import.meta.url)) }),
  };
  return {
    async run({ input, check, image }, { trials, concurrency, env }) {
      const cwd = folderOf({
        'task/instruction.md': input,
        'task/task.toml': `[environment]\ndocker_image = "${image}"\n`,
        'task/environment/docker-compose.yaml': { services: { main: COMPOSE_SERVICE } },
        'task/tests/test.sh': `#!/bin/bash\nif ${check}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n`,
      });
      const command = [
        ...[join(programs, 'harbor'), 'run', '--path', 'task', '--agent', 'bash_agent:BashAgent', '--job-name', 'job'],
        // Containers are removed all the same. The flag spares each trial a look for images to remove.
        ...['--n-attempts', trials, '--n-concurrent', concurrency, '--no-delete', '--quiet', '--yes'],
      ];
      const measured = await measure(command, { cwd, env: { ...env, ...settings } });
      const job = join(cwd, 'jobs/job');
      const results = readdirSync(job, { withFileTypes: true })
        .filter((entry) => entry.isDirectory() && entry.name.startsWith('task__'))
        .map((trial) => JSON.parse(readFileSync(join(job, trial.name, 'result.json'), 'utf8')));
      const passed = results.filter(({ verifier_result }) => verifier_result?.rewards.reward === 1).length;
      return {
        ...measured,
        passed,
        problem: results.find((result) => result.exception_info)?.exception_info.exception_message,
      };
    },
  };
}
