import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import dockerignore from '@balena/dockerignore';
import { UsageError } from '../schemas/errors.ts';
import type { FileEntry } from '../schemas/files.ts';
import { MEGABYTE, readText } from './read-text.ts';

const MAX_FOLDER_MEGABYTES = 256;
const MAX_FOLDER_ENTRIES = 100_000;

/** `look_inside`: leave the folder out, but for what is kept within it. */
export type Choice = 'keep' | 'leave_out' | 'look_inside';

/** A folder's content, by relative path. A link stays a link: it is never followed. */
export function readFolder(folder: string, choose: (path: string) => Choice): FileEntry[] {
  const entries: FileEntry[] = [];
  let bytes = 0;

  function visit(path: string): void {
    const choice = choose(path);
    if (choice === 'leave_out') return;
    const absolute = join(folder, path);
    const stats = lstatSync(absolute);
    if (stats.isDirectory()) for (const name of readdirSync(absolute)) visit(`${path}/${name}`);
    if (choice === 'look_inside') return;
    if (stats.isFile()) bytes += stats.size;
    if (bytes > MAX_FOLDER_MEGABYTES * MEGABYTE || entries.length >= MAX_FOLDER_ENTRIES) {
      const limits = `${MAX_FOLDER_MEGABYTES} MB or ${MAX_FOLDER_ENTRIES.toLocaleString('en-US')} files`;
      throw new UsageError(`The folder holds over ${limits}. Put large content in an image, and name that instead.`);
    }
    if (stats.isDirectory()) entries.push({ type: 'folder', path });
    else if (stats.isSymbolicLink()) entries.push({ type: 'link', path, target: readlinkSync(absolute) });
    else if (stats.isFile()) {
      entries.push({ type: 'file', path, data: readFileSync(absolute), executable: (stats.mode & 0o100) !== 0 });
    }
  }

  for (const name of readdirSync(folder)) visit(name);
  return entries;
}

/** What Docker would send of a build context. As there, `NAME.dockerignore` beside the Dockerfile comes first. */
export function dockerChoice(
  context: string,
  dockerfile: string,
  resolve: (path: string) => string,
): (path: string) => Choice {
  const file = [`${dockerfile}.dockerignore`, '.dockerignore'].map((name) => join(context, name)).find(existsSync);
  const rules = file ? readText(resolve(file)) : '';
  const ignore = dockerignore.default({ ignorecase: false }).add(rules);
  const hasExceptions = /^\s*!/m.test(rules);
  return (path) => {
    if (path === dockerfile || !ignore.ignores(path)) return 'keep';
    return hasExceptions || dockerfile.startsWith(`${path}/`) ? 'look_inside' : 'leave_out';
  };
}
