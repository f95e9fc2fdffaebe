import { existsSync, realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { withoutUndefined } from '../schemas/json.ts';
import { RUBRIC_NAMES, type Suite, type SuiteWithBlobs } from '../schemas/suite.ts';
import { notice } from '../util/context.ts';
import { bundleTools } from './bundle-tools.ts';
import { findOneOf, loadVersions, readConfig } from './config.ts';
import { conformKeys } from './conform.ts';
import { readDefinition } from './definition.ts';
import { type Document, partOf, valueAt } from './document.ts';
import { graderSources } from './freeze-graders.ts';
import { findLayout, TOOLS_NAMES } from './layout.ts';
import { listScriptFiles, readScripts } from './plays.ts';
import type { Problems } from './problems.ts';
import { servicePathsOf } from './references.ts';
import { configSchema } from './schemas.ts';
import { SuiteFolder } from './suite-folder.ts';
import { readRubric } from './task-data.ts';
import { findSecretPaths, readTaskFiles, readWholeSuite } from './task-files.ts';
import { loadDefaults, loadTasks } from './tasks.ts';

const MAX_PATHS_NAMED = 20;

export interface LoadedSuite extends SuiteWithBlobs {
  /** The suite's folder, absolute: where baseline.json and results/ lie. */
  folder: string;
  /** By task id: where each key of the task was written. */
  sources: Map<string, Document>;
}

export interface Inspection {
  loaded: LoadedSuite;
  problems: Problems;
  /** False where the path named only some of the suite's tasks. */
  isWhole: boolean;
  /** False where a problem hides which tools the versions have. */
  knowsTools: boolean;
}

interface LoadOptions {
  /** For commands that need only the suite's config, defaults and tools. */
  allowNoTasks?: boolean;
  /** Leaves out the tasks and tools, which may need files that a fresh checkout lacks. */
  versionsOnly?: boolean;
  /** A config with a list of `tasks`. It takes the place of the folder's config file and task files. */
  definition?: object;
}

/**
 * Freezes a suite's folder, or one task file or folder of tasks with the rest of the suite around it. Throws one
 * UsageError that lists all that is wrong.
 */
export async function loadSuite(path: string, options: LoadOptions = {}): Promise<LoadedSuite> {
  const { loaded, problems } = await inspectSuite(path, options);
  problems.throwIfAny();
  return loaded;
}

/** As much of a suite as could be read, for further checks to add their problems to. */
export async function inspectSuite(path: string, options: LoadOptions = {}): Promise<Inspection> {
  const { definition, versionsOnly } = options;
  const layout = definition ? { folder: realpathSync(path), target: realpathSync(path) } : findLayout(path);
  const folder = new SuiteFolder(layout.folder);
  const { problems } = folder;

  const given = definition && readDefinition(definition, folder);
  const document = given?.config ?? readConfig(folder);
  const isConfigUnread = problems.reports > 0;
  const { description: _description, metadata: _metadata, ...config } = conformKeys(configSchema, document, problems);
  const isConfigValid = problems.reports === 0;
  const toolsFile = versionsOnly ? undefined : findOneOf(folder, TOOLS_NAMES);
  const tools = toolsFile ? await bundleTools(folder, toolsFile) : undefined;
  folder.importedPaths = () =>
    folder.once('imports', async () => {
      const graders = await graderSources(folder, readWholeSuite(folder, document, given?.files).tasks);
      return new Set([...(tools?.sources ?? []), ...graders]);
    });
  folder.secretPaths = () =>
    folder.once('secrets', () => findSecretPaths(folder, document, listScriptFiles(folder), given?.files));
  folder.servicePaths = () =>
    folder.once('services', () => {
      const written = readWholeSuite(folder, document, given?.files).tasks.flatMap(servicePathsOf);
      return [...new Set(written)].map((path) => resolve(folder.path, path));
    });

  const hasJudge = isConfigUnread || Boolean(valueAt(document.value, ['judge']));
  const context = { folder, defaults: partOf(document, 'defaults'), hasJudge, isConfigUnread };
  const files = versionsOnly ? [] : (given?.files ?? readTaskFiles(folder, layout.target, document));
  if (files.length === 0 && !options.allowNoTasks && !versionsOnly) {
    problems.add({ file: layout.target }, 'There is no task here. Put .yaml, .json or .jsonl task files under tasks/.');
  }
  const { tasks, sources } = await loadTasks(files, context);
  const isWhole = layout.target === layout.folder;
  const knowsEveryTask = isWhole && !given && !versionsOnly && files.every((file) => file.problems.length === 0);
  const scripts = readScripts(folder, knowsEveryTask ? new Set(sources.keys()) : undefined);

  const suite: Suite = withoutUndefined({
    format: 1,
    name: basename(layout.folder) || 'suite',
    prices: {},
    rate_limits: {},
    thresholds: {},
    weights: {},
    ...config,
    versions: await loadVersions(config.versions ?? {}, partOf(document, 'versions'), folder, scripts),
    tasks,
    partial: isWhole ? undefined : true,
    defaults: await loadDefaults(context),
    tools: tools?.blob,
    rubrics: await readSuiteRubrics(folder),
    scripts,
  });
  if (folder.leftOut.size > 0) notice(describeLeftOut([...folder.leftOut].sort()));
  const loaded = { suite, blobs: folder.blobs, folder: layout.folder, sources };
  return { loaded, problems, isWhole, knowsTools: isConfigValid && (!toolsFile || suite.tools !== undefined) };
}

function describeLeftOut(paths: string[]): string {
  const more = paths.length > MAX_PATHS_NAMED ? `, and ${paths.length - MAX_PATHS_NAMED} more` : '';
  return `Left out of the sandbox, as they may hold credentials: ${paths.slice(0, MAX_PATHS_NAMED).join(', ')}${more}.`;
}

async function readSuiteRubrics(folder: SuiteFolder): Promise<Suite['rubrics']> {
  const rubrics: Suite['rubrics'] = {};
  for (const name of RUBRIC_NAMES) {
    const file = join(folder.path, 'rubrics', `${name}.md`);
    if (existsSync(file))
      rubrics[name] = await folder.attempt({ locate: () => ({ file }) }, () => readRubric(folder, file));
  }
  return rubrics;
}
