import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Cores } from '../../core/sandbox/cores.ts';
import { sh, useEngine } from './support.ts';

const rig = useEngine();

/** Waits until told to stop, and then for ever, so that only the supervisor's word can free its core. */
const SPIN_THEN_SLEEP = 'until [ -e stop ]; do :; done; sleep 600';

test.runIf(availableParallelism() <= 8)('a command queues while the cores are busy, until one falls idle', async () => {
  const { NCPU } = await rig.docker.info();
  const [late, ...early] = await Promise.all(Array.from({ length: 2 * NCPU + 1 }, () => rig.start()));
  for (const sandbox of early) sh(sandbox, SPIN_THEN_SLEEP).catch(() => {});

  const clock = [];
  late.whileQueued(() => {
    clock.push('paused');
    return () => clock.push('resumed');
  });
  const queued = sh(late, 'sleep 600');
  // A command that started after the kill would run among the hidden files.
  const killed = late.killAgent();
  await sleep(700);
  expect(clock).toEqual(['paused']);

  await early[0].writeFile('stop', Buffer.alloc(0));
  await killed;
  expect(clock).toEqual(['paused', 'resumed']);
  expect(await queued).toMatchObject({ exitCode: 137 });
});

test('commands that never end let the others through, one at a time', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const cores = new Cores(1);
  const started = [];
  for (const name of ['endless', 'endless too']) expect(cores.enter(name)).toBeUndefined();
  for (const name of ['a', 'b', 'c']) cores.enter(name).then(() => started.push(name));

  await vi.advanceTimersByTimeAsync(29_000);
  expect(started).toEqual([]);
  await vi.advanceTimersByTimeAsync(2_000);
  expect(started).toEqual(['a']);
  cores.markIdle('a');
  await vi.advanceTimersByTimeAsync(0);
  expect(started).toEqual(['a', 'b']);
});
