import { basename, dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { messageOf, UsageError } from '../../schemas/errors.ts';
import type { FileEntry } from '../../schemas/files.ts';
import { isObject, type Json, type JsonObject, withoutUndefined } from '../../schemas/json.ts';
import { isFolder, listNames } from '../../suite/layout.ts';
import { DATA_FILE } from '../../suite/parse.ts';
import { MAX_ROWS } from '../../suite/table.ts';
import { textFile } from '../../suite/write-files.ts';
import { maskCredentials } from '../../util/credentials.ts';
import { type AssertionContext, Checks } from './assertions.ts';
import { contentOf, isFileUrl, readData } from './files.ts';
import { GraderFiles } from './grader-files.ts';
import { conversationOf, notesOnVariables, readPrompts, renderPrompt, resolveVariables } from './prompts.ts';
import { convertProvider, providerIdOf } from './providers.ts';
import { check, configSchema, otherKeys, type Test, testOptionsSchema, testSchema } from './schemas.ts';
import { readTests, TOO_MANY_TASKS, variablesOf } from './tests.ts';

export interface PromptfooOptions {
  /** Imports a test without the assertions that cannot be carried over, where it would otherwise be refused. */
  partial?: boolean;
}

interface ConvertedTask {
  task_id: string;
  /** Absent where the test is refused. */
  task?: JsonObject;
  messages: string[];
}

/** The config that a path names or holds, if it is promptfoo's. */
export function findPromptfooConfig(path: string): string | undefined {
  if (!isFolder(path)) return DATA_FILE.test(path) || basename(path).startsWith('promptfoo') ? path : undefined;
  const name = listNames(path).find((each) => /^promptfooconfig\.\w+$/.test(each));
  return name && join(path, name);
}

/** Gives a suite's files. `notes` names what else in the config is not carried over. */
export function convertConfig(
  path: string,
  options: PromptfooOptions,
): { files: FileEntry[]; tasks: ConvertedTask[]; notes: string[] } {
  const folder = dirname(path);
  const config = check(configSchema, readData(path), path);
  const { repeat, ...evaluateOptions } = config.evaluateOptions ?? {};
  const ignored = [
    ...otherKeys(config, configSchema),
    ...config.prompts.flatMap((prompt, index) =>
      isObject(prompt) && prompt.label ? `The label of prompt ${index + 1}` : [],
    ),
    ...Object.keys(evaluateOptions).map((key) => `evaluateOptions.${key}`),
  ];
  const notes = ignored.map((key) => `${key} is not carried over.`);
  const attempt = <T>(what: string, work: () => T[]): T[] =>
    orElse(work, (reason) => {
      notes.push(`${maskCredentials(what)} is not carried over. ${reason}`);
      return [];
    });

  const prompts = config.prompts.flatMap((prompt, index) =>
    attempt(`Prompt ${index + 1}`, () => readPrompts(prompt, folder)),
  );
  if (prompts.length === 0) throw new UsageError([`${path} has no prompt that passk can read.`, ...notes].join('\n'));
  const convertProviders = (written: Json): ReturnType<typeof convertProvider>[] =>
    attempt(`The provider ${providerIdOf(written)}`, () =>
      [contentOf(folder, written)].flat().map((provider) => convertProvider(provider, folder)),
    );
  const providers = [...config.providers, ...config.targets].flatMap(convertProviders);
  const versions: JsonObject = {};
  for (const [index, { name, version, notes: own }] of providers.entries()) {
    versions[name in versions ? `${name}-${index + 1}` : name] = version;
    notes.push(...own);
  }

  const tests = readTests(config, folder);
  if (tests.length * prompts.length > MAX_ROWS) throw new UsageError(TOO_MANY_TASKS);
  const graders = new GraderFiles(folder);
  let total = 0;
  const tasks = tests.flatMap((test, index) => {
    const converted = convertTest(`test-${index + 1}`, test, prompts, { folder, graders, ...options });
    total += converted.length;
    if (total > MAX_ROWS) throw new UsageError(TOO_MANY_TASKS);
    return converted;
  });
  const written = tasks.map(({ task }) => task).filter((task) => task !== undefined);

  let judge: JsonObject | undefined;
  if (written.some(({ expect }) => (expect as JsonObject | undefined)?.rubrics)) {
    const named = new Map(tests.map(({ options }) => [JSON.stringify(options?.provider), options?.provider]));
    const judges = [...named.values()].flatMap((each) => (each ? convertProviders(each) : []));
    const model = (judges[0] ?? providers[0])?.version.model;
    for (const {
      version: { model: own, ...settings },
      notes: others,
    } of judges) {
      const lost = own === model ? Object.keys(settings).map((key) => `The judge's ${key}`) : [`The judge ${own}`];
      notes.push(...others, ...lost.map((what) => `${what} is not carried over.`));
    }
    judge = model ? { model } : undefined;
    notes.push(
      model
        ? `passk's judge decides every rubric, with the model ${model}. To change it, set judge in config.yaml.`
        : 'The rubrics need a judge. Add judge: { model: PROVIDER/MODEL } to config.yaml.',
    );
  }
  const suite = { description: config.description, trials: repeat, versions, judge, defaults: { tools_available: [] } };
  const files = [
    yamlFile('config.yaml', withoutUndefined(suite)),
    yamlFile('tasks/promptfoo.yaml', written),
    ...graders.entries(),
  ];
  return { files: written.length > 0 ? files : [], tasks, notes };
}

/** One task for each prompt and each combination of the test's variables. */
function convertTest(
  id: string,
  test: Test,
  prompts: string[],
  context: Omit<AssertionContext, 'vars'> & PromptfooOptions,
): ConvertedTask[] {
  const convertAll = (): ConvertedTask[] => {
    const { options = {} } = test;
    const others = [
      ...otherKeys(test, testSchema),
      ...otherKeys(options, testOptionsSchema).map((key) => `options.${key}`),
    ];
    if (isFileUrl(options.transform)) others.push('options.transform, as a file,');
    if (others.length > 0)
      throw new UsageError(`${others.join(' and ')} cannot be carried over. Remove it, and import again.`);
    const combinations = variablesOf(test, context.folder);
    if (combinations.length * prompts.length > MAX_ROWS) throw new UsageError(TOO_MANY_TASKS);
    return combinations.map(resolveVariables).flatMap((vars, combination) => {
      const checks = new Checks(test, { ...context, vars });
      const messages = [...checks.unsupported, ...checks.notes, ...notesOnVariables(vars)];
      return prompts.map((template, index) => {
        const tag = prompts.length > 1 ? `prompt-${index + 1}` : undefined;
        const task_id = [id, combinations.length > 1 && combination + 1, tag].filter(Boolean).join('-');
        // Without an assertion, the task would pass answers that promptfoo fails.
        if (checks.unsupported.length > 0 && !context.partial) {
          return { task_id, messages: [...messages, '--partial imports the test with its other assertions.'] };
        }
        const prompt = (options.prefix ?? '') + renderPrompt(template, vars) + (options.suffix ?? '');
        const labels = { task_id, description: test.description, tags: tag && [tag] };
        const task = {
          ...labels,
          ...conversationOf(prompt),
          ...checksOf(test, checks, { vars, prompt }, context.graders),
        };
        if (task.input.trim() === '') return { task_id, messages: ['Its prompt is empty. Check its vars.'] };
        if (task.expect ?? task.graders ?? task.constraints)
          return { task_id, task: withoutUndefined(task) as JsonObject, messages };
        return { task_id, messages: [...messages, 'It has nothing to check. Add an assertion.'] };
      });
    });
  };
  return orElse(convertAll, (reason) => [{ task_id: id, messages: [reason] }]);
}

function checksOf(
  test: Test,
  { answer, rubrics, constraints, javascript, python }: Checks,
  context: JsonObject,
  graderFiles: GraderFiles,
): Record<'expect' | 'constraints' | 'graders' | 'metadata', object | undefined> {
  const lists = { javascript: unlessEmpty(javascript), python: unlessEmpty(python) };
  const graders = (['javascript', 'python'] as const)
    .filter((name) => lists[name])
    .map((name) => graderFiles.use(name));
  const forGraders = { ...context, threshold: test.threshold, transform: test.options?.transform, ...lists };
  const metadata = {
    vars: context.vars,
    metadata: unlessEmpty(test.metadata ?? {}),
    ...(graders.length > 0 && forGraders),
  };
  return {
    expect: unlessEmpty(withoutUndefined({ answer: unlessEmpty(answer), rubrics: unlessEmpty(rubrics) })),
    constraints: unlessEmpty(constraints),
    graders: unlessEmpty(graders),
    metadata: { promptfoo: withoutUndefined(metadata) },
  };
}

function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

function orElse<T>(work: () => T, onRefusal: (reason: string) => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof UsageError) return onRefusal(messageOf(error));
    throw error;
  }
}

function yamlFile(path: string, value: unknown): FileEntry {
  return textFile(path, dump(JSON.parse(JSON.stringify(value)), { lineWidth: -1 }));
}
