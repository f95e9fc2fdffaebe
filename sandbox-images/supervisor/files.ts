import {
  appendFileSync,
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { EntryHeader } from './protocol.ts';

// Every function here is called with an unprivileged user's rights, so no link can lead it anywhere new.

const READ_BYTES = 256 * 1024;
let obstaclesMoved = 0;

function withRegularFile<T>(path: string, flags: number, use: (descriptor: number) => T): T {
  // Without O_NONBLOCK, opening a FIFO waits for ever.
  const descriptor = openSync(path, flags | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}`);
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function readStart(path: string, maxBytes: number): { data: Buffer; truncated: boolean } {
  return withRegularFile(path, constants.O_RDONLY, (descriptor) => {
    const chunks: Buffer[] = [];
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    let total = 0;
    while (total <= maxBytes) {
      const bytes = readSync(descriptor, buffer);
      if (bytes === 0) break;
      chunks.push(Buffer.from(buffer.subarray(0, bytes)));
      total += bytes;
    }
    return { data: Buffer.concat(chunks, Math.min(total, maxBytes)), truncated: total > maxBytes };
  });
}

export function writeWhole(path: string, data: Buffer): void {
  mkdirSync(dirname(path), { recursive: true });
  const flags = constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC;
  withRegularFile(path, flags, (descriptor) => writeFileSync(descriptor, data));
}

/** Replaces whatever lies at the entries' paths, or on the way to them. */
export function putEntries(root: string, entries: EntryHeader[], body: Buffer): void {
  const checked = new Set(['/']);
  let offset = 0;
  for (const entry of entries) {
    const path = join(root, entry.path).replace(/\/$/, '');
    if (!`${path}/`.startsWith(join(root, '/'))) throw new Error(`${entry.path} leads out of ${root}`);
    if (entry.type === 'folder') {
      ensureFolder(path, checked);
      continue;
    }
    ensureFolder(dirname(path), checked);
    if (entry.type === 'link' || !entry.append) clear(path);
    if (entry.type === 'link') {
      symlinkSync(entry.target, path);
      continue;
    }
    const data = body.subarray(offset, offset + entry.bytes);
    offset += entry.bytes;
    if (entry.append) appendFileSync(path, data);
    else writeFileSync(path, data, { flag: 'wx', mode: entry.executable ? 0o755 : 0o644 });
  }
}

export function removeEntry(path: string): void {
  ensureFolder(dirname(path), new Set(['/']));
  clear(path);
}

function ensureFolder(path: string, checked: Set<string>): void {
  if (checked.has(path)) return;
  ensureFolder(dirname(path), checked);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) {
    clear(path);
    mkdirSync(path);
  } else if ((stats.mode & 0o700) !== 0o700 && stats.uid === process.geteuid?.()) {
    chmodSync(path, stats.mode | 0o700);
  }
  checked.add(path);
}

function clear(path: string): void {
  try {
    // Most paths are free, which `rmSync` takes several times as long to find out.
    if (lstatSync(path, { throwIfNoEntry: false })) rmSync(path, { recursive: true, force: true });
  } catch {
    // A tree that is locked, or too deep to remove, can still be renamed.
    renameSync(path, `${dirname(path)}/.passk-replaced-${obstaclesMoved++}`);
  }
}
