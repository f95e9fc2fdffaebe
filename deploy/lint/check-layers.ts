import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { layerViolation } from './layers.ts';

const IMPORT = /(?:^import |^(?:import|export|})[^'\n]* from |\bimport\()'([^']+)'/gm;

const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '*.ts', '*.tsx'];
for (const file of execFileSync('git', list, { encoding: 'utf8' }).split('\0').filter(existsSync)) {
  for (const [, specifier = ''] of readFileSync(file, 'utf8').matchAll(IMPORT)) {
    const violation = layerViolation(file, specifier);
    if (violation === undefined) continue;
    console.error(`${file}: ${violation}. See deploy/lint/layers.ts.`);
    process.exitCode = 1;
  }
}
