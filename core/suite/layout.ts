import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { UsageError } from '../schemas/errors.ts';
import { difficultySchema } from '../schemas/task.ts';
import { DATA_FILE } from './parse.ts';
import { SPREADSHEET_FILE, spreadsheetAdvice } from './table.ts';

export const CONFIG_NAMES = ['config.yaml', 'config.yml', 'config.json'];
export const TOOLS_NAMES = ['tools.ts', 'tools.js', 'tools.mjs'];

/** Names that passk and other programs give to files beside a suite's tasks. A task may have one all the same. */
const OTHER_FILE =
  /^(baseline|results?|report|labels|calibration|package|package-lock|npm-shrinkwrap|pnpm-lock|pnpm-workspace|config|[tj]sconfig|biome|deno|renovate|(docker-)?compose)\./i;

interface Layout {
  /** The suite's folder, as a real path. */
  folder: string;
  /** What the user named: that folder, or a task file or a folder of tasks inside it. */
  target: string;
}

export function findLayout(path: string): Layout {
  if (!existsSync(path)) {
    throw new UsageError(`${path}: There is no such folder or file. Start a suite with: passk init ${path}`);
  }
  const target = realpathSync(path);
  if (isFolder(target)) {
    const standsAlone = hasAny(target, [...CONFIG_NAMES, ...TOOLS_NAMES, 'tasks']);
    return { folder: (standsAlone ? undefined : suiteAround(target)) ?? target, target };
  }
  const parent = dirname(target);
  if (CONFIG_NAMES.includes(basename(target))) return { folder: parent, target: parent };
  if (SPREADSHEET_FILE.test(target)) throw new UsageError(`${path}: ${spreadsheetAdvice(basename(target))}`);
  if (!DATA_FILE.test(target)) throw new UsageError(`${path}: A task file ends in .yaml, .yml, .json or .jsonl.`);
  const standsAlone = hasAny(parent, [...CONFIG_NAMES, ...TOOLS_NAMES]);
  return { folder: (standsAlone ? undefined : suiteAround(parent)) ?? parent, target };
}

/** The suite in whose tasks/ a folder lies. Far below a folder that is merely called tasks, there is none. */
function suiteAround(folder: string): string | undefined {
  for (let above = folder; above !== dirname(above); above = dirname(above)) {
    if (basename(above) !== 'tasks') continue;
    const suite = dirname(above);
    const isUsualPlace =
      above === folder || (above === dirname(folder) && difficultySchema.safeParse(basename(folder)).success);
    if (isUsualPlace || hasAny(suite, [...CONFIG_NAMES, ...TOOLS_NAMES, 'fixtures', 'rubrics'])) return suite;
  }
  return undefined;
}

/** Every file that may hold tasks, and any link in the place of a folder, in an order that no file system changes. */
export function listTaskFiles(folder: string): string[] {
  if (isFolder(join(folder, 'tasks'))) return listFiles(join(folder, 'tasks'), DATA_FILE);
  return listNames(folder)
    .filter((name) => DATA_FILE.test(name) && !CONFIG_NAMES.includes(name))
    .map((name) => join(folder, name));
}

export function isUsuallyOtherFile(folder: string, path: string): boolean {
  return dirname(path) === folder && OTHER_FILE.test(basename(path));
}

export function listFiles(folder: string, pattern: RegExp): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => isVisible(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return listFiles(path, pattern);
      return pattern.test(entry.name) || (entry.isSymbolicLink() && isFolder(path)) ? [path] : [];
    });
}

export function listNames(folder: string): string[] {
  return isFolder(folder) ? readdirSync(folder).filter(isVisible).sort() : [];
}

function isVisible(name: string): boolean {
  return !name.startsWith('.') && name !== 'node_modules';
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function hasAny(folder: string, names: string[]): boolean {
  return names.some((name) => existsSync(join(folder, name)));
}
