import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../../core/package-path.ts';
import { createCli, folderOf } from '../../support/cli.ts';
import { measure } from '../measure.ts';

/** Work with no `check` is a question and an answer, which a rule grades. */
export default async function passk(dockerHost) {
  // Temporal and MinIO start anew, so that what they hold from earlier work does not count.
  const cli = createCli({ PASSK_HOME: folderOf(), DOCKER_HOST: dockerHost });
  await cli.json(['up']);
  const pidOf = (service) => Number.parseInt(readFileSync(join(cli.env.PASSK_HOME, `${service}.pid`), 'utf8'), 10);
  const command = [process.execPath, packagePath('dist/passk.js')];
  const options = (env) => ({
    env: { ...env, ...cli.env },
    services: ['temporal', 'minio'].map(pidOf),
  });
  return {
    help: (env) => measure([...command, '--help'], { env }),
    async run({ input, check, repository }, { trials, concurrency, env }) {
      const grading = check
        ? { verification: { type: 'command', command: check } }
        : { expect: { answer: { equals: 'Done' } } };
      const suite = folderOf({ 'tasks/work.json': { input, ...grading, files: repository && 'repository' } });
      if (repository) cpSync(repository, join(suite, 'repository'), { recursive: true });
      const flags = ['--model', 'openai/gpt-4o', '--trials', trials, '--concurrency', concurrency, '--json'];
      const measured = await measure([...command, 'run', suite, ...flags], options(env));
      return { ...measured, passed: JSON.parse(measured.stdout).trials.passed };
    },
    report: (env) => measure([...command, 'report', 'latest', '--json'], options(env)),
  };
}
