import { readFileSync, statSync } from 'node:fs';
import { messageOf, UsageError } from '../schemas/errors.ts';

export const MEGABYTE = 1024 * 1024;
export const MAX_TEXT_MEGABYTES = 64;

/** A file that cannot be read. `reason` says why and how to fix it, without the file's name. */
export class UnreadableFile extends UsageError {
  readonly reason: string;

  constructor(path: string, reason: string) {
    super(`${path}: ${reason}`);
    this.reason = reason;
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** A user's text file, with no byte order mark and with \n line ends. Throws a UsageError that names the file. */
export function readText(path: string): string {
  const bytes = readBytes(path);
  try {
    const text = utf8.decode(bytes);
    // UTF-16 with no byte order mark can be valid UTF-8, with a NUL in every other byte.
    if (text.includes('\0')) throw new TypeError('NUL');
    return text.replace(/\r\n?/g, '\n');
  } catch {
    throw new UnreadableFile(path, 'The file is not UTF-8 text. Save it as UTF-8.');
  }
}

function readBytes(path: string): Buffer {
  let reason: string;
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) reason = 'There is no such file.';
    else if (!stats.isFile()) reason = 'This is not a regular file.';
    else if (stats.size > MAX_TEXT_MEGABYTES * MEGABYTE)
      reason = `The file is over ${MAX_TEXT_MEGABYTES} MB. Split it.`;
    else return readFileSync(path);
  } catch (error) {
    reason = `The file cannot be read: ${messageOf(error)}`;
  }
  throw new UnreadableFile(path, reason);
}
