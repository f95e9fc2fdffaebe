import { withholdFromTask } from '../local/credentials.ts';
import { UsageError } from '../schemas/errors.ts';
import type { WrittenGrader } from '../schemas/graders.ts';
import { type JsonObject, withoutUndefined } from '../schemas/json.ts';
import type { Constraints, Task } from '../schemas/task.ts';
import { freezeAttachments, readHistory } from './conversation.ts';
import { type Document, type KeyPath, partOf } from './document.ts';
import { freezeGrader } from './freeze-graders.ts';
import { readSolution } from './plays.ts';
import type { WrittenTask } from './schemas.ts';
import { freezeServices } from './services.ts';
import type { SuiteFolder } from './suite-folder.ts';
import { freezeFixture, freezeRecording, readJsonSchema, rubricText } from './task-data.ts';

/** Turns the value of one key into its frozen form. Undefined where there is none, or it had a problem. */
type Freeze = <Written, Frozen>(
  written: Written | undefined,
  path: KeyPath,
  work: (written: Written) => Frozen | Promise<Frozen>,
) => Promise<Frozen | undefined>;

/** Puts each idea under one key, and the content of each file in the place of its path. */
export async function freezeTask(
  written: WrittenTask & Pick<Task, 'task_id'>,
  document: Document,
  folder: SuiteFolder,
): Promise<Task> {
  const freeze: Freeze = async (value, path, work) =>
    value === undefined ? undefined : folder.attempt(partOf(document, ...path), () => work(value));
  const { task: prompt, ...shared } = written;
  const { tools_available, time_limit_seconds, cost_limit_usd, ...metadata } = written.metadata ?? {};
  const { dockerfile, ...sandbox } = written.sandbox ?? {};

  const task: Task = withoutUndefined({
    ...shared,
    input: written.input ?? prompt ?? '',
    history: await freeze(written.history, ['history'], (history) => readHistory(folder, history)),
    attachments: await freeze(written.attachments, ['attachments'], (paths) => freezeAttachments(folder, paths)),
    tags: written.tags ?? [],
    files: await freeze(written.files, ['files'], (files) => folder.files(files)),
    fixtures: await freezeFixtures(written.fixtures ?? {}, folder, freeze),
    sandbox: withoutUndefined({
      ...sandbox,
      dockerfile: await freeze(dockerfile, ['sandbox', 'dockerfile'], (path) => folder.dockerfile(path)),
    }),
    services: await freezeServices(written.services ?? {}, document, folder),
    metadata,
    tools_available: written.tools_available ?? tools_available,
    expect: await freezeExpect(written.expect ?? {}, folder, freeze),
    verification: await freezeVerification(written.verification, folder, freeze),
    graders: await freezeGraders(written.graders ?? [], folder, freeze),
    constraints: withLimits(written.constraints ?? {}, time_limit_seconds, cost_limit_usd),
    approvals: written.approvals ?? 'grant',
    faults: written.faults ?? [],
    recording: await freeze(written.recording, ['recording'], (path) => freezeRecording(folder, path)),
    solution: written.solution == null ? undefined : readSolution(partOf(document, 'solution'), folder.problems),
  });
  return withholdFromTask(task);
}

async function freezeFixtures(written: JsonObject, folder: SuiteFolder, freeze: Freeze): Promise<Task['fixtures']> {
  const fixtures: Task['fixtures'] = {};
  for (const [name, value] of Object.entries(written)) {
    const blob = await freeze(value, ['fixtures', name], (fixture) => freezeFixture(folder, fixture));
    if (blob) fixtures[name] = blob;
  }
  return fixtures;
}

async function freezeGraders(written: WrittenGrader[], folder: SuiteFolder, freeze: Freeze): Promise<Task['graders']> {
  const graders = await Promise.all(
    written.map((grader, at) => freeze(grader, ['graders', at, 'use'], () => freezeGrader(folder, grader))),
  );
  return graders.length > 0 ? graders.filter((grader) => grader !== undefined) : undefined;
}

async function freezeExpect(
  { answer, answer_rubric, rubrics, ...rest }: NonNullable<WrittenTask['expect']>,
  folder: SuiteFolder,
  freeze: Freeze,
): Promise<Task['expect']> {
  const textOf = (rubric: string | undefined, ...path: string[]): Promise<string | undefined> =>
    freeze(rubric, ['expect', ...path], (written) => rubricText(folder, written));
  const texts = await Promise.all(
    Object.entries(rubrics ?? {}).map(async ([name, rubric]) => [name, await textOf(rubric, 'rubrics', name)]),
  );
  const { number, json } = answer ?? {};
  const { schema, matches } = typeof json === 'object' ? json : {};
  const frozenSchema = await freeze(schema, ['expect', 'answer', 'json', 'schema'], (written) =>
    readJsonSchema(folder, written),
  );
  return withoutUndefined({
    ...rest,
    answer:
      answer &&
      withoutUndefined({
        ...answer,
        number: typeof number === 'number' ? { value: number } : number,
        json: json && withoutUndefined({ schema: frozenSchema, matches }),
      }),
    answer_rubric: await textOf(answer_rubric, 'answer_rubric'),
    rubrics: rubrics && Object.fromEntries(texts),
  });
}

async function freezeVerification(
  written: WrittenTask['verification'],
  folder: SuiteFolder,
  freeze: Freeze,
): Promise<Task['verification']> {
  switch (written?.type) {
    case 'command':
    case 'tests': {
      await freeze(written.must_pass, ['verification', 'must_pass'], () => {
        if (written.type !== 'tests') throw new UsageError('must_pass is read from a JUnit report. Use type: tests.');
      });
      const files = await freeze(written.files, ['verification', 'files'], (hidden) =>
        folder.files(hidden, 'verifier'),
      );
      await freeze(written.artifacts, ['verification', 'artifacts'], () => {
        if (!written.sandbox)
          throw new UsageError("These are copied to the verifier's own sandbox. Set verification.sandbox.");
      });
      const sandbox = await freeze(
        written.sandbox,
        ['verification', 'sandbox'],
        async ({ dockerfile, ...settings }) => {
          if (written.keep_processes)
            throw new UsageError("No process of the agent's runs there. Remove keep_processes.");
          if (dockerfile && settings.image) throw new UsageError('Give either image or dockerfile.');
          return dockerfile ? { ...settings, dockerfile: await folder.dockerfile(dockerfile) } : settings;
        },
      );
      return withoutUndefined({ ...written, files, sandbox });
    }
    case 'code': {
      const cases = written.test_cases.map(({ input = null, args = [input], expected }) => ({ args, expected }));
      return { ...written, test_cases: cases };
    }
    case 'rubric':
      return freeze(written.rubric, ['verification', 'rubric'], (rubric) => ({
        ...written,
        rubric: rubricText(folder, rubric),
      }));
    default:
      return undefined;
  }
}

/** Where a limit is given both as a constraint and in `metadata`, the tighter one holds. */
function withLimits(constraints: Constraints, seconds: number | undefined, cost: number | undefined): Constraints {
  const tighter = (a?: number, b?: number): number | undefined => (a && b ? Math.min(a, b) : (a ?? b));
  return withoutUndefined({
    ...constraints,
    max_seconds: tighter(constraints.max_seconds, seconds),
    max_cost_usd: tighter(constraints.max_cost_usd, cost),
  });
}
