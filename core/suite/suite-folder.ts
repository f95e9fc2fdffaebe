import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { messageOf, UsageError } from '../schemas/errors.ts';
import type { BlobContent, Files } from '../schemas/files.ts';
import type { SandboxSettings } from '../schemas/task.ts';
import { byPath, packStream, type StreamedEntry } from '../util/archive.ts';
import { BlobWriter, type NamedBlob } from '../util/blobs.ts';
import { hashBytes } from '../util/hash.ts';
import { isCredentialFile, withoutGitCredentials } from './credential-files.ts';
import type { Document } from './document.ts';
import { isFolder, isWithin, listNames } from './layout.ts';
import { type Choice, dockerChoice, listFolder, MAX_READ_MEGABYTES } from './pack-folder.ts';
import { nearestName, Problems } from './problems.ts';
import { fileUrlPath } from './references.ts';
import { repositoryAround, repositoryChoice } from './repository.ts';
import type { WrittenDockerfile, WrittenFiles } from './schemas.ts';

type FolderUse = 'workspace' | 'verifier' | 'version';

/** A suite's folder during loading. It resolves the paths that authors write, and packs their content into blobs. */
export class SuiteFolder {
  readonly path: string;
  readonly problems = new Problems();
  readonly blobs = new Map<string, BlobContent>();
  /** Real paths that no packed folder takes along, since an agent would find answers there. */
  secretPaths: () => ReadonlySet<string> = () => new Set();
  /** What tools.ts and graders import. It is as secret, unless a version's own code shares it. */
  importedPaths: () => Promise<ReadonlySet<string>> = async () => new Set();
  /** The folders of services. They are left out where the suite's top is packed. */
  servicePaths: () => string[] = () => [];
  /** The files that were not packed because they may hold credentials, relative to the suite. */
  readonly leftOut = new Set<string>();
  readonly #remembered = new Map<unknown, unknown>();

  constructor(path: string) {
    this.path = path;
  }

  /** Does a piece of work once, however many tasks ask for it. */
  once<T>(key: unknown, work: () => T): T {
    if (!this.#remembered.has(key)) this.#remembered.set(key, work());
    return this.#remembered.get(key) as T;
  }

  /** Reports what the work throws as a problem of the key that asked for it. */
  async attempt<T>(document: Pick<Document, 'locate'>, work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.problems.add(document.locate(), messageOf(error));
      return undefined;
    }
  }

  addBlob(content: Buffer | string): string {
    const hash = hashBytes(content);
    if (!this.blobs.has(hash)) this.blobs.set(hash, typeof content === 'string' ? Buffer.from(content) : content);
    return hash;
  }

  async addArchive(entries: Iterable<StreamedEntry> | AsyncIterable<StreamedEntry>): Promise<string> {
    const blob = new BlobWriter();
    for await (const chunk of packStream(entries)) blob.write(chunk);
    return this.addNamedBlob(blob.end());
  }

  addNamedBlob({ hash, content }: NamedBlob): string {
    if (!this.blobs.has(hash)) this.blobs.set(hash, content);
    return hash;
  }

  /** The real path of something that exists inside the suite, or with `reach` inside the git repository around it. */
  resolve(written: string, reach: 'suite' | 'repository' = 'suite'): string {
    const bare = fileUrlPath(written);
    if (bare) throw new UsageError(`Write the path without file://, as ${bare}`);
    const path = resolve(this.path, written);
    const shown = isAbsolute(written) && isWithin(this.path, path) ? relative(this.path, path) : written;
    const requireInReach = (place: string): void => {
      if (isWithin(this.path, place)) return;
      if (reach === 'suite')
        throw new UsageError(`"${shown}" leads out of the suite. Copy it into the suite's folder.`);
      const root = this.once('repository', () => repositoryAround(this.path));
      if (root && isWithin(root, place)) return;
      const why = root
        ? `and of its git repository. Name a folder within ${root}.`
        : "which is in no git repository. Run `git init` in the agent's folder, or copy that into the suite's.";
      throw new UsageError(`"${shown}" leads out of the suite${root ? '' : ','} ${why}`);
    };
    requireInReach(path);
    if (!existsSync(path)) {
      const nearest = nearestName(basename(path), listNames(dirname(path)));
      const fix = nearest ? `Did you mean "${join(dirname(shown), nearest)}"?` : 'Paths are relative to the suite.';
      throw new UsageError(`"${shown}" does not exist. ${fix}`);
    }
    const real = realpathSync.native(path);
    requireInReach(real);
    return real;
  }

