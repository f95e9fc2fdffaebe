import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { withholdCredentials, withholdForTrial, withholdFromEnv } from '../local/credentials.ts';
import { UsageError } from '../schemas/errors.ts';
import { withoutUndefined } from '../schemas/json.ts';
import type { Suite, Version } from '../schemas/suite.ts';
import { agentProblems, type VersionProblem } from './agent-rules.ts';
import { type Document, partOf } from './document.ts';
import { packInstallInputs } from './install-inputs.ts';
import { CONFIG_NAMES, listNames } from './layout.ts';
import { BUILT_IN_SCRIPTS } from './plays.ts';
import { suggestName } from './problems.ts';
import { readText } from './read-text.ts';
import { fileUrlPath } from './references.ts';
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
  for (const [name, settings] of Object.entries(written).sort(([a], [b]) => lineOf(a) - lineOf(b))) {
    const version = await freezeVersion(name, settings, partOf(document, name), folder);
    for (const [key, message] of versionProblems(version, scripts))
      folder.problems.add(document.locate([name, key].flat()), message);
    versions.push(version);
  }
  return versions;
}

async function freezeVersion(
  name: string,
  { files: writtenFiles, install: writtenInstall, system_prompt_file: promptFile, ...settings }: WrittenVersion,
  document: Document,
  folder: SuiteFolder,
): Promise<Version> {
  const { command, serve, request, env } = settings;
  const { run: install, inputs } = typeof writtenInstall === 'object' ? writtenInstall : { run: writtenInstall };
  const files =
    writtenFiles === undefined
      ? undefined
      : await folder.attempt(partOf(document, 'files'), () => folder.files(writtenFiles, 'version'));
  const filesAreRead = files !== undefined || writtenFiles === undefined;
  const readPrompt = (path: string): string => {
    if (settings.system_prompt !== undefined) throw new UsageError('Give either system_prompt or system_prompt_file.');
    const text = readText(folder.resolve(path));
    if (text.trim() === '') throw new UsageError(`"${path}" is empty. Write the prompt in it, or remove this key.`);
    return text;
  };
  return withoutUndefined({
    name,
    ...settings,
    command: command && withholdForTrial(command),
    install: install && withholdCredentials(install, 'command'),
    install_inputs:
      inputs && filesAreRead
        ? await folder.attempt(partOf(document, 'install'), () => packInstallInputs(inputs, files, folder))
        : undefined,
    serve: serve && { ...serve, command: withholdForTrial(serve.command) },
    request: request?.headers ? { ...request, headers: withholdFromEnv(request.headers) } : request,
    env: env && withholdFromEnv(env),
    system_prompt:
      promptFile === undefined
        ? settings.system_prompt
        : await folder.attempt(partOf(document, 'system_prompt_file'), () => readPrompt(promptFile)),
    files,
  });
}

function* versionProblems(version: Version, scripts: Suite['scripts']): Generator<VersionProblem> {
  const promptFile = fileUrlPath(version.system_prompt);
  if (promptFile) yield ['system_prompt', `This would be sent as text. Write system_prompt_file: ${promptFile}`];
  yield* agentProblems(version);
  const known = [...Object.keys(scripts), ...BUILT_IN_SCRIPTS].map((name) => `scripted/${name}`);
  if (version.model?.startsWith('scripted/') && !known.includes(version.model)) {
    const file = `${version.model.replace('scripted', 'scripts')}.yaml`;
    yield ['model', `There is no ${file}. ${suggestName(version.model, known)}`];
  }
}
