import { UsageError } from '../../schemas/errors.ts';
import { isObject, type Json, type JsonObject } from '../../schemas/json.ts';
import { readText } from '../../suite/read-text.ts';
import { MAX_ROWS } from '../../suite/table.ts';
import { count } from '../../util/text.ts';
import { readCsvTests } from './csv-tests.ts';
import { contentOf, filesAt, isFileUrl, readData } from './files.ts';
import { type Config, check, scenarioSchema, type Test, testSchema } from './schemas.ts';

export const TOO_MANY_TASKS = `An import makes at most ${count(MAX_ROWS, 'task')}. Split the config.`;

/** Every test of the config and of its scenarios, with `defaultTest` applied. */
export function readTests(config: Config, folder: string): Test[] {
  const read = (written: Json[]): Test[] =>
    written
      .flatMap((item) => (typeof item === 'string' ? filesAt(folder, item).flatMap(readTestFile) : [item]))
      .map((item, index) => {
        const test = check(testSchema, item, `Test ${index + 1}`);
        const { vars = {} } = test;
        const values = typeof vars === 'string' ? filesAt(folder, vars).map(readData) : [vars];
        if (!values.every(isObject)) throw new UsageError(`The vars of test ${index + 1} must be a map, or its file.`);
        return { ...test, vars: Object.assign({}, ...values) };
      });
  let combined = 0;
  const inScenarios = config.scenarios
    .flatMap((written) => contentOf(folder, written))
    .map((written) => check(scenarioSchema, written, 'A scenario'))
    .flatMap(({ config: settings, tests }) => {
      const own = read(tests.length > 0 ? tests : [{}]);
      const shared = read(settings);
      combined += shared.length * own.length;
      if (combined > MAX_ROWS) throw new UsageError(TOO_MANY_TASKS);
      return shared.flatMap((setting) => own.map((test) => merge(setting, test)));
    });
  const tests = [...read(config.tests), ...inScenarios];
  const [defaults = { assert: [] }] = read([config.defaultTest ?? {}]);
  return tests.length > 0 ? tests.map((test) => merge(defaults, test)) : [defaults];
}

function readTestFile(path: string): Json[] {
  return /\.csv$/i.test(path) ? readCsvTests(path) : [readData(path)].flat();
}

function merge(defaults: Test, test: Test): Test {
  return {
    ...defaults,
    ...test,
    vars: { ...(defaults.vars as JsonObject), ...(test.vars as JsonObject) },
    assert: [...(test.options?.disableDefaultAsserts ? [] : defaults.assert), ...test.assert],
    options: { ...defaults.options, ...test.options },
    metadata: { ...defaults.metadata, ...test.metadata },
  };
}

/** promptfoo runs a test once for each combination of its variables that are lists of text or globs. */
export function variablesOf({ vars, options }: Test, folder: string): JsonObject[] {
  let combinations: JsonObject[] = [{}];
  for (const [name, written] of Object.entries(vars ?? {})) {
    const isChoice = Array.isArray(written) && typeof written[0] === 'string' && !options?.disableVarExpansion;
    const values = ((isChoice ? written : [written]) as Json[]).flatMap((value): Json[] =>
      isFileUrl(value) ? filesAt(folder, value).map(readVariable) : [value],
    );
    if (values.length * combinations.length > MAX_ROWS) throw new UsageError(TOO_MANY_TASKS);
    const trimmed = values.map((value) => (typeof value === 'string' ? value.replace(/\n$/, '') : value));
    combinations = combinations.flatMap((others) => trimmed.map((value) => ({ ...others, [name]: value })));
  }
  return combinations;
}

function readVariable(path: string): string {
  if (/\.(pdf|png|jpe?g|gif|webp)$/i.test(path)) {
    throw new UsageError(`A variable holds ${path}. Write this task by hand, with the file under attachments.`);
  }
  return /\.ya?ml$/i.test(path) ? JSON.stringify(readData(path)) : readText(path).trim();
}
