import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { z } from 'zod';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { environment } from '../util/context.ts';
import { hashBytes } from '../util/hash.ts';

/** The folder with the local services' data. */
export function passkHome(): string {
  return resolve(environment().PASSK_HOME || join(homedir(), '.passk'));
}

export function homePath(name: string): string {
  return join(passkHome(), name);
}

/** Makes a folder of the home that only its owner can enter. */
export function makeHomeFolder(name: string): string {
  try {
    mkdirSync(homePath(name), { recursive: true, mode: 0o700 });
    return homePath(name);
  } catch (error) {
    throw new UsageError(`PASSK_HOME must be a folder that you can write to: ${messageOf(error)}`);
  }
}

/** Distinguishes this home's containers from those of other homes. */
export function homeId(): string {
  return hashBytes(realpathSync(passkHome())).slice(0, 12);
}

export function readHomeFile<Content>(name: string, schema: z.ZodType<Content>): Content | undefined {
  const path = homePath(name);
  if (!existsSync(path)) return undefined;
  try {
    return schema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch (cause) {
    throw new UsageError(`${path} is damaged. Stop its service and delete the file: no results are in it.`, { cause });
  }
}

/** Replaces a file atomically. Only its owner can read it. The caller holds the lock of the file's service. */
export function writeHomeFile(name: string, content: unknown): void {
  const unfinished = homePath(`${name}.part`);
  writeFileSync(unfinished, `${JSON.stringify(content, null, 2)}\n`, { mode: 0o600, flush: true });
  renameSync(unfinished, homePath(name));
}
