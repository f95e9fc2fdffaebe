import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../schemas/errors.ts';
import { isObject } from '../schemas/json.ts';
import { type Document, itemsOf, valueAt } from './document.ts';
import { CONFIG_NAMES, isFolder, isUsuallyOtherFile, isWithin, listTaskFiles, TOOLS_NAMES } from './layout.ts';
import { type ParsedFile, parseFile } from './parse.ts';
import { hiddenPathsOf, pathsOf } from './references.ts';
import type { SuiteFolder } from './suite-folder.ts';

export interface TaskFile extends ParsedFile {
  path: string;
}

/** At the top of a suite, these hold answers, keys or bulk. */
const SECRET_NAMES = [
  ...CONFIG_NAMES,
  ...TOOLS_NAMES,
  ...['baseline.json', 'results', 'rubrics', 'tasks', 'solution', 'solutions', '.git', 'node_modules'],
];

/** Reads a data file of the suite. What is wrong with it is given back, not yet reported. */
export function readDataFile(folder: SuiteFolder, path: string): ParsedFile {
  return folder.once(`parse ${path}`, () => {
    try {
      const real = folder.resolve(path);
      if (real === path || !isFolder(real)) return parseFile(path);
      return {
        documents: [],
        problems: [{ file: path, message: 'A link to a folder is not followed. Copy the folder.' }],
      };
    } catch (error) {
      return { documents: [], problems: [{ file: path, message: messageOf(error) }] };
    }
  });
}

/** The task files at or under `target`, without the fixtures, recordings and workspaces that lie among them. */
export function readTaskFiles(folder: SuiteFolder, target: string, config: Document): TaskFile[] {
  const paths = isFolder(target) ? listTaskFiles(folder.path).filter((path) => isWithin(target, path)) : [target];
  const files = paths.map((path) => {
    const { documents, problems } = readDataFile(folder, path);
    return { path, documents: documents.flatMap(itemsOf), problems };
  });

  const versions = valueAt(config.value, ['versions']);
  const settings = [valueAt(config.value, ['defaults']), ...(isObject(versions) ? Object.values(versions) : [])];
  const named = new Set(settings.flatMap(pathsOf).map((path) => resolve(folder.path, path)));
  named.delete(folder.path);
  named.delete(join(folder.path, 'tasks'));
  for (const file of files) {
    for (const written of file.documents.flatMap(({ value }) => pathsOf(value))) {
      const path = resolve(folder.path, written);
      if (!isWithin(path, file.path)) named.add(path);
    }
  }
  const isNamed = (path: string): boolean => path !== folder.path && (named.has(path) || isNamed(dirname(path)));
  // No task is dropped in silence for its file's name or place. Under a usual name, only JSON holds other prompts.
  return files.filter(({ path, documents }) => {
    if (path === target || documents.some((document) => hasPrompt(document) && hasCheck(document))) return true;
    if (isNamed(path)) return false;
    return !isUsuallyOtherFile(folder.path, path) || (/\.ya?ml$/i.test(path) && documents.some(hasPrompt));
  });
}

function hasPrompt({ value }: Document): boolean {
  return ['input', 'task'].some((key) => valueAt(value, [key]) !== undefined);
}

function hasCheck({ value }: Document): boolean {
  return ['expect', 'verification', 'constraints', 'solution'].some((key) => valueAt(value, [key]) !== undefined);
}

/** From all the suite's tasks, so that one task loaded alone gets the same files as it does among the others. */
export function findSecretPaths(folder: SuiteFolder, config: Document, scriptFiles: string[]): Set<string> {
  const files = readTaskFiles(folder, folder.path, config);
  const tasks = [
    valueAt(config.value, ['defaults']),
    ...files.flatMap(({ documents }) => documents.map(({ value }) => value)),
  ];
  const written = new Set([
    ...SECRET_NAMES,
    ...scriptFiles,
    ...readdirSync(folder.path).filter((name) => /^\.env($|\.)/.test(name)),
    ...files.map(({ path }) => path),
    ...tasks.flatMap(hiddenPathsOf),
  ]);
  const paths = [...written].map((path) => resolve(folder.path, path)).filter((path) => existsSync(path));
  return new Set(paths.flatMap((path) => [path, realpathSync.native(path)]));
}
