import type { BuildOptions, Plugin } from 'esbuild';

/** What bundled CommonJS libraries expect to find. */
const COMMON_JS = `import { createRequire as createLibraryRequire } from 'node:module';
const require = createLibraryRequire(import.meta.url), __dirname = import.meta.dirname;`;

/** dockerode loads gRPC and SSH at once. passk has its own BuildKit session, and few engines are reached by SSH. */
const leanDockerode: Plugin = {
  name: 'lean-dockerode',
  setup(build) {
    build.onLoad({ filter: /dockerode.lib.(session|buildkit)\.js$/ }, () => ({ contents: '' }));
    build.onResolve({ filter: /^\.\/ssh$/ }, ({ importer, resolveDir }) =>
      importer.includes('docker-modem') ? { path: resolveDir, namespace: 'lazy-ssh' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'lazy-ssh' }, ({ path }) => ({
      contents: "module.exports = (options) => require('./ssh.js')(options);",
      resolveDir: path,
    }));
  },
};

/** Puts libraries into the bundle, since finding and loading their many files takes most of a command's start. */
export const BUNDLED_LIBRARIES: BuildOptions = {
  // These find native code, or files of their own, at run time, or are large and seldom needed.
  external: ['@temporalio/*', '@aws-sdk/*', 'esbuild', '*.node', 'cpu-features'],
  banner: { js: COMMON_JS },
  plugins: [leanDockerode],
};
