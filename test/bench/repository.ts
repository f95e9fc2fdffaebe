import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * Writes 99 MB in 5,000 files for each unit of `size`, a fifth of them tests. The bytes are random, so that no layer
 * is left from an earlier run.
 */
export function writeRepository(folder, size) {
  for (let index = 0; index < size * 5000; index++) {
    const top = index % 5 === 4 ? 'tests' : 'src';
    const path = `${folder}/${top}/${Math.floor(index / 500)}/${Math.floor(index / 25)}/${index}.js`;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, randomBytes(9900).toString('hex'));
  }
}
