import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withLock } from '../../core/machine/lock.js';
import { packagePath } from '../../core/package-path.ts';
import { hashJson } from '../../core/util/hash.ts';

const STAMP = packagePath('dist/.sources');
const NOT_SOURCES = /^(\..*|node_modules|dist|docs|examples|test|.*\.tgz)$/;

function describe(path: string): unknown {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return [path, stats?.size ?? 0, stats?.mtimeMs ?? 0];
  return readdirSync(path).map((name) => describe(join(path, name)));
}

const sources = readdirSync(packagePath('.')).filter((name) => !NOT_SOURCES.test(name));
const fingerprint = hashJson(sources.map((name) => describe(packagePath(name))));

await withLock(packagePath('node_modules/.cache/passk-build.lock'), async () => {
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === fingerprint) return;
  await import('./all.ts');
  writeFileSync(STAMP, fingerprint);
});
