import { readdir, readFile } from 'node:fs/promises';
import { z } from 'zod';
import { packagePath } from '../package-path.ts';
import type { FileEntry } from '../schemas/files.ts';

const packedSchema = z.array(z.tuple([z.string(), z.string()]));

/**
 * Raise this in each release that changes what the worker asks of the supervisor. A worker uses the supervisor that a
 * run froze only where the numbers are equal, and otherwise its own.
 */
export const SUPERVISOR_PROTOCOL = 3;

/** This build's supervisor as one blob. */
export async function packSupervisor(): Promise<Buffer> {
  const folder = packagePath('dist/supervisor');
  const names = (await readdir(folder)).sort();
  const files = await Promise.all(names.map(async (name) => [name, await readFile(`${folder}/${name}`, 'utf8')]));
  return Buffer.from(JSON.stringify(files));
}

export function unpackSupervisor(packed: Buffer, folder: string): FileEntry[] {
  return packedSchema
    .parse(JSON.parse(packed.toString()))
    .map(([name, text]) => ({ type: 'file', path: `${folder}/${name}`, data: Buffer.from(text), executable: false }));
}
