import {
  execFile,
  type SpawnSyncOptionsWithStringEncoding,
  type SpawnSyncReturns,
  spawnSync,
} from 'node:child_process';
import { promisify } from 'node:util';
import { environment } from '../util/context.ts';

/** A repository's fsmonitor setting would run a program. */
const SETTINGS = ['-c', 'core.fsmonitor=false'];
/** A git hook sets these for its own repository, which need not be the one that is asked about. */
const HOOK_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

function optionsOf(cwd: string, variables: NodeJS.ProcessEnv = {}): SpawnSyncOptionsWithStringEncoding {
  const env = { ...environment(), ...HOOK_VARIABLES, GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C', ...variables };
  return { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 28 };
}

/** Gives git's output, and rejects if git fails. */
export async function git(cwd: string, args: string[], variables?: NodeJS.ProcessEnv): Promise<string> {
  const { stdout } = await promisify(execFile)('git', [...SETTINGS, ...args], optionsOf(cwd, variables));
  return stdout.trimEnd();
}

/** Where git is not installed, only `error` is set. */
export function gitSync(cwd: string, args: string[]): SpawnSyncReturns<string> {
  return spawnSync('git', [...SETTINGS, ...args], optionsOf(cwd));
}
