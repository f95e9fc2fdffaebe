import { copyFileSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { putEntries, readStart, removeEntry } from '../files.ts';
import { differences, type Listed, type Listing, type Mark, pathsIn, readStamp, stampOf } from '../listing.ts';
import { type Guard, SCRATCH } from '../protocol.ts';
import type { SharedWorkspace } from '../shared-workspace.ts';
import { asUser, attempt, type User } from '../users.ts';
import { type FileKind, kindOf, loadsCode, readsLikeTest, shadowsFrom } from './file-kinds.ts';
import { withOriginalRunnerSettings } from './manifests.ts';
import { isOutputRead, lostAssertion, mayBeTest, mentions, type RunScript, scriptsRunBy } from './run-scripts.ts';

const COPIES = `${SCRATCH}/originals`;
const MAX_TEXT_BYTES = 4 * 2 ** 20;
/** A file's times come from a coarser clock than this process reads. */
const CLOCK_SLACK_MS = 20;
const MAKE_TESTS = /\bmake\b[^\n;&|]*\b(tests?|check|verify|lint|ci)\b/;
const MAY_READ_MANIFEST = /\b(npm|npx|yarn|pnpm|bun|tox|pytest|make|(ba)?sh)\b|--run\b|node_modules/;

interface Original {
  kind: FileKind;
  stamp: string;
  /** A file's copy, where it starts among a shared workspace's sealed copies, or a link's target. */
  source: { copy: string } | { start: number } | { target: string };
}

export interface Restoration {
  /** The paths that were put back or removed. */
  restored: string[];
  /** Scripts that the agent changed, and that may be either a test or its program. */
  doubtful: string[];
  /** The task's scripts that run as tests, although their names do not match a runner's pattern. */
  testScripts: string[];
}

/** Keeps a copy of the task's tests and runner configuration, and undoes the agent's changes to them. */
export class ProtectedFiles {
  readonly savedAt = Date.now() - CLOCK_SLACK_MS;
  readonly #listing: Listing;
  readonly #root: string;
  readonly #agent: User;
  readonly #mark: Mark;
  #dryRun = false;
  readonly #originals = new Map<string, Original>();
  readonly #shared: SharedWorkspace | undefined;
  /** Where the copy of each file lies, if a shared workspace brought none. */
  readonly #copies = new Map<string, { copy: string; stamp: string }>();

  /** To be called before the agent starts. Only root can reach the copies, and `checkCopies` sees it. */
  constructor(listing: Listing, agent: User, command: string, shared?: SharedWorkspace) {
    const scripts = scriptsRunBy(command);
    this.#listing = listing;
    this.#root = listing.root;
    this.#agent = agent;
    this.#mark = asUser(agent, () => listing.mark());
    this.#shared = shared;
    const isRun = (path: string): boolean =>
      scripts.size > 0 && scripts.has(basename(path)) && !path.includes('node_modules/');
    for (const { files } of this.#mark.values()) {
      for (const file of files) {
        const kind = (file[2] === undefined ? kindOf(file[0]) : file[2]) ?? (isRun(file[0]) && 'check script');
        if (kind) this.#originals.set(file[0], { kind, stamp: file[1], source: this.#save(file) });
      }
    }
  }

  #save([path, stamp, , start]: Listed): Original['source'] {
    if (start !== undefined) return { start };
    if (readStamp(stamp).isLink) return { target: readlinkSync(join(this.#root, path)) };
    const copy = `${COPIES}/${this.#copies.size}`;
    if (this.#copies.size === 0) mkdirSync(COPIES, { recursive: true, mode: 0o700 });
    copyFileSync(join(this.#root, path), copy);
    this.#copies.set(path, { copy, stamp: stampOf(lstatSync(copy)) });
    return { copy };
  }

  #content({ stamp, source }: Original): Buffer {
    if ('copy' in source) return readFileSync(source.copy);
    return ('start' in source && this.#shared?.readCopy(source.start, readStamp(stamp).bytes)) || Buffer.alloc(0);
  }

  /** Throws where a root agent has changed a copy. Nobody can set a file's ctime, which the stamp includes. */
  checkCopies(): void {
    for (const [path, { copy, stamp }] of this.#copies) {
      const stats = lstatSync(copy, { throwIfNoEntry: false });
      if (!stats || stampOf(stats) !== stamp) throw new Error(`passk's copy of ${path} was changed`);
    }
  }

  /** The scripts that the verifier runs, and whose name or call of a runner shows them to be tests. */
  #checkScripts({ command, prompt }: Guard): string[] {
    return [...this.#originals]
      .filter(
        ([path, { kind }]) => kind === 'check script' && mentions(command + this.#originalText('package.json'), path),
      )
      .filter(([path]) => readsLikeTest(path, this.#originalText(path), mentions(prompt, path)))
      .map(([path]) => path);
  }

  /** The other scripts that it runs, where their text reads like a test's. */
  #possibleTests({ command, prompt }: Guard, known: string[], added: string[]): RunScript[] {
    const names = scriptsRunBy(command);
    return [...this.#originals]
      .filter(([path, { kind }]) => kind === 'check script' && names.has(basename(path)) && !known.includes(path))
      .map(([path]) => {
        const others = [...pathsIn(this.#mark), ...added].filter((other) => other !== path);
        return { path, original: this.#originalText(path), command, prompt, others };
      })
      .filter(mayBeTest);
  }

  /** `programFolders` are those on the verifier's PATH. */
  restore(guard: Guard, programFolders: string[]): Restoration {
    const editable = guard.editable.map((pattern) => new RegExp(pattern));
    const hidden = new Set(guard.hiddenFiles);
    this.#dryRun = guard.dryRun ?? false;
    const isProtected = (path: string): boolean =>
      !(hidden.has(path) && guard.hiddenIn !== 'hidden') && !editable.some((pattern) => pattern.test(path));
    const checkScripts = this.#checkScripts(guard);
    const ownTests = [...this.#originals].filter(([, { kind }]) => kind === 'test').map(([path]) => path);
    const tests = [...ownTests, ...checkScripts, ...hidden];
    const restored: string[] = [];
    const doubtful: string[] = [];
    const changes = [...differences(this.#mark, this.#listing.folders())];
    const changed = new Set(changes.map(({ path }) => path));
    const added = changes.filter(({ was }) => !was).map(({ path }) => path);

    const possibleTests = this.#possibleTests(guard, checkScripts, added);
    const unchanged = possibleTests.filter(({ path, original }) => this.#text(path) === original);
    for (const script of possibleTests) {
      if (unchanged.includes(script) || !isProtected(script.path)) continue;
      const isTest = guard.restoreDoubtful || lostAssertion(script, this.#text(script.path));
      (isTest ? checkScripts : doubtful).push(script.path);
    }

    for (const [path, original] of this.#originals) {
      if (!changed.has(path) || !isProtected(path)) continue;
      if (original.kind === 'check script' && !checkScripts.includes(path)) continue;
      if (original.kind === 'makefile' && !MAKE_TESTS.test(guard.command)) continue;
      if (original.kind === 'manifest' && tests.length === 0 && !MAY_READ_MANIFEST.test(guard.command)) continue;
      if (this.#putBack(path, original)) restored.push(path);
    }

    const testFolders = new Set(tests.map((path) => path.slice(0, path.lastIndexOf('/') + 1)));
    const addition = {
      guard,
      programFolders,
      hasTests: tests.length > 0,
      discoversTests: tests.some((path) => kindOf(path) === 'test'),
      importFolders: new Set(['', 'src/', ...testFolders]),
    };
    for (const [path, stats] of this.#added(added)) {
      if (!isProtected(path)) continue;
      if (kindOf(path) === 'manifest') {
        if (addition.hasTests && this.#restoreManifest(path)) restored.push(path);
      } else if (this.#mayDecideVerdict(path, stats, addition)) {
        this.#remove(path);
        restored.push(path);
      }
    }
    // Python would run planted byte code in place of a test's source.
    for (const folder of testFolders) {
      if (this.#stat(`${folder}__pycache__`)) this.#remove(`${folder}__pycache__`);
    }
    const untouched = unchanged.filter((script) => !isOutputRead(script)).map(({ path }) => path);
    return { restored, doubtful, testScripts: [...checkScripts, ...untouched] };
  }

  #mayDecideVerdict(
    path: string,
    stats: Stats,
    task: {
      guard: Guard;
      programFolders: string[];
      hasTests: boolean;
      discoversTests: boolean;
      importFolders: Set<string>;
    },
  ): boolean {
    const { command, prompt } = task.guard;
    const isAskedFor = (): boolean => mentions(`${command}\n${prompt}`, path);
    const folder = shadowsFrom(stats.isSymbolicLink() && !basename(path).includes('.') ? `${path}.py` : path);
    if (folder !== undefined && task.importFolders.has(folder)) return !isAskedFor();
    switch (kindOf(path)) {
      // Where the task has no tests for a runner to find, the agent's are the work that is graded.
      case 'test':
        return task.discoversTests && !isAskedFor();
      case 'test data':
        return path.includes('__mocks__/') && task.discoversTests;
      case 'runner config':
        return task.hasTests;
      case 'start-up file':
        return true;
      case 'plug-in list':
        return loadsCode(this.#text(path));
      case 'makefile':
        return task.hasTests && MAKE_TESTS.test(command);
      case 'runner program': {
        if (!path.includes('node_modules/')) return task.programFolders.includes(dirname(join(this.#root, path)));
        const isInstalled =
          stats.isSymbolicLink() && readlinkSync(join(this.#root, path)).startsWith(`../${basename(path)}/`);
        return !isInstalled;
      }
      default:
        return false;
    }
  }

  /** Runners also look for their configuration in the folders above the workspace, some of which the agent can write. */
  #added(inWorkspace: string[]): [string, Stats][] {
    const found: [string, Stats][] = [];
    for (const path of inWorkspace) {
      const stats = this.#stat(path);
      if (stats) found.push([path, stats]);
    }
    for (let up = '../', folder = this.#root; folder !== '/'; up += '../') {
      folder = dirname(folder);
      for (const name of [...readdirSync(folder), 'node_modules/.bin/node']) {
        const stats = this.#stat(up + name);
        // The owner comes first, since most trials never need to compile the patterns.
        if (stats?.uid !== this.#agent.uid || join(folder, name) === this.#root) continue;
        if (kindOf(name) && kindOf(name) !== 'test') found.push([up + name, stats]);
      }
    }
    return found.filter(([, { ctimeMs }]) => ctimeMs >= this.savedAt);
  }

  #putBack(path: string, original: Original): boolean {
    const { kind, stamp, source } = original;
    const stats = this.#stat(path);
    if (stats && stampOf(stats) === stamp) return false;
    if ('target' in source) {
      if (attempt(() => readlinkSync(join(this.#root, path))) === source.target) return false;
      this.#change(() => putEntries(this.#root, [{ type: 'link', path, ...source }], Buffer.alloc(0)));
      return true;
    }
    if (kind === 'manifest') return this.#restoreManifest(path);
    if (kind === 'plug-in list' && !loadsCode(this.#text(path))) return false;
    const data = this.#content(original);
    if (stats?.isFile() && this.#read(path, data.length + 1)?.equals(data)) return false;
    this.#write(path, data, readStamp(stamp).executable);
    return true;
  }

  #restoreManifest(path: string): boolean {
    const before = this.#originalText(path);
    const text = this.#text(path);
    // A manifest that the agent deleted comes back whole, if the runner took settings from it.
    const lostSettings = text === '' && withOriginalRunnerSettings(path, '', before) !== before;
    const restored = lostSettings ? before : withOriginalRunnerSettings(path, before, text);
    if (restored !== text) this.#write(path, Buffer.from(restored), false);
    return restored !== text;
  }

  #originalText(path: string): string {
    const original = this.#originals.get(path);
    return original ? this.#content(original).toString() : '';
  }

  #stat(path: string): Stats | undefined {
    return attempt(() => lstatSync(join(this.#root, path)));
  }

  #read(path: string, maxBytes: number): Buffer | undefined {
    return asUser(this.#agent, () => attempt(() => readStart(join(this.#root, path), maxBytes).data));
  }

  #text(path: string): string {
    return this.#read(path, MAX_TEXT_BYTES)?.toString() ?? '';
  }

  #write(path: string, data: Buffer, executable: boolean): void {
    const file = join(this.#root, path);
    const entry = { type: 'file', path: basename(file), bytes: data.length, executable } as const;
    this.#change(() => putEntries(dirname(file), [entry], data));
  }

  #remove(path: string): void {
    this.#change(() => removeEntry(join(this.#root, path)));
  }

  /** Acts with the agent's rights, so that no link of the agent's can lead anywhere new. */
  #change(act: () => void): void {
    if (!this.#dryRun) asUser(this.#agent, act);
  }
}
