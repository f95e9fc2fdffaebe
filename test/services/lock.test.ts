import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { withLock } from '../../core/machine/lock.js';
import { packagePath } from '../../core/package-path.ts';
import { folderOf } from '../support/cli.ts';

test('waiters go one at a time, and only once the holder has been killed', async () => {
  const lock = join(folderOf(), 'lock');
  const script = `
    const { withLock } = await import('./core/machine/lock.js');
    await withLock(process.argv[1], () => new Promise(() => setInterval(() => console.log('holding'), 100)));`;
  const args = ['--input-type=module', '--eval', script, lock];
  const holder = spawn(process.execPath, args, { cwd: packagePath('.') });
  await once(holder.stdout, 'data');

  const events = [];
  const visit = async () => {
    events.push('enter');
    await sleep(5);
    events.push('leave');
  };
  const waiters = Array.from({ length: 10 }, () => withLock(lock, visit));
  await once(holder.stdout, 'data');
  events.push('kill');
  holder.kill('SIGKILL');
  await Promise.all(waiters);

  expect(events).toEqual(['kill', ...waiters.flatMap(() => ['enter', 'leave'])]);
});

test('a holder in another container keeps the lock while its heartbeat is fresh', async () => {
  const holder = `${process.pid}_another-start_another-namespace`;
  const lock = folderOf({ [holder]: '' });
  const events = [];
  const waiter = withLock(lock, async () => events.push('enter'));
  await sleep(200);
  events.push('stale');
  utimesSync(join(lock, holder), 0, 0);
  await waiter;
  expect(events).toEqual(['stale', 'enter']);
});

test('a holder keeps its heartbeat fresh', async () => {
  const lock = folderOf();
  await withLock(lock, async () => {
    const file = join(lock, readdirSync(lock)[0]);
    utimesSync(file, 0, 0);
    await expect.poll(() => statSync(file).mtimeMs, { timeout: 60_000 }).toBeGreaterThan(0);
  });
});

test('a folder that is made to hold the lock gets the usual permissions', async () => {
  const [made, usual] = [join(folderOf(), 'node_modules'), join(folderOf(), 'usual')];
  mkdirSync(usual);
  await withLock(join(made, 'lock'), async () => {});
  expect(statSync(made).mode).toBe(statSync(usual).mode);
});
