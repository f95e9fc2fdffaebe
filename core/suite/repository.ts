import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { passkHome } from '../local/home.ts';
import { gitSync } from '../machine/git.ts';
import { UsageError } from '../schemas/errors.ts';
import { isObject } from '../schemas/json.ts';
import { valueAt } from './document.ts';
import { CONFIG_NAMES, isFolder } from './layout.ts';
import type { Choice } from './pack-folder.ts';
import { parseFile } from './parse.ts';
import { shownPath } from './problems.ts';

/** The top folder of the git work tree that holds the suite, as a real path. */
export function repositoryAround(suite: string): string | undefined {
  const { status, stdout, stderr, error } = gitSync(suite, ['rev-parse', '--show-toplevel']);
  if (status === 0) return realpathSync.native(stdout.replace(/\n$/, ''));
  if (stderr?.includes('not a git repository')) return undefined;
  throw new UsageError(`git cannot find the suite's repository: ${error?.message ?? stderr?.trim()}`);
}

/** What an agent gets of a folder outside the suite: what git tracks or would add, but for suites and passk's home. */
export function repositoryChoice(folder: string, suite: string): (path: string) => Choice {
  const listed = new Set<string>();
  const files = listUnignored(folder);
  for (const file of files) {
    for (let path = file.normalize(); path !== '.' && !listed.has(path); path = posix.dirname(path)) listed.add(path);
  }
  if (listed.size === 0) {
    throw new UsageError(
      `${shownPath(folder)} holds no file that git does not ignore. Name the agent's source, and build it with install.`,
    );
  }
  const withheld = [
    suite,
    ...files
      .map((file) => join(folder, file))
      .filter(isSuiteConfig)
      .map(dirname),
    ...[passkHome()].filter(existsSync).map((home) => realpathSync.native(home)),
  ];
  // On macOS, git and the file system may spell one accented name in two ways.
  return (path) => (listed.has(path.normalize()) && !withheld.includes(join(folder, path)) ? 'keep' : 'leave_out');
}

/** Suites of one repository often share tasks, so another suite holds answers too. */
function isSuiteConfig(file: string): boolean {
  if (!CONFIG_NAMES.includes(basename(file)) || !isFolder(join(dirname(file), 'tasks'))) return false;
  const versions = valueAt(parseFile(file).documents[0]?.value, ['versions']);
  return isObject(versions) && Object.values(versions).every(isObject);
}

/** Git lists a submodule or a nested repository as one entry, so each is asked about its own files. */
export function listUnignored(folder: string): string[] {
  const { status, stdout, stderr, error } = gitSync(folder, [
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ]);
  if (status !== 0) throw new UsageError(`git cannot list ${shownPath(folder)}: ${error?.message ?? stderr?.trim()}`);
  return (stdout.match(/[^\0]+/g) ?? []).flatMap((path) => {
    const inner = join(folder, path);
    const isRepository = existsSync(join(inner, '.git')) && realpathSync.native(inner) === inner.replace(/\/$/, '');
    return isRepository ? listUnignored(inner).map((file) => posix.join(path, file)) : [path];
  });
}
