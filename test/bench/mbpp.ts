import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../core/package-path.ts';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { createCli, dataFolder, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import { openTestStore } from '../support/store.ts';
import { jsonLines, row, timed, watchPeakMemory } from './support.ts';

const TRIALS = 3;

/** Two tasks share a prompt, so each prompt is given its task's id for the scripted model to go by. */
function writeSuite(records) {
  const numbered = (index) => ({ ...records[index], text: `${records[index].task_id}. ${records[index].text}` });
  const folder = folderOf({ 'data.jsonl': jsonLines(records.length, numbered) });
  const recipe = packagePath('examples/from-jsonl/convert.mjs');
  execFileSync(process.execPath, [recipe, join(folder, 'data.jsonl'), join(folder, 'suite')]);
  return join(folder, 'suite');
}

/** All of MBPP: one scripted model submits every reference solution, and the other only those with even ids. */
export default async function* mbpp() {
  assert(dataFolder, 'Set PASSK_TEST_DATA to a folder that holds mbpp/mbpp.jsonl');
  const lines = readFileSync(join(dataFolder, 'mbpp/mbpp.jsonl'), 'utf8').trim().split('\n');
  const records = lines.map((line) => JSON.parse(line));
  const solutions = new Map(records.map(({ task_id, code }) => [task_id, code]));
  function script({ model, prompt, turn }) {
    const id = Number.parseInt(prompt, 10);
    if (turn > 0 || (model === 'even' && id % 2 === 1)) return { text: 'Done' };
    return { calls: [{ name: 'Write', arguments: { path: 'solution.py', content: solutions.get(id) } }] };
  }
  const provider = await startProvider(script, { keepRequests: false });
  const cli = createCli(provider.env);
  const suite = writeSuite(records);

  const run = cli.start(['run', suite, '-k', TRIALS, '-m', 'local/all', '-m', 'local/even', '--json']);
  const peakMegabytes = watchPeakMemory(run.child);
  const { value: ended, seconds } = await timed(() => run.ended);
  await provider.close();
  assert.equal(ended.status, 0, ended.stderr);

  const report = JSON.parse(ended.stdout);
  const trials = records.length * TRIALS * 2;
  const rates = Object.values(report.versions).map((version) => version.completion_rate);
  const store = await openTestStore(cli);
  const traces = await store.objects.list(`runs/${report.run_id}/traces/`);
  const docker = await connectDocker((await cli.json(['up'])).docker_host);
  const left = await docker.listContainers({ all: true, filters: { label: [`passk.run=${report.run_id}`] } });
  const logged = readFileSync(join(suite, 'results/results.jsonl'), 'utf8').trim().split('\n');

  yield row(`MBPP, ${trials} trials`, `${Math.round(seconds)} s, ${(trials / seconds).toFixed(1)}/s`);
  yield row('MBPP: completion', rates.join(' and '), '1 and 0.5', rates[0] === 1 && rates[1] === 0.5);
  yield row('MBPP: traces stored', traces.length, trials, traces.length === trials);
  yield row('MBPP: lines in results.jsonl', logged.length, trials, logged.length === trials);
  yield row('MBPP: containers left', left.length, 0, left.length === 0);
  yield row("MBPP: the worker's peak memory", `${peakMegabytes()} MB`, '500 MB', peakMegabytes() < 500);
  yield await regrade(cli, suite, seconds);
}

/** Under a rule that every passing trial breaks. */
async function regrade(cli, suite, runSeconds) {
  const config = join(suite, 'config.yaml');
  writeFileSync(
    config,
    readFileSync(config, 'utf8').replace('constraints: {', 'constraints: { must_not_call: [Write],'),
  );
  const { value: report, seconds } = await timed(() => cli.json(['regrade', 'latest', '--suite', suite]));
  assert.equal(report.trials.failed, report.trials.planned);
  const ratio = runSeconds / seconds;
  const measured = `${seconds.toFixed(1)} s, 1/${ratio.toFixed(0)} of the run`;
  return row(`MBPP: regrading ${report.trials.planned} trials by rule checks`, measured, '1/20', ratio >= 20);
}
