import { existsSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git } from '../machine/git.ts';
import { messageOf, UsageError } from '../schemas/errors.ts';
import type { GitState } from '../schemas/run.ts';

/** Null where the folder is in no repository with a commit. What passk writes to results/ leaves a tree clean. */
export async function readGitState(suiteFolder: string): Promise<GitState | null> {
  const args = ['status', '--porcelain=v2', '--branch', '--no-ahead-behind', '--', ':/', ':(exclude)results'];
  const status = await git(suiteFolder, args).catch(() => '');
  const commit = /^# branch\.oid ([\da-f]+)$/m.exec(status)?.[1];
  const head = /^# branch\.head (.+)$/m.exec(status)?.[1];
  if (!commit || !head) return null;
  return { commit, branch: head === '(detached)' ? null : head, dirty: /^[^#]/m.test(status) };
}

/** Writes the files of a ref into a temporary repository. The user's work tree, index and refs stay as they are. */
export async function checkOut(
  root: string,
  ref: string,
): Promise<AsyncDisposable & { folder: string; commit: string }> {
  const commit = await git(root, ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`]).catch(() => {
    throw new UsageError(
      `The repository ${root} has no commit "${ref}". A shallow clone, as in CI, must fetch it first: git fetch origin BRANCH`,
    );
  });
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'passk-ref-')));
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await writeTree(root, commit, folder).catch(async (cause: unknown) => {
    await remove();
    throw new UsageError(`The files of ${ref} cannot be read: ${messageOf(cause)}`, { cause });
  });
  return { folder, commit, [Symbol.asyncDispose]: remove };
}

async function writeTree(repository: string, commit: string, folder: string): Promise<void> {
  await git(folder, ['init', '--quiet']);
  const settings = ['core.sparseCheckout', 'core.splitIndex', 'submodule.recurse'];
  const args = [...settings.flatMap((name) => ['-c', `${name}=false`]), 'read-tree', '-u', '--reset', commit];
  await git(repository, args, { GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(folder, '.git/index') });
  const entries = await git(repository, ['ls-tree', '-r', '-z', commit]);
  for (const [, subcommit = '', path = ''] of entries.matchAll(/(?:^|\0)160000 commit (\w+)\t([^\0]+)/g)) {
    // A submodule that the user has not checked out is empty today as well.
    if (existsSync(join(repository, path, '.git')))
      await writeTree(join(repository, path), subcommit, join(folder, path));
  }
}
