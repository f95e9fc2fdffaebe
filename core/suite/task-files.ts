import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { messageOf } from '../schemas/errors.ts';
import { isObject, type Json } from '../schemas/json.ts';
import { type Document, itemsOf, valueAt } from './document.ts';
import {
  CONFIG_NAMES,
  isFolder,
  isUsuallyOtherFile,
  isWithin,
  listFiles,
  listTaskFiles,
  TOOLS_NAMES,
} from './layout.ts';
import { type ParsedFile, parseFile } from './parse.ts';
import { hiddenPathsOf, pathsOf } from './references.ts';
import type { SuiteFolder } from './suite-folder.ts';
import { SPREADSHEET_FILE, spreadsheetAdvice, TABLE_FILE } from './table.ts';
import { expandTemplate } from './template.ts';

export interface TaskFile extends ParsedFile {
  path: string;
  /** The tables that its tasks name in `each`. */
  tables: string[];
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
  const tables = new Set<string>();
  const files: TaskFile[] = [];
  // YAML comes first, so that a JSON table that it names is never parsed as tasks too.
  for (const path of paths.toSorted((a, b) => Number(TABLE_FILE.test(a)) - Number(TABLE_FILE.test(b)))) {
    if (tables.has(path)) continue;
    const file = folder.once(`tasks ${path}`, () => taskFileOf(folder, path, readDataFile(folder, path)));
    for (const table of file.tables) tables.add(table);
    files.push(file);
  }
  const order = new Map(paths.map((path, index) => [path, index]));
  files.sort((a, b) => (order.get(a.path) ?? 0) - (order.get(b.path) ?? 0));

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
  const taskFiles = files.filter(({ path, documents }) => {
    if (tables.has(path)) return false;
    if (path === target || documents.some((document) => hasPrompt(document) && hasCheck(document))) return true;
    if (isNamed(path)) return false;
    return !isUsuallyOtherFile(folder.path, path) || (/\.ya?ml$/i.test(path) && documents.some(hasPrompt));
  });

  // A file that could not be read may be the one that names the table.
  const knowsEveryTable = target === folder.path && taskFiles.every(({ problems }) => problems.length === 0);
  const tasksFolder = join(folder.path, 'tasks');
  for (const path of knowsEveryTable && isFolder(tasksFolder) ? listFiles(tasksFolder, SPREADSHEET_FILE) : []) {
    if (tables.has(path) || isNamed(path)) continue;
    folder.problems.add({ file: path }, spreadsheetAdvice(relative(folder.path, path)));
  }
  return taskFiles;
}

export function taskFileOf(folder: SuiteFolder, path: string, parsed: ParsedFile): TaskFile {
  const expansions = parsed.documents.flatMap(itemsOf).map((task) => expandTemplate(task, path, folder));
  return {
    path,
    documents: expansions.flatMap(({ documents }) => documents),
    problems: [...parsed.problems, ...expansions.flatMap(({ problems }) => problems)],
    tables: expansions.flatMap(({ table }) => table ?? []),
  };
}

function hasPrompt({ value }: Document): boolean {
  return ['input', 'task'].some((key) => valueAt(value, [key]) !== undefined);
}

function hasCheck({ value }: Document): boolean {
  return ['expect', 'graders', 'verification', 'constraints', 'solution'].some(
    (key) => valueAt(value, [key]) !== undefined,
  );
}

/** The paths that no agent may see. Every task counts, so that a task gets the same files when it is loaded alone. */
export function findSecretPaths(
  folder: SuiteFolder,
  config: Document,
  scriptFiles: string[],
  givenFiles: TaskFile[] = [],
): Set<string> {
  const { files, tasks } = readWholeSuite(folder, config, givenFiles);
  const written = new Set([
    ...SECRET_NAMES,
    ...scriptFiles,
    ...readdirSync(folder.path).filter((name) => /^\.env($|\.)/.test(name)),
    ...files.flatMap(({ path, tables }) => [path, ...tables]),
    ...tasks.flatMap(hiddenPathsOf),
  ]);
  const paths = [...written].map((path) => resolve(folder.path, path)).filter((path) => existsSync(path));
  return new Set(paths.flatMap((path) => [path, realpathSync.native(path)]));
}

/** Every task file of the suite, and each task as it is written, with the defaults as one of them. */
export function readWholeSuite(
  folder: SuiteFolder,
  config: Document,
  givenFiles: TaskFile[] = [],
): { files: TaskFile[]; tasks: (Json | undefined)[] } {
  return folder.once('whole suite', () => {
    const files = [...readTaskFiles(folder, folder.path, config), ...givenFiles];
    const tasks = [
      valueAt(config.value, ['defaults']),
      ...files.flatMap(({ documents }) => documents.map(({ value }) => value)),
    ];
    return { files, tasks };
  });
}
