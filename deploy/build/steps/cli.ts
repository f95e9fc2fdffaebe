import { build } from 'esbuild';
import { packagePath } from '../../../core/package-path.ts';
import { publishChunks } from '../chunks.ts';
import { BUNDLED_LIBRARIES, TEMPORAL_FILES } from '../libraries.ts';

const { outputFiles } = await build({
  ...BUNDLED_LIBRARIES,
  entryPoints: { passk: packagePath('cli/main.ts'), api: packagePath('api/index.ts'), ...TEMPORAL_FILES },
  outdir: packagePath('dist'),
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'error',
  write: false,
});
publishChunks(outputFiles);
