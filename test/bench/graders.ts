import { join } from 'node:path';
import { createCli, folderOf } from '../support/cli.ts';
import { jsonLines, row, timed, timeRun } from './support.ts';
import { plainWorkload } from './workload.ts';

const TRIALS = Number(process.env.PASSK_BENCH_TRIALS ?? 400);
const STORED_TRIALS = 5_000;

const FILES = {
  'graders.ts': `export const done = ({ answer }: { answer: string }) => answer === 'Done';`,
  'graders.py': 'def done(trial): return trial["answer"] == "Done"',
};

function gradedWorkload() {
  const { files, ...workload } = plainWorkload(TRIALS);
  const config = { ...files['config.json'], defaults: { graders: [{ use: 'graders.ts#done' }] } };
  return { ...workload, files: { ...files, ...FILES, 'config.json': config } };
}

/** Ingesting is the quick way to thousands of stored trials, and a regrade treats them like any others. */
async function* regrades() {
  const cli = createCli();
  const suiteWith = (defaults) => folderOf({ ...FILES, 'config.json': { defaults } });
  const chats = jsonLines(STORED_TRIALS, (index) => ({
    id: `chat-${index}`,
    messages: [
      { role: 'user', content: `Task ${index}` },
      { role: 'assistant', content: 'Done' },
    ],
  }));
  const file = join(folderOf({ 'chats.jsonl': chats }), 'chats.jsonl');
  const rule = { expect: { answer: { equals: 'Done' } } };
  const { run_id } = await cli.json(['ingest', file, '--suite', suiteWith(rule), '--sample', STORED_TRIALS]);
  for (const [name, defaults, limit] of [
    ['a rule', rule],
    ['a TypeScript grader', { graders: [{ use: 'graders.ts#done' }] }, 60],
    ['a Python grader', { graders: [{ use: 'graders.py#done' }] }],
  ]) {
    const { value, seconds } = await timed(() => cli.json(['regrade', run_id, '--suite', suiteWith(defaults)]));
    if (value.trials.passed !== STORED_TRIALS) throw new Error(JSON.stringify(value.trials));
    const label = `Regrading ${STORED_TRIALS} trials with ${name}`;
    yield row(label, `${seconds.toFixed(0)} s`, limit && `under ${limit} s`, limit && seconds < limit);
  }
}

export default async function* graders() {
  // The order cancels a steady drift in the machine's speed.
  const cpuMs = [];
  for (const workload of [plainWorkload(TRIALS), gradedWorkload(), gradedWorkload(), plainWorkload(TRIALS)]) {
    cpuMs.push((await timeRun(workload)).cpuMs / TRIALS);
  }
  const added = 100 * ((cpuMs[1] + cpuMs[2]) / (cpuMs[0] + cpuMs[3]) - 1);
  const measured = `${added.toFixed(0)}% (CPU ms a trial without, with, with, without: ${cpuMs.map(Math.round).join(', ')})`;
  yield row('What a TypeScript grader adds to a trial of W', measured, 'under 15%', added < 15);
  yield* regrades();
}
