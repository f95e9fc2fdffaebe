import { readdirSync } from 'node:fs';
import { processesOf } from '../supervisor/processes.ts';
import { HIDDEN_FOLDER } from '../supervisor/protocol.ts';
import { attempt, VERIFIER } from '../supervisor/users.ts';

/** Every folder of the default image in which the host's user can write. */
const WRITABLE = ['/tmp', '/var/tmp', '/run/lock', '/dev/shm', '/dev/mqueue', HIDDEN_FOLDER, String(process.env.HOME)];

/** What a grader could leave behind outside its own globals: files, processes, timers, sockets and variables. */
export function sharedState(): string {
  return JSON.stringify([
    WRITABLE.map((folder) => attempt(() => readdirSync(folder))),
    processesOf(VERIFIER),
    process.getActiveResourcesInfo().sort(),
    process.env,
    process.cwd(),
  ]);
}
