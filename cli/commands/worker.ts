import { type Command, InvalidArgumentError, Option } from 'commander';
import { followDetached, serveQueue } from '../../api/worker.ts';
import { STANDING_QUEUE } from '../../core/schemas/queues.ts';
import { DEFAULT_SETTINGS, MAX_CONCURRENCY } from '../../core/schemas/run.ts';
import { listenToNotices } from '../../core/util/context.ts';
import { createLog, type Log } from '../../workers/log.ts';
import type { RunningWorker } from '../../workers/worker.ts';
import { wholeNumber } from '../flags.ts';
import { withProgress } from '../follow-run.ts';
import { queueName } from '../run-flags.ts';

interface Flags {
  queue: string;
  slots: number;
  memoryMb?: number;
  drainSeconds: number;
  listen?: { host: string; port: number };
  logFormat?: 'json' | 'text';
  follow?: string;
}

export default function worker(command: Command): void {
  const { concurrency } = DEFAULT_SETTINGS;
  const logFormat = new Option('--log-format <format>', 'Default: text on a terminal, and json elsewhere');
  command
    .option('--queue <name>', 'The queue to poll', queueName, STANDING_QUEUE)
    .option('--slots <n>', 'The most trials in flight on this worker', wholeNumber(1, MAX_CONCURRENCY), concurrency)
    .option('--memory-mb <n>', "What their memory limits may add up to (default: 85% of the engine's)", wholeNumber(1))
    .option('--drain-seconds <n>', 'How long they may take to finish after SIGTERM', wholeNumber(0, 86_400), 300)
    .option(
      '--listen <[host:]port>',
      'Serve /healthz, /readyz and /metrics, on loopback unless a host is given',
      address,
    )
    .addOption(logFormat.choices(['json', 'text']))
    .addOption(new Option('--follow <run>', 'Follow one detached run').hideHelp())
    .action(async (flags: Flags) => {
      const { follow } = flags;
      if (follow) return withProgress((events) => followDetached(follow, process.stdin, events));
      const log = createLog(flags.logFormat ?? (process.stderr.isTTY ? 'text' : 'json'));
      listenToNotices((message) => log('info', message));
      await serveQueue({ ...flags, log }, (running) => drainOnSignal(running, flags.drainSeconds, log));
    });
}

function drainOnSignal(running: RunningWorker, seconds: number, log: Log): void {
  let draining = false;
  function onSignal(): void {
    if (draining) running.leaveTrials();
    else log('info', `Draining for up to ${seconds} s. A second signal hands the trials in flight to other workers.`);
    draining = true;
    running.drain();
    setTimeout(running.leaveTrials, seconds * 1_000).unref();
  }
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
}

function address(value: string): { host: string; port: number } {
  const [, host = '127.0.0.1', port] = /^(?:\[?([\w.:-]+?)\]?:)?(\d+)$/.exec(value) ?? [];
  if (port) return { host, port: wholeNumber(0, 65_535)(port) };
  throw new InvalidArgumentError('Give a port, or a host and a port such as 0.0.0.0:9464.');
}
