import { mkdir, rename, writeFile } from 'node:fs/promises';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { packagePath } from '../../../core/package-path.ts';

/** A worker insists on a source map, and decodes it at every start. The bundle reads well enough without one. */
const EMPTY_MAP = Buffer.from(
  JSON.stringify({ version: 3, file: 'workflows.js', sources: [], names: [], mappings: '' }),
);

const { code } = await bundleWorkflowCode({
  workflowsPath: packagePath('workflows/index.ts'),
  logger: new DefaultLogger('ERROR'),
});
const path = packagePath('dist/workflows.js');
await mkdir(packagePath('dist'), { recursive: true });
await writeFile(`${path}.part`, `${code.slice(0, code.lastIndexOf('base64,'))}base64,${EMPTY_MAP.toString('base64')}`);
await rename(`${path}.part`, path);
