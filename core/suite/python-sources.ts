import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText } from './read-text.ts';
import type { SuiteFolder } from './suite-folder.ts';

const IMPORT =
  /(?:^|[;:])[ \t]*(?:from[ \t]+(\.*)([\p{ID_Continue}.]*)[ \t]+)?import[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n;])*)/gmu;

/** A Python file and the suite's files that it imports, at any depth. Imports start at its folder and at the suite's. */
export function pythonSources(folder: SuiteFolder, entry: string): string[] {
  const found = new Set([entry]);
  for (const file of found) {
    for (const [, dots, from, names = ''] of readText(file).matchAll(IMPORT)) {
      const roots = dots ? [join(file, ...[...dots].map(() => '..'))] : [dirname(entry), folder.path];
      // In `from a import b`, b may be a module too.
      const modules = names
        .replace(/#.*/g, '')
        .split(',')
        .map((name) => `${from ?? ''}.${/[\p{ID_Continue}.]+/u.exec(name)?.[0] ?? ''}`);
      for (const path of roots.flatMap((root) => modules.flatMap((module) => filesOf(root, module)))) {
        folder.resolve(path);
        found.add(path);
      }
    }
  }
  return [...found].sort();
}

/** The files that Python runs to import a module: its own, and those of the packages around it. */
function filesOf(root: string, module: string): string[] {
  const parts = module.split('.').filter(Boolean);
  return parts
    .map((_part, at) => join(root, ...parts.slice(0, at + 1)))
    .flatMap((path) => [`${path}.py`, join(path, '__init__.py')])
    .filter((path) => existsSync(path));
}
