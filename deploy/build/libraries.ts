import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { BuildOptions, Plugin } from 'esbuild';

/** What bundled CommonJS libraries expect to find. */
const COMMON_JS = `import { createRequire as createLibraryRequire } from 'node:module';
const require = createLibraryRequire(import.meta.url), __dirname = import.meta.dirname;`;

/** Files of libraries that are slow to load or cannot be bundled, each with the code that takes its place. */
const REPLACEMENTS: [file: RegExp, code: string][] = [
  // These load gRPC. passk has its own BuildKit session.
  [/dockerode.lib.(session|buildkit)\.js$/, ''],
  // Few engines are reached by SSH, so that code stays in node_modules until it is called.
  [
    /docker-modem.lib.ssh\.js$/,
    `module.exports = (options) =>
      require('node:module').createRequire(require.resolve('dockerode'))('docker-modem/lib/ssh.js')(options);`,
  ],
  [/zod.v4.locales.index\.js$/, "export { default as en } from './en.js';"],
  // This loads webpack. The workflows are bundled by the build.
  [/temporalio.worker.lib.workflow.bundler\.js$/, ''],
];

const leanLibraries: Plugin = {
  name: 'lean-libraries',
  setup(build) {
    for (const [filter, contents] of REPLACEMENTS) build.onLoad({ filter }, () => ({ contents }));
    // esbuild leaves out the unused parts of zod only where it is imported as a namespace.
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(/^import \{ z \} from 'zod'/m, "import * as z from 'zod'"),
      loader: 'ts',
    }));
    // A thread inherits the caller's flags, and under `node --input-type` it refuses a file that is a module, as this is.
    build.onLoad({ filter: /temporalio.worker.lib.workflow.threaded-vm\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace("resolve('./workflow-worker-thread')", '$&, { execArgv: [] }'),
    }));
    // This file finds Temporal's native code, which lies beside it.
    build.onResolve({ filter: /^\.\/common$/ }, ({ importer }) =>
      /core-bridge.index\.js$/.test(importer) ? { path: '@temporalio/core-bridge/common.js', external: true } : null,
    );
  },
};

const temporalWorker = createRequire(import.meta.url).resolve('@temporalio/worker');

/** What the bundled Temporal worker looks for beside itself, by its name in dist/. */
export const TEMPORAL_FILES: Record<string, string> = {
  'workflow-worker-thread': join(dirname(temporalWorker), 'workflow/workflow-worker-thread.js'),
  'workflow-log-interceptor': join(dirname(temporalWorker), 'workflow-log-interceptor.js'),
  mappings: createRequire(temporalWorker).resolve('source-map/lib/mappings.wasm'),
};

/**
 * Puts libraries into the bundle, since finding and loading their many files takes most of a command's start. It also
 * gives passk a copy of the Temporal SDK, and so a Runtime, that a program which calls the API does not share.
 */
export const BUNDLED_LIBRARIES: BuildOptions = {
  // The first is large and seldom needed, and the second runs a program that lies beside it.
  external: ['@aws-sdk/*', 'esbuild'],
  loader: { '.wasm': 'copy' },
  banner: { js: COMMON_JS },
  plugins: [leanLibraries],
};
