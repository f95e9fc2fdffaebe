import { type BuildOptions, build } from 'esbuild';
import { packagePath } from '../../../core/package-path.ts';

const source = packagePath('sandbox-images/supervisor');

const options: BuildOptions = {
  outdir: packagePath('dist/supervisor'),
  outExtension: { '.js': '.cjs' },
  loader: { '.sh': 'copy', '.py': 'copy', '.pl': 'copy' },
  bundle: true,
  platform: 'node',
  format: 'cjs',
  logLevel: 'error',
};

await build({
  ...options,
  target: 'node20',
  entryPoints: {
    start: `${source}/start.ts`,
    supervisor: `${source}/main.ts`,
    'tool-host': `${source}/tool-host.ts`,
    'install-runtime': `${source}/install-runtime.sh`,
    'count-connections': `${source}/service/count-connections.pl`,
    init: `${source}/root/init.pl`,
    confine: `${source}/root/confine.pl`,
    sitecustomize: `${source}/guard/sitecustomize.py`,
    passk_guard: `${source}/guard/passk_guard.py`,
  },
});
// This one runs on the Node of the user's image, however old that is.
await build({ ...options, target: 'node8', entryPoints: { 'node-guard': `${source}/guard/node-guard.ts` } });
