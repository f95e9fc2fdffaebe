import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { environment } from '../util/context.ts';

/** Runs git for the loader. Where git is not installed, only `error` is set. */
export function git(cwd: string, args: string[]): SpawnSyncReturns<string> {
  // A git hook sets the first three for its own repository. A repository's fsmonitor setting would run a program.
  const env = {
    ...environment(),
    GIT_DIR: undefined,
    GIT_WORK_TREE: undefined,
    GIT_INDEX_FILE: undefined,
    LC_ALL: 'C',
  };
  return spawnSync('git', ['-c', 'core.fsmonitor=false', ...args], { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
}
