import { relative, sep } from 'node:path';
import { BUNDLE_FILE, SOURCE_MAP_FILE } from '../../sandbox-images/graders/protocol.ts';
import { UsageError } from '../schemas/errors.ts';
import type { FileEntry } from '../schemas/files.ts';
import { type GraderSpec, partsOfUse, type WrittenGrader, writtenGraderSchema } from '../schemas/graders.ts';
import { type Json, withoutUndefined } from '../schemas/json.ts';
import { packFiles } from '../util/archive.ts';
import { hashBytes } from '../util/hash.ts';
import { bundleCode } from './bundle.ts';
import { valueAt } from './document.ts';
import { isFolder } from './layout.ts';
import { nearestName } from './problems.ts';
import { pythonSources } from './python-sources.ts';
import { readText } from './read-text.ts';
import type { SuiteFolder } from './suite-folder.ts';

const DEFINITION = /^(?:export +)?(?:default +)?(?:async +)?(?:def|function\*?|const|let|var) +([\p{ID_Continue}$]+)/u;

interface GraderCode {
  spec: Pick<GraderSpec, 'file' | 'line' | 'function' | 'archive' | 'code_hash'>;
  /** The real paths of the files that went into it. */
  sources: string[];
}

interface Packed {
  files: Record<string, string>;
  /** What decides its behaviour. */
  code: string;
  sources: string[];
}

/** Undefined where its code has a problem, which is then reported. */
export async function freezeGrader(folder: SuiteFolder, written: WrittenGrader): Promise<GraderSpec | undefined> {
  const { use, name = partsOfUse(use).name, ...settings } = written;
  const code = await graderCode(folder, use);
  return code && withoutUndefined({ name, ...settings, ...code.spec });
}

/** The files that the graders of these written tasks consist of. A faulty grader is reported where it is frozen. */
export async function graderSources(folder: SuiteFolder, tasks: (Json | undefined)[]): Promise<string[]> {
  const written = tasks.flatMap((task) => valueAt(task, ['graders']) ?? []);
  const uses = new Set(written.map((grader) => writtenGraderSchema.shape.use.safeParse(valueAt(grader, ['use'])).data));
  const codes = await Promise.all([...uses].map((use) => use && graderCode(folder, use).catch(() => undefined)));
  return codes.flatMap((code) => (code ? code.sources : []));
}

/** The code is only read here, never run. */
function graderCode(folder: SuiteFolder, use: string): Promise<GraderCode | undefined> {
  return folder.once(`grader ${use}`, async () => {
    const { path: written, name } = partsOfUse(use);
    const path = folder.resolve(written);
    if (isFolder(path)) throw new UsageError(`"${written}" is a folder. Give a file.`);
    const line = lineOf(name, readText(path), written);
    const packed = path.endsWith('.py') ? packPython(folder, path) : await packScript(folder, path, name);
    if (!packed) return undefined;
    const entries = Object.entries(packed.files).map(
      ([path, data]): FileEntry => ({ type: 'file', path, data: Buffer.from(data), executable: false }),
    );
    const archive = folder.addBlob(await packFiles(entries));
    const code_hash = hashBytes(packed.code).slice(0, 16);
    return { spec: { file: inSuite(folder, path), line, function: name, archive, code_hash }, sources: packed.sources };
  });
}

/** The line that defines the function, or else the first that mentions it, as an import does. */
function lineOf(name: string, text: string, file: string): number {
  const lines = text.split('\n');
  const defined = lines.map((line) => DEFINITION.exec(line)?.[1]);
  const mentions = (line: string): boolean =>
    line.split(/[^\p{ID_Continue}$]+/u).includes(name) || /\b(import|export) \*(?! as)/.test(line);
  const at = defined.includes(name) ? defined.indexOf(name) : lines.findIndex(mentions);
  if (at >= 0) return at + 1;
  const nearest = nearestName(
    name,
    defined.filter((each) => each !== undefined),
  );
  throw new UsageError(
    `${file} has no function ${name}. ${nearest ? `Did you mean "${nearest}"?` : 'Define it there.'}`,
  );
}

function packPython(folder: SuiteFolder, path: string): Packed {
  const sources = pythonSources(folder, path);
  const files = Object.fromEntries(sources.map((source) => [inSuite(folder, source), readText(source)]));
  return { files, code: JSON.stringify(files), sources };
}

async function packScript(folder: SuiteFolder, path: string, name: string): Promise<Packed | undefined> {
  const bundle = await bundleCode(folder, path, {
    stdin: {
      contents: `export { ${name} as default } from ${JSON.stringify(`./${inSuite(folder, path)}`)}`,
      resolveDir: folder.path,
    },
    outfile: BUNDLE_FILE,
    sourcemap: 'external',
    sourcesContent: false,
    // Shortened names would change with the rest of the file, and would show in error messages.
    minifyWhitespace: true,
    supported: { 'dynamic-import': false },
  });
  if (!bundle) return undefined;
  const { code, sourceMap = '', sources } = bundle;
  return { files: { [BUNDLE_FILE]: code, [SOURCE_MAP_FILE]: sourceMap }, code, sources: [...sources] };
}

function inSuite(folder: SuiteFolder, path: string): string {
  return relative(folder.path, path).replaceAll(sep, '/');
}
