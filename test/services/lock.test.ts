import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { withLock } from '../../core/machine/lock.ts';
import { packagePath } from '../../core/package-path.ts';
import { folderOf } from '../support/cli.ts';

test('waiters go one at a time, and only once the holder has been killed', async () => {
  const lock = join(folderOf(), 'lock');
  const script = `
    const { withLock } = await import('./core/machine/lock.ts');
    await withLock(process.argv[1], () => new Promise(() => setInterval(() => console.log('holding'), 100)));`;
  const args = ['--import=tsx', '--input-type=module', '--eval', script, lock];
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
