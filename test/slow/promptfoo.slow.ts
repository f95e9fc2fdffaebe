// Compares passk's verdicts on promptfoo's own examples with promptfoo's, on the same scripted replies.
// PROMPTFOO_EXAMPLES is the examples/ folder of promptfoo's repository. PROMPTFOO_INSTALL keeps its npm install.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { loadSuite } from '../../core/suite/load.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startCyclingProvider } from '../support/cycling-provider.ts';

const run = promisify(execFile);
const examples = process.env.PROMPTFOO_EXAMPLES;
const install = process.env.PROMPTFOO_INSTALL ?? folderOf();

const REPLIES = {
  'getting-started': ['Bonjour le monde!', 'bonjour le monde. ¿DÓNDE ESTÁ LA BIBLIOTECA?', 'Donde esta la biblioteca'],
  'simple-csv': ['BONJOUR, ahoy', "J'ai faim. Grub!"],
  'csv-metadata': ['An algorithm for Quantum temperature', 'quantum ALGORITHMS'],
  'python-assert-inline': ['I like bananas', 'Expected output', 'Bananas'],
  'json-output': [
    '{"color": "yellow", "countries": ["Ecuador"]}',
    '{"color": "purple", "countries": ["Brazil", "India"]}',
    '{"color": "purple", "countries": ["Brazil"]}',
    '{"color": "purple", "countries": "Brazil, India"}',
    '```json\n{"color": "yellow", "countries": ["Ecuador"]}\n```',
  ],
};

describe.runIf(examples)("promptfoo's examples", () => {
  beforeAll(async () => {
    if (existsSync(join(install, 'node_modules/promptfoo'))) return;
    await run('npm', ['install', '--prefix', install, '--omit=optional', '--ignore-scripts', 'promptfoo@0.121.9']);
  }, 900_000);

  it.each(Object.entries(REPLIES))('%s gives the same prompts and verdicts', async (name, replies) => {
    const provider = await startCyclingProvider(replies);
    onTestFinished(provider.close);
    const [cli, suite] = [createCli(provider.env), folderOf()];
    const env = {
      PATH: process.env.PATH,
      HOME: folderOf(),
      IS_TESTING: 'true',
      PROMPTFOO_DISABLE_TELEMETRY: '1',
      PROMPTFOO_DISABLE_UPDATE: '1',
      ...provider.env,
    };
    const script = packagePath('test/slow/promptfoo/evaluate.mjs');
    const { stdout } = await run(process.execPath, [script, install, replies.length], {
      cwd: join(examples, name),
      env,
    });
    const theirs = JSON.parse(stdout.trim().split('\n').at(-1));

    await cli.json(['import', join(examples, name), '--out', suite]);
    // One trial at a time, as in promptfoo above, so that trial N gets reply N.
    await cli.run(['run', suite, '--trials', replies.length, '--concurrency', 1]);
    const prompts = new Map((await loadSuite(suite)).suite.tasks.map(({ task_id, input }) => [task_id, input]));
    const results = (await cli.results()).sort((a, b) => a.trial - b.trial);
    expect(results.filter(({ status }) => status === 'errored')).toEqual([]);
    const ours = results.map(({ task_id, status }) => [prompts.get(task_id), status === 'passed']);
    expect(byPrompt(ours)).toEqual(byPrompt(theirs));
    expect(new Set(ours.map(([, passed]) => passed)).size).toBe(2);
  });
});

/** Each prompt's verdicts, in the order of its repeats. */
function byPrompt(verdicts) {
  const grouped = {};
  for (const [prompt, passed] of verdicts) grouped[prompt] = [...(grouped[prompt] ?? []), passed];
  return grouped;
}
