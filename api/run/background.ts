import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { makeHomeFolder } from '../../core/local/home.ts';
import { ensureTemporal } from '../../core/local/index.ts';
import { packagePath } from '../../core/package-path.ts';
import type { Run } from '../../core/schemas/run.ts';
import { attend } from './attend.ts';
import type { Host } from './host.ts';
import { Launches } from './launches.ts';

/**
 * Starts the process that stays with a detached run. It waits until this is disposed of, since the workflow must first
 * be started, with the process's id in its memo.
 */
export function spawnAttendant(run: Run): Disposable & { pid: number | undefined } {
  const log = openSync(join(makeHomeFolder('runs'), `${run.run_id}.log`), 'a');
  const child = spawn(process.execPath, [packagePath('dist/passk.js'), 'worker', '--attend', run.run_id], {
    detached: true,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  child.unref();
  return { pid: child.pid, [Symbol.dispose]: () => child.stdin?.destroy() };
}

/** What that process does. */
export async function attendInBackground(host: Host, run: Run): Promise<void> {
  await text(process.stdin);
  await using launches = new Launches(await ensureTemporal(), run);
  const { queue = '', execution, worker } = (await launches.find()) ?? {};
  const isMine = worker?.host === hostname() && worker.pid === process.pid;
  if (isMine) host.ownQueue = queue;
  await attend(host, run, launches, { queue, execution, role: isMine ? 'launched' : 'watching' });
}
