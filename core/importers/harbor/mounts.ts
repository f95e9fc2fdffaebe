import { posix } from 'node:path';
import type { FileEntry } from '../../schemas/files.ts';
import type { Container, Mount } from './compose.ts';
import type { HarborTask } from './harbor-task.ts';

const INPUTS_FOLDER = '.mounts';
const LOG_FOLDER = /^\$\{?\w*(LOGS?|ARTIFACTS?|OUTPUTS?)(_|\b)/i;

/** What takes the place of a container's mounts. Nothing is mounted in a trial. */
interface Mounts {
  /** Files of the task that it mounts, for its build context, and the Dockerfile lines that copy them into place. */
  files: FileEntry[];
  lines: string[];
  /** Mounts that start empty and that nobody else reads. A plain folder serves as well. */
  outputs: string[];
  problems: string[];
}

export function mountsOf(task: HarborTask, container: Container | undefined): Mounts {
  const mounts: Mounts = { files: [], lines: [], outputs: [], problems: [] };
  for (const [index, mount] of (container?.volumes ?? []).entries()) {
    const source = sourceOf(mount);
    const inputs = source.startsWith('.') ? filesAt(task, source) : [];
    const refuse = (why: string): number =>
      mounts.problems.push(`Compose: services.${container?.name}.volumes: ${mount.source} ${why}`);
    if (isShared(task, container, mount)) {
      refuse('is shared with another container, and services share only the network. Pass the data over a port.');
    } else if (inputs.length > 0) {
      const copy = `${INPUTS_FOLDER}/${index}`;
      mounts.files.push(...inputs.map((entry) => ({ ...entry, path: `${copy}${entry.path}` })));
      mounts.lines.push(`COPY ${JSON.stringify([copy, mount.target])}`);
    } else if (/^([/~$]|\.\.\/\.\.)/.test(source) && !LOG_FOLDER.test(source) && !mount.target.startsWith('/logs')) {
      refuse('is a path on the machine, which no trial can reach. Copy what it holds into the image.');
    } else if (mount.target.startsWith('/') && !mount.target.startsWith('/logs/verifier')) {
      mounts.outputs.push(mount.target);
    }
  }
  return mounts;
}

function sourceOf({ source }: Mount): string {
  const path = source.replace(/^\$\{?CONTEXT_DIR\}?/, '.').replace(/^\$\{\w+:?-(\.[^}]*)\}/, '$1');
  return path.startsWith('.') ? `./${posix.normalize(path)}`.replace(/^\.\/\.\./, '..').replace(/\/$/, '') : path;
}

/** The files at or below a path that is relative to environment/, each by the rest of its path. */
function filesAt({ entries }: HarborTask, source: string): FileEntry[] {
  const root = posix.join('environment', source);
  return entries
    .filter(({ type, path }) => type !== 'folder' && `${path}/`.startsWith(`${root}/`) && !/\/\.(git)?keep$/.test(path))
    .map((entry) => ({ ...entry, path: entry.path.slice(root.length) }));
}

/** Harbor gives `main` its log folders unasked, so a sidecar that mounts one shares it if the task reads it. */
function isShared(task: HarborTask, container: Container | undefined, mount: Mount): boolean {
  const { main, sidecars } = task.compose;
  const source = sourceOf(mount);
  if (source === '' || (mount.read_only && source.startsWith('.') && filesAt(task, source).length > 0)) return false;
  if (/^\$\{?HOST_\w+_PATH/.test(source)) {
    const readers = [...task.filesIn('tests'), ...task.filesIn('solution')];
    const readsLogs = /\/logs\/(?!verifier\/(reward|ctrf)|verifier\b(?!\/))/;
    return container !== main && readers.some((entry) => entry.type === 'file' && readsLogs.test(`${entry.data}`));
  }
  const others = [main, ...sidecars].filter((other) => other !== container);
  return others.some((other) => other?.volumes.some((each) => sourceOf(each) === source));
}
