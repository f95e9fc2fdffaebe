import { hostname } from 'node:os';
import { text } from 'node:stream/consumers';
import { reachTemporal } from '../core/local/reach.ts';
import { ensureTemporal } from '../core/local/temporal.ts';
import type { stand } from '../workers/standing.ts';
import { connectStore, openRun } from './open-store.ts';
import { executeRun } from './run/execute.ts';
import { LocalWorker } from './run/local-worker.ts';
import type { CommandOptions } from './run/options.ts';
import { RunWorkflow } from './run/workflow.ts';

type Stand = Parameters<typeof stand>;

/** Runs a standing worker until it has drained. `onReady` gets the means to drain it. */
export async function serveQueue(options: Omit<Stand[0], 'temporal' | 'services'>, onReady: Stand[1]): Promise<void> {
  await using worker = new LocalWorker(await connectStore());
  const [standing, engine, temporal] = await Promise.all([
    import('../workers/standing.ts'),
    worker.engine(),
    ensureTemporal(),
  ]);
  await reachTemporal(temporal);
  const services = { store: worker.store, models: worker.models, engine };
  await standing.stand({ ...options, temporal, services }, onReady);
}

/** What the background process of a detached run does. Its input closes once the workflow has been started. */
export async function followDetached(
  runId: string,
  input: NodeJS.ReadableStream,
  options: CommandOptions,
): Promise<void> {
  const { store, run } = await openRun(runId);
  await text(input);
  await using worker = new LocalWorker(store);
  await using workflow = new RunWorkflow(await ensureTemporal(), run);
  const { queue = '', executionId, worker: named } = (await workflow.describe()) ?? {};
  const isWorker = named?.host === hostname() && named.pid === process.pid;
  if (isWorker) worker.queue = queue;
  const followed = { queue, executionId, isWatching: !isWorker };
  await executeRun(worker, run, { take: 'unfinished', found: 'running', followed }, options);
}
