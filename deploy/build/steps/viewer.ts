import { build } from 'esbuild';
import { packagePath } from '../../../core/package-path.ts';

await build({
  entryPoints: [packagePath('viewer/app/main.tsx')],
  outdir: packagePath('dist/viewer'),
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome123', 'firefox125', 'safari18'],
  define: { 'process.env.NODE_ENV': '"production"' },
  logLevel: 'error',
});
