import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename } from 'node:path';
import type { OutputFile } from 'esbuild';
import { packagePath } from '../../core/package-path.ts';

const CHUNK = /-[A-Z\d]{8}\.js$/;
const GRACE_MS = 24 * 60 * 60 * 1000;
/** Lists the retired chunks, which also keeps them out of the package. */
const RETIRED = packagePath('dist/.npmignore');

/** Writes a split bundle into dist/ without breaking a command that is starting or running from there. */
export function publishChunks(files: OutputFile[]): void {
  mkdirSync(packagePath('dist'), { recursive: true });
  const chunks = files.filter((file) => CHUNK.test(file.path));
  const entryPoints = files.filter((file) => !CHUNK.test(file.path));
  for (const { path, contents } of [...chunks, ...entryPoints]) {
    const unfinished = `${path}.${process.pid}.part`;
    writeFileSync(unfinished, contents, { mode: CHUNK.test(path) ? 0o644 : 0o755 });
    renameSync(unfinished, path);
  }
  retireAllBut(new Set(chunks.map((chunk) => basename(chunk.path))));
}

/** A running command may yet import a chunk of its own build, so a chunk stays for a day after it was replaced. */
function retireAllBut(current: Set<string>): void {
  const retiredEarlier = new Set(existsSync(RETIRED) ? readFileSync(RETIRED, 'utf8').split('\n') : []);
  const retired = readdirSync(packagePath('dist')).filter((name) => CHUNK.test(name) && !current.has(name));
  const now = new Date();
  for (const name of retired) {
    const path = packagePath(`dist/${name}`);
    if (!retiredEarlier.has(name)) utimesSync(path, now, now);
    else if (now.getTime() - statSync(path).mtimeMs > GRACE_MS) rmSync(path);
  }
  writeFileSync(RETIRED, ['.sources', ...retired].join('\n'));
}
