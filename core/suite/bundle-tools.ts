import { existsSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import type { BuildFailure, Message, Plugin } from 'esbuild';
import { packagePath } from '../package-path.ts';
import { isWithin } from './layout.ts';
import type { SuiteFolder } from './suite-folder.ts';

export interface ToolsBundle {
  /** The tools and their imports as one CommonJS file. */
  blob: string;
  /** The real paths of the files that went into it. */
  sources: Set<string>;
}

/** The code is only read here, never run. */
export async function bundleTools(folder: SuiteFolder, file: string): Promise<ToolsBundle | undefined> {
  const { build } = await import('esbuild');
  const tsconfig = join(folder.path, 'tsconfig.json');
  try {
    const { outputFiles, metafile } = await build({
      entryPoints: [file],
      absWorkingDir: folder.path,
      // A tsconfig.json above the suite would make the bundle depend on where the suite lies.
      ...(existsSync(tsconfig) ? { tsconfig } : { tsconfigRaw: {} }),
      bundle: true,
      write: false,
      metafile: true,
      platform: 'node',
      format: 'cjs',
      target: 'node20',
      // Unminified, a bundle names each module by its path.
      minify: true,
      keepNames: true,
      legalComments: 'none',
      logLevel: 'silent',
      plugins: [suiteImports(folder.path)],
    });
    return {
      blob: folder.addBlob(outputFiles.map(({ text }) => text).join('')),
      sources: new Set(Object.keys(metafile.inputs).map((path) => resolve(folder.path, path))),
    };
  } catch (error) {
    if (!isBuildFailure(error)) throw error;
    for (const { location, ...message } of error.errors) {
      const place = location ? { file: resolve(folder.path, location.file), line: location.line } : { file };
      folder.problems.add(place, explain(message));
    }
    return undefined;
  }
}

/** Lends passk's own zod to a suite that has none, and keeps imports inside the suite and installed packages. */
function suiteImports(suite: string): Plugin {
  return {
    name: 'suite-imports',
    setup(build) {
      build.onResolve({ filter: /^zod($|\/)/ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData) return undefined;
        const own = await build.resolve(path, { kind, resolveDir, pluginData: true });
        return own.errors.length === 0
          ? own
          : build.resolve(path, { kind, resolveDir: packagePath(''), pluginData: true });
      });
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
  return text.startsWith('Top-level await') ? 'Top-level await is not supported. Move it into run.' : `${text}.`;
}
