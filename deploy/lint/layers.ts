import { posix } from 'node:path';

/** A folder may import from its own row and from the rows below it. */
const LAYERS = [
  ['cli'],
  ['viewer'],
  ['api'],
  ['workers'],
  ['workflows'],
  ['activities'],
  ['core/runs'],
  ['core/importers'],
  ['core/suite'],
  ['core/report'],
  ['core/trial'],
  ['core/agents'],
  ['core/graders'],
  ['core/tools'],
  ['core/local'],
  ['core/models'],
  ['core/sandbox'],
  ['core/store'],
  ['core/machine'],
  ['sandbox-images'],
  ['core/schemas', 'core/util', 'core/package-path.ts'],
];

/** The only folders that may use these libraries. */
const LIBRARY_OWNERS: Record<string, string[]> = {
  '@aws-sdk': ['core/store'],
  '@pydantic/genai-prices': ['core/models'],
  '@temporalio': ['api', 'workers', 'workflows', 'activities', 'core/local'],
  dockerode: ['core/sandbox'],
  minio: ['core/store'],
};

/** Folders that are not the product, and may import any of it. */
const OUTSIDE = ['deploy', 'examples', 'test', 'vitest.config.ts'];

const isIn = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`);
const rowOf = (path: string): number => LAYERS.findIndex((row) => row.some((folder) => isIn(path, folder)));

/** Why `file` may not import `specifier`, or undefined where it may. `file` is a path from the project's root. */
export function layerViolation(file: string, specifier: string): string | undefined {
  if (OUTSIDE.some((folder) => isIn(file, folder))) return undefined;
  if (rowOf(file) < 0) return 'its folder is in no layer';
  if (specifier.startsWith('.')) {
    const target = posix.join(posix.dirname(file), specifier);
    return rowOf(target) < rowOf(file) ? `${target} is not in a lower layer` : undefined;
  }
  const owners = Object.entries(LIBRARY_OWNERS).find(([library]) => isIn(specifier, library))?.[1];
  if (!owners || owners.some((folder) => isIn(file, folder))) return undefined;
  return `${specifier} may be used only in ${owners.join(', ')}`;
}
