import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { withoutUndefined } from '../schemas/json.ts';
import { isOwnAgent, type Suite, type Version } from '../schemas/suite.ts';
import { type Document, partOf } from './document.ts';
import { CONFIG_NAMES, listNames } from './layout.ts';
import { BUILT_IN_SCRIPTS } from './plays.ts';
import { suggestName } from './problems.ts';
import type { WrittenVersion } from './schemas.ts';
import type { SuiteFolder } from './suite-folder.ts';
import { readDataFile } from './task-files.ts';

/** The one file of the suite that has any of these names. */
export function findOneOf(folder: SuiteFolder, names: string[]): string | undefined {
  const [name, ...others] = names.filter((candidate) => existsSync(join(folder.path, candidate)));
  for (const other of others)
    folder.problems.add({ file: join(folder.path, other) }, `There is also ${name}. Keep one.`);
  const miscased = name ? undefined : listNames(folder.path).find((found) => names.includes(found.toLowerCase()));
  if (miscased) folder.problems.add({ file: join(folder.path, miscased) }, `Rename it to ${miscased.toLowerCase()}.`);
  return name && join(folder.path, name);
}

export function readConfig(folder: SuiteFolder): Document {
  const file = findOneOf(folder, CONFIG_NAMES);
  const empty: Document = { value: {}, locate: () => ({ file: file ?? folder.path }) };
  if (!file) return empty;
  const { documents, problems } = readDataFile(folder, file);
  folder.problems.addAll(problems);
  const [config = empty, second] = documents;
  if (second) folder.problems.add(second.locate(), 'A config is one YAML document. Remove the --- above this line.');
  return config;
}

export async function loadVersions(
  written: Record<string, WrittenVersion>,
  document: Document,
  folder: SuiteFolder,
  scripts: Suite['scripts'],
): Promise<Version[]> {
  // The others are compared with the first version, and an object puts names such as "2" first.
  const isReordered = Object.keys(written).some((name) => /^\d+$/.test(name));
  const lineOf = (name: string): number => (isReordered ? (document.locate([name]).line ?? 0) : 0);
  const versions: Version[] = [];
  for (const [name, { files, ...settings }] of Object.entries(written).sort(([a], [b]) => lineOf(a) - lineOf(b))) {
    const version = withoutUndefined({
      name,
      ...settings,
      files:
        files === undefined
          ? undefined
          : await folder.attempt(partOf(document, name, 'files'), () => folder.files(files, 'version')),
    });
    for (const [key, message] of versionProblems(version, scripts))
      folder.problems.add(document.locate([name, key]), message);
    versions.push(version);
  }
  return versions;
}

function* versionProblems(version: Version, scripts: Suite['scripts']): Generator<[key: string, message: string]> {
  if (version.command && version.agent) yield ['agent', 'Give either command or agent.'];
  if (version.agent && !version.model) yield ['model', `Missing. Say which model ${version.agent} is to use.`];
  if (version.agent_version && !version.agent) yield ['agent_version', 'This pins an agent. Add agent, or remove it.'];
  for (const key of ['env', 'model_map', ...(version.install ? [] : ['files'])]) {
    if (key in version && !isOwnAgent(version))
      yield [key, 'Only an agent of your own uses this. Add command, or remove it.'];
  }
  const known = [...Object.keys(scripts), ...BUILT_IN_SCRIPTS].map((name) => `scripted/${name}`);
  if (version.model?.startsWith('scripted/') && !known.includes(version.model)) {
    const file = `${version.model.replace('scripted', 'scripts')}.yaml`;
    yield ['model', `There is no ${file}. ${suggestName(version.model, known)}`];
  }
}
