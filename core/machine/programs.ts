import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, resolve } from 'node:path';
import { environment, notice } from '../util/context.ts';

/** Where Debian keeps dockerd and its helpers. The PATH of cron, and of `su` without a dash, leaves them out. */
const SYSTEM_FOLDERS = ['/usr/sbin', '/sbin'];
const INHERITED = /^(LANG|TZ|SSL_CERT_(FILE|DIR)|(https?|no)_proxy)$/i;

function searchPath(): string[] {
  return [...(environment().PATH ?? '').split(delimiter).filter(Boolean), ...SYSTEM_FOLDERS];
}

export function findProgram(name: string): string | undefined {
  return searchPath()
    .map((folder) => resolve(folder, name))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The variables that a service or an image build needs. They never include a provider's key. */
export function plainEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(environment()).filter(([name]) => INHERITED.test(name));
  return { ...Object.fromEntries(inherited), HOME: homedir(), PATH: searchPath().join(delimiter) };
}

/** Runs a program without showing its output. If it fails, the error includes the last lines of that output. */
export function runProgram(program: string, args: string[], env: NodeJS.ProcessEnv = environment()): Promise<void> {
  return new Promise((done, fail) => {
    const child = execFile(program, args, { env, maxBuffer: 64 * 2 ** 20 }, (error, stdout, stderr) => {
      if (error) fail(new Error(`${basename(program)} failed:\n${lastLines(stdout + stderr) || error.message}`));
      else done();
    });
    child.stdin?.end();
  });
}

export function lastLines(text: string): string {
  return text.trim().split('\n').slice(-12).join('\n');
}

/** Says that a slow step of the set-up has begun. */
export function announce(step: string): void {
  notice(`${step}…`);
}
