import { posix } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildFailure, Loader, Plugin } from 'esbuild';
import pLimit from 'p-limit';
import type { Sandbox } from '../../sandbox/types.ts';
import { messageOf } from '../../schemas/errors.ts';
import { readSource, type Source } from './find-source.ts';

const MAX_IMPORTS = 200;
const SUFFIXES = ['', '.ts', '.js', '.tsx', '.mts', '.mjs', '.cjs', '.json', '/index.ts', '/index.js'];

/** All builds share one esbuild process, so code that ends it would take other trials' builds along. */
const oneAtATime = pLimit(1);

type Format = 'cjs' | 'esm';
type Bundle = { code: string; format: Format } | { error: string };

/**
 * The source and the workspace files that it imports as one script without types, which leaves the function in
 * `globalThis.passkFound`. CommonJS comes first because it allows sloppy code; only top-level await needs a module.
 */
export function bundle(source: Source, name: string, sandbox: Sandbox): Promise<Bundle> {
  // One death of the compiler may have come from outside. Two are the code's doing.
  const as = async (format: Format): Promise<Bundle> =>
    (await bundleAs(format, source, name, sandbox)) ??
    (await bundleAs(format, source, name, sandbox)) ?? { error: 'it is nested too deeply' };
  return oneAtATime(async () => {
    const script = await as('cjs');
    return 'error' in script && script.error.includes('Top-level await') ? as('esm') : script;
  });
}

/** Undefined where esbuild's process died, as it does when its stack overflows. */
async function bundleAs(format: Format, source: Source, name: string, sandbox: Sandbox): Promise<Bundle | undefined> {
  const { build, stop } = await import('esbuild');
  const path = posix.resolve(sandbox.paths.workspace, source.path);
  const text = `${source.text}\n;globalThis.passkFound = typeof ${name} === 'function' ? ${name} : undefined;`;
  const entry = `import * as exported from ${JSON.stringify(path)};
    globalThis.passkFound ??= exported.${name} ?? exported.default?.${name} ?? exported.default;`;
  try {
    const { outputFiles } = await build({
      stdin: { contents: entry },
      bundle: true,
      write: false,
      format,
      platform: 'node',
      target: 'node20',
      tsconfigRaw: {},
      define: { 'import.meta.url': JSON.stringify(pathToFileURL(path).href) },
      logLevel: 'silent',
      plugins: [workspaceFiles(new Map([[path, text]]), sandbox)],
    });
    return { code: outputFiles[0]?.text ?? '', format };
  } catch (error) {
    if (/^The service (was stopped|is no longer running)/.test(messageOf(error))) {
      // Only after this does esbuild start another.
      await stop();
      return undefined;
    }
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    // `detail` is what a plugin threw, which here is the sandbox's own trouble.
    if (!first || first.detail) throw first?.detail ?? error;
    return { error: first.location ? `line ${first.location.line}: ${first.text}` : first.text };
  }
}

/** Answers every import from the sandbox, so that the agent's code can name no file of the worker's. */
function workspaceFiles(texts: Map<string, string>, sandbox: Sandbox): Plugin {
  async function locate(wanted: string): Promise<string | undefined> {
    // TypeScript sources import each other by the names of their output.
    for (const path of [...SUFFIXES.map((suffix) => wanted + suffix), wanted.replace(/js$/, 'ts')]) {
      const text = texts.get(path) ?? (texts.size < MAX_IMPORTS ? (await readSource(sandbox, path))?.text : undefined);
      if (text === undefined) continue;
      texts.set(path, text);
      return path;
    }
    return undefined;
  }

  return {
    name: 'workspace',
    setup(build) {
      build.onResolve({ filter: /^/ }, async ({ path: wanted, importer }) => {
        const path = /^[./]/.test(wanted) ? await locate(posix.resolve('/', importer, '..', wanted)) : undefined;
        return path ? { path, namespace: 'workspace' } : { path: wanted, external: true };
      });
      build.onLoad({ filter: /^/ }, ({ path }) => ({ contents: texts.get(path) ?? '', loader: loaderOf(path) }));
    },
  };
}

function loaderOf(path: string): Loader {
  if (path.endsWith('.json')) return 'json';
  if (/\.[jt]sx$/.test(path)) return 'tsx';
  return /\.[cm]?js$/.test(path) ? 'js' : 'ts';
}
