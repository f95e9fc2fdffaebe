import { freemem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { historiesOf, temporalAt } from '../runs/support.ts';
import { jsonLines, row, timeRun } from './support.ts';
import { CALLS, plainWorkload } from './workload.ts';

async function idealRate() {
  const [trials, concurrency, replySeconds] = [500, 100, 4];
  const workload = plainWorkload(trials);
  const script = async (request) => sleep(replySeconds * 1000, workload.script(request));
  const { seconds } = await timeRun({ ...workload, script, flags: ['-j', concurrency] });
  const share = ((trials / concurrency) * (CALLS + 1) * replySeconds) / seconds;
  return row('W at 4 s a reply, 500 trials, 100 at once', `${percent(share)} of the ideal rate`, '85%', share >= 0.85);
}

async function defaultConcurrency() {
  const trials = 300;
  const workload = plainWorkload(trials);
  const script = async (request) => sleep(4000, workload.script(request));
  const { seconds } = await timeRun({ ...workload, script });
  const fixed = Math.ceil(trials / 32) * (CALLS + 1) * 4;
  return row(
    'The same with no flags, 300 trials',
    `${seconds.toFixed(0)} s, against ${fixed} s at best with 32 at once`,
  );
}

/** Trials of one reply each, whose prompt is the task's number. */
function oneReplyWorkload(trials) {
  const tasks = jsonLines(trials, (index) => ({
    task_id: `t-${index}`,
    input: String(index),
    expect: { answer: { equals: 'Done' } },
  }));
  return { trials, files: { ...plainWorkload(0).files, 'tasks/w.jsonl': tasks } };
}

/** Each trial's time on a worker, by Temporal's records. */
async function trialSpans(cli, runId) {
  const client = temporalAt(await cli.json(['up']));
  const msOf = ({ eventTime }) => Number(eventTime.seconds) * 1000 + eventTime.nanos / 1e6;
  const spans = [];
  for await (const { history } of historiesOf(client, runId)) {
    for (const event of history.events) {
      const startedId = event.activityTaskCompletedEventAttributes?.startedEventId;
      if (startedId) spans.push({ from: msOf(history.events[Number(startedId) - 1]), to: msOf(event) });
    }
  }
  await client.connection.close();
  return spans;
}

/** From the first start to the last, at which the queue is empty. */
function shareFilled(spans, slots) {
  const starts = spans.map(({ from }) => from);
  const [first, last] = [Math.min(...starts), Math.max(...starts)];
  const filled = spans.reduce((sum, { from, to }) => sum + Math.min(to, last) - from, 0);
  return filled / (slots * (last - first));
}

async function unevenTrials() {
  const [trials, concurrency] = [120, 16];
  const calls = [];
  async function script({ prompt }) {
    const from = performance.now();
    await sleep(Number(prompt) % 5 === 0 ? 30_000 : 300);
    calls.push({ from, to: performance.now() });
    return { text: 'Done' };
  }
  const flags = ['-j', concurrency, '--shard-size', 20];
  const { cli, report } = await timeRun({ ...oneReplyWorkload(trials), script, flags });
  const share = shareFilled(await trialSpans(cli, report.run_id), concurrency);
  const measured = `slots ${percent(share)} full, and ${percent(shareFilled(calls, concurrency))} in a model call`;
  return row('Trials of 0.3 s and 30 s, in 6 shards', measured, '90%', share >= 0.9);
}

/** The fall in the machine's available memory, so the engine's share counts too. */
async function waitingSandboxes() {
  const trials = 300;
  const before = freemem();
  const waiting = [];
  let megabytes = Number.NaN;
  // Only a second call shows that its sandbox is up.
  const script = ({ turn }) =>
    new Promise((resolve) => {
      if (turn === 0) return resolve({ calls: [{ name: 'Bash', arguments: { command: 'true' } }] });
      if (waiting.push(resolve) < trials) return;
      megabytes = (before - freemem()) / trials / 2 ** 20;
      for (const release of waiting) release({ text: 'Done' });
    });
  await timeRun({ ...oneReplyWorkload(trials), script, flags: ['-j', trials] });
  return row('300 sandboxes waiting on a model', `${megabytes.toFixed(1)} MB each`, '25 MB', megabytes <= 25);
}

const percent = (share) => `${Math.round(share * 100)}%`;

export default async function* slowModel() {
  yield await idealRate();
  yield await defaultConcurrency();
  yield await unevenTrials();
  yield await waitingSandboxes();
}
