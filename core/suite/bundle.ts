import { existsSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import type { BuildFailure, BuildOptions, Message, Plugin } from 'esbuild';
import { packagePath } from '../package-path.ts';
import { isWithin } from './layout.ts';
import type { SuiteFolder } from './suite-folder.ts';

interface Bundle {
  /** A file of the suite and its imports, as one CommonJS file. */
  code: string;
  sourceMap: string | undefined;
  /** The real paths of the files that went into it. */
  sources: Set<string>;
}

/** The code is only read here, never run. Undefined where it has a problem, which is then reported. */
export async function bundleCode(
  folder: SuiteFolder,
  file: string,
  options: BuildOptions,
): Promise<Bundle | undefined> {
  const { build } = await import('esbuild');
  const tsconfig = join(folder.path, 'tsconfig.json');
  try {
    const { outputFiles, metafile } = await build({
      ...options,
      absWorkingDir: folder.path,
      // A tsconfig.json above the suite would make the bundle depend on where the suite lies.
      ...(existsSync(tsconfig) ? { tsconfig } : { tsconfigRaw: {} }),
      bundle: true,
      write: false,
      metafile: true,
      platform: 'node',
      format: 'cjs',
      target: 'node20',
      legalComments: 'none',
      logLevel: 'silent',
      plugins: [suiteImports(folder.path)],
    });
    return {
      code: outputFiles.find(({ path }) => !path.endsWith('.map'))?.text ?? '',
      sourceMap: outputFiles.find(({ path }) => path.endsWith('.map'))?.text,
      sources: new Set(Object.keys(metafile.inputs).map((path) => resolve(folder.path, path))),
    };
  } catch (error) {
    if (!isBuildFailure(error)) throw error;
    for (const { location, ...message } of error.errors) {
      const isInFile = location && location.file !== '<stdin>';
      const place = isInFile ? { file: resolve(folder.path, location.file), line: location.line } : { file };
      folder.problems.add(place, explain(message));
    }
    return undefined;
  }
}

/** Lends passk's validators to a suite that lacks them, and keeps imports inside the suite and installed packages. */
function suiteImports(suite: string): Plugin {
  return {
    name: 'suite-imports',
    setup(build) {
      build.onResolve(
        { filter: /^(zod|@cfworker\/json-schema)($|\/)/ },
        async ({ path, kind, resolveDir, pluginData }) => {
          if (pluginData) return undefined;
          const own = await build.resolve(path, { kind, resolveDir, pluginData: true });
          return own.errors.length === 0
            ? own
            : build.resolve(path, { kind, resolveDir: packagePath(''), pluginData: true });
        },
      );
      // passk exports only types, which leave nothing to bundle.
      build.onResolve({ filter: /^passk$/ }, ({ path }) => ({ path, namespace: 'types' }));
      build.onLoad({ filter: /./, namespace: 'types' }, () => ({ contents: 'export {}' }));
      build.onLoad({ filter: /./, namespace: 'file' }, ({ path }) => {
        if (isWithin(suite, path) || path.split(sep).includes('node_modules')) return undefined;
        return { errors: [{ text: "This import leads out of the suite. Copy the file into the suite's folder" }] };
      });
    },
  };
}

function isBuildFailure(error: unknown): error is BuildFailure {
  return error instanceof Error && 'errors' in error;
}

function explain({ text }: Pick<Message, 'text'>): string {
  if (text.startsWith('Could not resolve')) return `${text}. Check the path, or install the package beside the suite.`;
  if (text.startsWith('No matching export')) return `${text}. Check the name, and that the file exports it.`;
  return text.startsWith('Top-level await') ? 'Top-level await is not supported. Move it into a function.' : `${text}.`;
}
