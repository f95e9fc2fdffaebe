import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { makeHomeFolder } from '../../core/local/home.ts';
import { packagePath } from '../../core/package-path.ts';
import type { Run } from '../../core/schemas/run.ts';
import { environment } from '../../core/util/context.ts';

/**
 * Starts the process that follows a detached run. It waits until this is disposed of, since the workflow must first
 * be started, with the process's id in its memo.
 */
export function spawnFollower(run: Run): Disposable & { pid: number | undefined } {
  const log = openSync(join(makeHomeFolder('runs'), `${run.run_id}.log`), 'a');
  const child = spawn(process.execPath, [packagePath('dist/passk.js'), 'worker', '--follow', run.run_id], {
    env: environment(),
    detached: true,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  child.unref();
  return { pid: child.pid, [Symbol.dispose]: () => child.stdin?.destroy() };
}
