import { execFileSync } from 'node:child_process';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import { median, row } from './support.ts';

const MAKE_DEPENDENCIES = 'mkdir node_modules && head -c 200M /dev/urandom | split -b 20k -a 4 - node_modules/file-';
const AGENT = `
import { readFileSync } from 'node:fs';
const messages = [{ role: 'user', content: readFileSync('prompt.txt', 'utf8') }];
const body = JSON.stringify({ model: 'asked', messages });
await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
`;

/** The time from `passk run` to the agent's first model call, with 200 MB of dependencies in 10,240 files. */
export default async function* promptEdit() {
  let calledAt = 0;
  const provider = await startProvider(({ prompt }) => {
    calledAt = performance.now();
    return { text: prompt };
  });
  const cli = createCli(provider.env);
  const install = { run: MAKE_DEPENDENCIES, inputs: ['package.json'] };
  const version = {
    model: 'local/m',
    files: '..',
    install,
    command: 'node agent.mjs',
    workdir: 'agent',
    answer_from: 'model',
  };
  const root = folderOf({
    ...Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`src/${index}.js`, `// ${index}\n`.repeat(800)])),
    '.gitignore': 'node_modules/\n',
    'package.json': { name: 'agent' },
    'agent.mjs': AGENT,
    'evals/config.json': { trials: 1, versions: { mine: version } },
    'evals/tasks/a.json': { input: 'Go', expect: { answer: { contains: 'Prompt' } } },
  });
  execFileSync('sh', ['-c', `git init --quiet && ${MAKE_DEPENDENCIES}`], { cwd: root });

  const seconds = [];
  try {
    for (let edit = 0; edit < 4; edit++) {
      folderOf({ 'prompt.txt': `Prompt ${edit}` }, root);
      const startedAt = performance.now();
      const report = await cli.json(['run', 'evals'], { cwd: root });
      if (report.trials.passed !== 1) throw new Error(`Expected a pass, got ${JSON.stringify(report.trials)}`);
      seconds.push((calledAt - startedAt) / 1000);
    }
  } finally {
    await provider.close();
    execFileSync('rm', ['-r', root]);
  }
  const [first, ...edited] = seconds;
  yield row('The first run, to its first model call', `${first.toFixed(1)} s`);
  yield row('After a prompt edit', `${median(edited).toFixed(1)} s`, '5 s', median(edited) <= 5);
}
