import { fileURLToPath } from 'node:url';

/** A file shipped with passk. This module sits one folder deep both as source and as built into dist/. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}