  async files(written: WrittenFiles, use: FolderUse = 'workspace'): Promise<Files> {
    if (typeof written !== 'string') return { text: checkFileMap(written) };
    const folder = this.resolve(written, use === 'version' ? 'repository' : 'suite');
    if (!isFolder(folder)) throw new UsageError(`"${written}" is a file. Give a folder, or a map of path to text.`);
    if (!isWithin(this.path, folder)) {
      const pack = (): Promise<string> => this.#pack(folder, repositoryChoice(folder, this.path), use);
      return { archive: await this.once(`repository ${folder}`, pack) };
    }
    // The suite's top holds answers, and files that change with every run, so nobody gets all of it.
    const reader = folder === this.path ? 'workspace' : use;
    const isSecret = await this.#secretsFrom(reader);
    const services = folder === this.path ? this.servicePaths() : [];
    const isLeftOut = (path: string): boolean => isSecret(path) || services.includes(path);
    const choose = (path: string): Choice => (isLeftOut(join(folder, path)) ? 'leave_out' : 'keep');
    return { archive: await this.once(`files ${use} ${folder}`, () => this.#pack(folder, choose, use)) };
  }

  async dockerfile(written: WrittenDockerfile): Promise<SandboxSettings['dockerfile']> {
    const named = this.resolve(typeof written === 'string' ? written : written.path);
    const file = isFolder(named) ? this.resolve(join(named, 'Dockerfile')) : named;
    const context = typeof written === 'string' ? dirname(file) : this.resolve(written.context);
    if (!isWithin(context, dirname(file))) throw new UsageError('The Dockerfile must lie inside its context folder.');
    const path = relative(context, file).replaceAll(sep, '/');
    const pack = async (): Promise<string> => {
      const isSecret = await this.#secretsFrom('workspace');
      const asDocker = dockerChoice(context, path, this.resolve.bind(this));
      const choose = (inner: string): Choice => (isSecret(join(context, inner)) ? 'leave_out' : asDocker(inner));
      return this.#pack(context, choose, 'workspace', MAX_READ_MEGABYTES);
    };
    return { path, context: await this.once(`image ${context} ${path}`, pack) };
  }

  async #secretsFrom(reader: FolderUse): Promise<(path: string) => boolean> {
    if (reader === 'verifier') return () => false;
    const imported = reader === 'workspace' ? await this.importedPaths() : undefined;
    return (path) => this.secretPaths().has(path) || imported?.has(path) === true;
  }

  async #pack(
    folder: string,
    choose: (path: string) => Choice,
    use: FolderUse,
    maxMegabytes?: number,
  ): Promise<string> {
    const chooseSafely = (path: string): Choice => {
      const choice = choose(path);
      if (choice !== 'keep' || !isCredentialFile(join(folder, path), this.path, use === 'version')) return choice;
      this.leftOut.add(relative(this.path, join(folder, path)));
      return 'leave_out';
    };
    const entries = listFolder(folder, chooseSafely, maxMegabytes).sort(byPath);
    return this.addArchive(entries.map((entry) => withoutGitCredentials(folder, entry)));
  }
}

function checkFileMap(written: Record<string, string>): Record<string, string> {
  const files = new Map<string, string>();
  for (const [name, text] of Object.entries(written)) {
    const path = posix.normalize(name);
    if (/^(\/|\.\.?(\/|$)|__proto__$)|\/$|\0/.test(path)) {
      throw new UsageError(`"${name}" is no file inside the workspace. Write a relative path, such as src/main.py.`);
    }
    if (files.has(path)) throw new UsageError(`"${path}" is given twice. Remove one.`);
    files.set(path, text);
  }
  for (const path of files.keys()) {
    for (let parent = posix.dirname(path); parent !== '.'; parent = posix.dirname(parent)) {
      if (files.has(parent)) throw new UsageError(`"${parent}" is both a file and a folder. Rename one.`);
    }
  }
  return Object.fromEntries(files);
}
