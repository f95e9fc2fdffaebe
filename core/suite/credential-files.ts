import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { gitSync } from '../machine/git.ts';
import { UsageError } from '../schemas/errors.ts';
import { type StreamedEntry, streamed } from '../util/archive.ts';
import { maskCredentials } from '../util/credentials.ts';
import { readEntry } from './pack-folder.ts';
import { shownPath } from './problems.ts';

const CREDENTIAL_FILE = /^(\.env.*|\.npmrc|\.netrc|\.pypirc)$/i;

/**
 * Whether a file is kept out of a packed folder because it may hold credentials. An agent's own code never takes one
 * along. A task's files take those that git does not ignore, since a committed .env or a repository may be the task.
 */
export function isCredentialFile(path: string, suite: string, isAgentCode: boolean): boolean {
  const name = basename(path);
  if (name === '.git') return isAgentCode;
  return CREDENTIAL_FILE.test(name) && (isAgentCode || isIgnoredByGit(path, suite));
}

/** A task's repository keeps its history, but not the token that it was cloned with. */
export function withoutGitCredentials(folder: string, entry: StreamedEntry): StreamedEntry {
  if (!/(^|\/)\.git\/((modules\/.+\/)?config|FETCH_HEAD|logs\/.+)$/.test(entry.path)) return entry;
  const read = readEntry(folder, entry);
  if (read.type !== 'file') return entry;
  return streamed({ ...read, data: Buffer.from(maskCredentials(read.data.toString('latin1')), 'latin1') });
}

function isIgnoredByGit(path: string, suite: string): boolean {
  let result = gitSync(dirname(path), ['check-ignore', '--quiet', '--', basename(path)]);
  if (result.stderr?.includes('not a git repository')) {
    // A suite that is not yet in a repository may still have a .gitignore, which an empty repository can apply.
    const empty = mkdtempSync(join(tmpdir(), 'passk-git-'));
    gitSync(empty, ['init', '--quiet', '--bare']);
    result = gitSync(suite, ['--git-dir', empty, '--work-tree', suite, 'check-ignore', '--quiet', '--', path]);
    rmSync(empty, { recursive: true });
  }
  if (result.status === 0 || result.status === 1) return result.status === 0;
  throw new UsageError(
    `${shownPath(path)} may hold credentials, and is packed only if git does not ignore it. ` +
      `Fix git, or move the file. git failed with: ${result.error?.message ?? result.stderr?.trim()}`,
  );
}
