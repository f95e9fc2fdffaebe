import { join, resolve } from 'node:path';
import { packagePath } from '../../core/package-path.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { CONFIG_NAMES, hasAny } from '../../core/suite/layout.ts';
import { readFolder } from '../../core/suite/pack-folder.ts';
import { isTaken, writeNewFiles } from '../../core/suite/write-files.ts';
import { editorFiles, withSchemaComment } from './editor-files.ts';
import { addWorkflows } from './workflows.ts';

/** Writes the starter suite, and with `ci` the GitHub workflows. In an existing suite it adds only those. */
export function initSuite(
  dir: string,
  options: { ci?: boolean },
): { suite: string; written: string[]; kept: string[] } {
  const folder = resolve(dir);
  const holdsSuite = hasAny(folder, [...CONFIG_NAMES, 'tasks']);
  if (holdsSuite && !options.ci) {
    throw new UsageError(`${dir} already has a config or tasks, and passk overwrites nothing. Choose another folder.`);
  }
  const starter = holdsSuite ? { written: [], kept: [] } : writeStarter(folder);
  const workflows = options.ci ? addWorkflows(folder) : { written: [], kept: [] };
  return {
    suite: folder,
    written: [...starter.written, ...workflows.written],
    kept: [...starter.kept, ...workflows.kept],
  };
}

function writeStarter(folder: string): { written: string[]; kept: string[] } {
  const starter = readFolder(packagePath('examples/starter'), (path) => (path === 'results' ? 'leave_out' : 'keep'));
  const extras = editorFiles();
  const kept = extras.map(({ path }) => join(folder, path)).filter(isTaken);
  const entries = [
    ...starter.map(withSchemaComment),
    ...extras.filter(({ path }) => !kept.includes(join(folder, path))),
  ];
  writeNewFiles(folder, entries);
  return { written: entries.filter(({ type }) => type === 'file').map(({ path }) => join(folder, path)), kept };
}
