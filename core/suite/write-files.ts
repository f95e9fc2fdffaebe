import { lstatSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, UsageError } from '../schemas/errors.ts';
import type { FileEntry } from '../schemas/files.ts';
import { shownPath } from './problems.ts';

/** Writes the entries under a folder, or none of them if that would replace a file. */
export function writeNewFiles(folder: string, entries: readonly FileEntry[]): void {
  try {
    const taken = entries.find(({ type, path }) => type !== 'folder' && isTaken(join(folder, path)));
    if (taken) throw new Error(`${shownPath(join(folder, taken.path))} exists, and passk overwrites nothing`);
    for (const entry of entries) {
      const path = join(folder, entry.path);
      mkdirSync(entry.type === 'folder' ? path : dirname(path), { recursive: true });
      if (entry.type === 'link') symlinkSync(entry.target, path);
      if (entry.type === 'file')
        writeFileSync(path, entry.data, { flag: 'wx', mode: entry.executable ? 0o755 : 0o644 });
    }
  } catch (cause) {
    throw new UsageError(`${messageOf(cause)}. Choose another folder.`, { cause });
  }
}

export function isTaken(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

export function textFile(path: string, text: string): FileEntry {
  return { type: 'file', path, data: Buffer.from(text), executable: false };
}
