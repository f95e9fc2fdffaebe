import { build } from 'esbuild';
import { packagePath } from '../../../core/package-path.ts';

await build({
  entryPoints: ['host.ts', 'python/host.py', 'python/passk.py'].map((file) =>
    packagePath(`sandbox-images/graders/${file}`),
  ),
  outdir: packagePath('dist/graders'),
  outExtension: { '.js': '.cjs' },
  loader: { '.py': 'copy' },
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  logLevel: 'error',
});
