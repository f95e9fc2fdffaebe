import { join, resolve } from 'node:path';
import { packagePath } from '../../core/package-path.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import type { FileEntry } from '../../core/schemas/files.ts';
import { CONFIG_NAMES, hasAny } from '../../core/suite/layout.ts';
import { readFolder } from '../../core/suite/pack-folder.ts';
import { shownPath } from '../../core/suite/problems.ts';
import { isTaken, writeNewFiles } from '../../core/suite/write-files.ts';
import { findAgent } from './agent/find-agent.ts';
import { suiteFilesFor } from './agent/suite-files.ts';
import { editorFiles, withSchemaComment } from './editor-files.ts';
import { addWorkflows, repositoryOf } from './workflows.ts';

interface Initialized {
  suite: string;
  /** The files from which the config was guessed. Empty for the starter. */
  guessed_from: string[];
  written: string[];
  kept: string[];
}

/**
 * Writes a suite for the agent whose repository holds `dir`, or else the starter suite, and with `ci` the GitHub
 * workflows. In an existing suite it adds only those.
 */
export function initSuite(dir: string, options: { ci?: boolean; starter?: boolean }): Initialized {
  const asked = resolve(dir);
  const root = options.starter || (options.ci && holdsSuite(asked)) ? undefined : repositoryOf(asked);
  const agent = root === undefined ? undefined : findAgent(asked, root);
  // The suite's folder is kept from the agent, so it cannot be the agent's own.
  const suite = agent?.folder === asked ? join(asked, 'evals') : asked;
  const exists = holdsSuite(suite);
  if (exists && !options.ci) {
    throw new UsageError(
      `${shownPath(suite)} already has a config or tasks, and passk overwrites nothing. Choose another folder.`,
    );
  }
  const files = exists
    ? { written: [], kept: [] }
    : writeSuite(suite, agent ? suiteFilesFor(agent, suite) : starterFiles());
  const workflows = options.ci ? addWorkflows(suite) : { written: [], kept: [] };
  return {
    suite,
    guessed_from: agent && !exists ? agent.signs : [],
    written: [...files.written, ...workflows.written],
    kept: [...files.kept, ...workflows.kept],
  };
}

function holdsSuite(folder: string): boolean {
  return hasAny(folder, [...CONFIG_NAMES, 'tasks']);
}

function starterFiles(): FileEntry[] {
  return readFolder(packagePath('examples/starter'), (path) => (path === 'results' ? 'leave_out' : 'keep'));
}

function writeSuite(folder: string, files: FileEntry[]): { written: string[]; kept: string[] } {
  const extras = editorFiles();
  const kept = extras.map(({ path }) => join(folder, path)).filter(isTaken);
  const entries = [...files.map(withSchemaComment), ...extras.filter(({ path }) => !kept.includes(join(folder, path)))];
  writeNewFiles(folder, entries);
  return { written: entries.filter(({ type }) => type === 'file').map(({ path }) => join(folder, path)), kept };
}
