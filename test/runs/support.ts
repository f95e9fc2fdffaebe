import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectClient } from '../../api/run/client.ts';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

/** With the provider's usual 100 input tokens, a call costs one cent. */
const PRICES = { 'local/model': { input: 100, output: 0 } };

export const DONE = { text: 'Done' };

/** Tasks `t0`, `t1`, … whose prompts are their ids, one trial each, which pass on the answer "Done". */
export function suiteOf(count, { task = () => ({}), config = {} } = {}) {
  const tasks = Array.from({ length: count }, (_, n) => ({
    task_id: `t${n}`,
    input: `t${n}`,
    expect: { answer: { equals: 'Done' } },
    ...task(n),
  }));
  return folderOf({
    'config.json': {
      name: 'counting',
      trials: 1,
      versions: { only: { model: 'local/model' } },
      prices: PRICES,
      ...config,
    },
    'tasks/all.jsonl': tasks.map((line) => JSON.stringify(line)).join('\n'),
  });
}

/** A suite, a provider whose `script` may be swapped, and a CLI whose commands are killed when the harness is closed. */
export async function harnessOf(count, script, options = {}) {
  const harness = { script, suite: suiteOf(count, options), id: uniqueName('run') };
  const provider = await startProvider((request) => harness.script(request));
  const cli = createCli(provider.env);
  const started = [];
  return Object.assign(harness, {
    cli,
    provider,
    run: (...flags) => ['run', harness.suite, '--run-id', harness.id, ...flags],
    prompts: () => provider.requests.map((request) => request.prompt),
    start(args, startOptions) {
      started.push(cli.start(args, startOptions));
      return started.at(-1);
    },
    async [Symbol.asyncDispose]() {
      for (const { child } of started) child.kill('SIGKILL');
      await provider.close();
    },
  });
}

/** A script that answers `free` calls at once, and holds every later one until `open` is called. */
export function gateAfter(free, reply = () => DONE) {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  let calls = 0;
  return { open, script: (request) => (++calls <= free ? reply(request) : opened.then(() => reply(request))) };
}

export async function until(isMet, seconds = 90) {
  const deadline = Date.now() + seconds * 1000;
  while (!(await isMet())) {
    if (Date.now() > deadline) throw new Error(`Waited ${seconds} s for ${isMet}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

export function resultLines(suite) {
  const path = join(suite, 'results/results.jsonl');
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
  return lines.slice(0, -1).map((line) => JSON.parse(line));
}

export const idsUpTo = (count) => Array.from({ length: count }, (_, n) => `t${n}`).sort();
export const idsIn = (results) => results.map((result) => result.task_id).sort();

export async function sandboxesOf(runId, { docker_host }) {
  const docker = await connectDocker(docker_host);
  return docker.listContainers({ all: true, filters: { label: [`passk.run=${runId}`] } });
}

export function temporalAt({ temporal_address }) {
  return connectClient({ address: temporal_address, namespace: 'default' });
}

/** The history of a run's latest workflow, of those that it continued from, and of all their children. */
export async function* historiesOf(client, workflowId, runId = undefined) {
  const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
  yield { workflowId, history };
  for (const event of history.events) {
    const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution;
    if (child) yield* historiesOf(client, child.workflowId, child.runId);
  }
  const earlier = history.events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  if (earlier) yield* historiesOf(client, workflowId, earlier);
}
