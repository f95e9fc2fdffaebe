import { posix } from 'node:path';
import { z } from 'zod';
import { FileRefused, type Sandbox } from '../sandbox/types.ts';
import { Fault } from '../schemas/errors.ts';

const MAX_ARTIFACTS_MB = 20;
const MAX_LISTING_BYTES = 30 * 2 ** 20;
const COPY_SECONDS = 120;
const TOO_LARGE = 3;

/** A folder has no `base64`. */
const artifactsSchema = z.array(z.object({ path: z.string(), mode: z.int(), base64: z.string().optional() }));

/** Links and special files are left out: in the other sandbox, a link could lead to the verifier's own files. */
const READ = `const fs = require('node:fs');
const found = [];
let bytes = 0;
function add(path) {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    found.push({ path, mode: 0o755 });
    for (const name of fs.readdirSync(path)) add(path + '/' + name);
  } else if (stats?.isFile()) {
    if ((bytes += stats.size) > ${MAX_ARTIFACTS_MB * 2 ** 20}) process.exit(${TOO_LARGE});
    found.push({ path, mode: stats.mode & 0o777, base64: fs.readFileSync(path, 'base64') });
  }
}
process.argv.slice(1).forEach(add);
process.stdout.write(JSON.stringify(found));`;

/** A folder is emptied first, so that a file which the agent deleted does not come back from the image. */
const WRITE = `const fs = require('node:fs');
for (const { path, mode, base64 } of JSON.parse(fs.readFileSync(0, 'utf8'))) {
  fs.mkdirSync(base64 === undefined ? path : require('node:path').dirname(path), { recursive: true });
  const old = base64 === undefined ? fs.readdirSync(path).map((name) => path + '/' + name) : [path];
  for (const each of old) fs.rmSync(each, { recursive: true, force: true });
  if (base64 !== undefined) fs.writeFileSync(path, base64, { encoding: 'base64', mode });
}`;

/** Copies files and folders from the agent's sandbox to the same paths in the verifier's. A missing one is skipped. */
export async function copyArtifacts(paths: readonly string[], from: Sandbox, to: Sandbox): Promise<void> {
  const roots = paths.map((path) => posix.resolve(from.paths.workspace, path));
  const limits = { timeoutSeconds: COPY_SECONDS, maxOutputBytes: MAX_LISTING_BYTES };
  const read = await from.exec({ command: { node: READ, args: roots }, ...limits });
  if (read.exitCode === TOO_LARGE || read.truncated) {
    throw giveUp(`The verification.artifacts are over the limit of ${MAX_ARTIFACTS_MB} MB. Name fewer files.`);
  }
  if (read.exitCode !== 0) throw new FileRefused(`The artifacts could not be read: ${errorLineOf(read.stderr)}`);
  const isNamed = (path: string): boolean => roots.some((root) => `${posix.normalize(path)}/`.startsWith(`${root}/`));
  const artifacts = artifactsSchema.parse(JSON.parse(read.stdout.toString())).filter(({ path }) => isNamed(path));
  const written = await to.exec({ command: { node: WRITE }, stdin: JSON.stringify(artifacts), ...limits });
  if (written.exitCode === 0) return;
  throw giveUp(`The verifier's user cannot write the verification.artifacts: ${errorLineOf(written.stderr)}`);
}

function errorLineOf(stderr: Buffer): string {
  return /^\w*Error.*/m.exec(stderr.toString())?.[0] ?? 'The copy was stopped.';
}

function giveUp(message: string): Fault {
  return new Fault(message, { source: 'sandbox', remedy: 'give_up' });
}
