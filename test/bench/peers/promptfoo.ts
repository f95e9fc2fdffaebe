import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderOf } from '../../support/cli.ts';
import { measure } from '../measure.ts';
import { installNode } from './install.ts';

// Later versions need Node 22.
export const name = 'promptfoo 0.121.20';

/** promptfoo reports even that its telemetry is off. Only the scripted provider may be reached. */
const LOOPBACK_ONLY = `const send = globalThis.fetch;
globalThis.fetch = (url, options) =>
  new URL(url.url ?? url).hostname === '127.0.0.1' ? send(url, options) : Promise.reject(new Error('Not on loopback'));`;

export default async function promptfoo() {
  const modules = await installNode(['promptfoo@0.121.20', `@libsql/linux-${process.arch}-gnu@0.5`]);
  const home = folderOf({ 'loopback.cjs': LOOPBACK_ONLY });
  const command = [process.execPath, '--require', join(home, 'loopback.cjs'), join(modules, '.bin/promptfoo')];
  const settings = { PROMPTFOO_CONFIG_DIR: home, PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1' };
  const call = (args, env, cwd = home) => measure([...command, ...args], { cwd, env: { ...env, ...settings } });
  return {
    help: (env) => call(['--help'], env),
    async run({ input }, { trials, concurrency, env }) {
      const tests = [{ assert: [{ type: 'equals', value: 'Done' }] }];
      const cwd = folderOf({ 'promptfooconfig.json': { prompts: [input], providers: ['openai:chat:gpt-4o'], tests } });
      const flags = ['--repeat', trials, '--max-concurrency', concurrency, '--no-cache', '--no-table'];
      const measured = await call(['eval', ...flags, '--output', 'out.json'], env, cwd);
      return { ...measured, passed: JSON.parse(readFileSync(join(cwd, 'out.json'), 'utf8')).results.stats.successes };
    },
    report: (env) => call(['export', 'eval', 'latest', '--output', 'latest.json'], env),
  };
}
