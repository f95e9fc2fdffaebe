import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { packagePath } from '../../../core/package-path.ts';

const args = [
  packagePath('node_modules/typescript/bin/tsc'),
  '--project',
  packagePath('deploy/build/tsconfig.types.json'),
];
await promisify(execFile)(process.execPath, args).catch(({ stdout }: { stdout: string }) => {
  throw new Error(`The API's declaration files were not written:\n${stdout}`);
});
