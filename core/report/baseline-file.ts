import { readFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { parseBaseline } from './baseline.ts';

export const BASELINE_FILE = 'baseline.json';

/** The bytes of a valid baseline, to be stored as the blob that `run.baseline` names. */
export async function readBaselineFile(path: string): Promise<Buffer> {
  const bytes = await readFile(path).catch((cause: unknown) => {
    const fix = 'Write one with `passk baseline pin RUN --suite SUITE`.';
    throw new UsageError(`Cannot read the baseline ${path}: ${messageOf(cause)}. ${fix}`, { cause });
  });
  parseBaseline(bytes, path);
  return bytes;
}
