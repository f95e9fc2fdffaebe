import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { packagePath } from '../../core/package-path.ts';
import { readText } from '../../core/suite/read-text.ts';
import { isTaken, textFile, writeNewFiles } from '../../core/suite/write-files.ts';

const TEMPLATES = packagePath('api/init/templates');

/** GitHub reads workflows only at the top of a repository. One that is already there is kept. */
export function addWorkflows(suite: string): { written: string[]; kept: string[] } {
  const root = repositoryOf(suite) ?? suite;
  const folder = join(root, '.github', 'workflows');
  const suitePath = JSON.stringify(relative(root, suite).replaceAll(sep, '/') || '.');
  const names = readdirSync(TEMPLATES);
  const kept = names.filter((name) => isTaken(join(folder, name)));
  const written = names.filter((name) => !kept.includes(name));
  const fill = (name: string): string => readText(join(TEMPLATES, name)).replace('__SUITE__', () => suitePath);
  writeNewFiles(
    folder,
    written.map((name) => textFile(name, fill(name))),
  );
  return { written: written.map((name) => join(folder, name)), kept: kept.map((name) => join(folder, name)) };
}

export function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}
