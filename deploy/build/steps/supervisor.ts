import { build } from 'esbuild';
import { packagePath } from '../../../core/package-path.ts';

const source = packagePath('sandbox-images/supervisor');

await build({
  entryPoints: {
    start: `${source}/start.ts`,
    supervisor: `${source}/main.ts`,
    'tool-host': `${source}/tool-host.ts`,
    'install-runtime': `${source}/install-runtime.sh`,
  },
  outdir: packagePath('dist/supervisor'),
  outExtension: { '.js': '.cjs' },
  loader: { '.sh': 'copy' },
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  logLevel: 'error',
});
