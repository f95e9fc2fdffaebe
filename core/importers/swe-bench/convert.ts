import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { packagePath } from '../../package-path.ts';
import { UsageError } from '../../schemas/errors.ts';
import { tryParseJson } from '../../schemas/json.ts';
import { BUILT_IN_TOOL_NAMES } from '../../schemas/tools.ts';
import { type Document, itemsOf, keyName } from '../../suite/document.ts';
import { parseFile } from '../../suite/parse.ts';
import { Problems } from '../../suite/problems.ts';
import { textFile } from '../../suite/write-files.ts';
import { shellWord } from '../../util/shell.ts';
import { type ConvertedTask, under } from '../converted-task.ts';
import { runnerOf } from './runners.ts';

const WORKDIR = '/testbed';
const HIDDEN = '.swe-bench';
const GOLD_PATCH = '/tmp/gold.patch';
const MEMORY_MB = 4096;
const TEST_SECONDS = 1800;
/** SWE-bench hands its runner every file of the test patch but these. */
const DATA_FILE = /(\.(json|png|txt|md|jpe?g|pkl|ya?ml|toml)|csv)$/;

const text = z.string().regex(/\S/, 'It is empty');
/** The published data sets hold each list as JSON text. */
const testNames = z.preprocess(
  (value) => (typeof value === 'string' ? tryParseJson(value) : value),
  z.array(z.string().min(1), 'Give a list of test names'),
);

const instanceSchema = z.object({
  instance_id: text,
  repo: text,
  version: z.coerce.string().optional(),
  base_commit: z.string().regex(/^[0-9a-f]{7,64}$/, "Give a commit's hash"),
  problem_statement: text,
  patch: z.string().nullish(),
  test_patch: z.string().regex(/^diff --git /m, 'Give a patch as `git diff` prints it'),
  FAIL_TO_PASS: testNames.refine((names) => names.length > 0, 'It is empty, so doing nothing would pass'),
  PASS_TO_PASS: testNames,
  image: z.string().nullish(),
  image_name: z.string().nullish(),
  docker_image: z.string().nullish(),
});

/** The rows of a JSONL or JSON file, each with its `instance_id`. */
export function readInstances(file: string): [id: string, row: Document][] {
  const { documents, problems: unread } = parseFile(file);
  const problems = new Problems();
  for (const { message, ...place } of unread) problems.add(place, message);
  const rows = documents.flatMap(itemsOf).map((row): [string, Document] => {
    const id = instanceSchema.pick({ instance_id: true }).safeParse(row.value).data?.instance_id;
    if (id === undefined) problems.add(row.locate(), 'This is no SWE-bench instance: it has no instance_id.');
    return [id ?? '', row];
  });
  problems.throwIfAny();
  if (rows.length === 0) throw new UsageError(`${file} holds no SWE-bench instance.`);
  return rows;
}

/** The task, or every reason why the instance cannot become one. */
export function convertInstance(taskId: string, row: Document): ConvertedTask | string[] {
  const { data: instance, error } = instanceSchema.safeParse(row.value);
  const named = instanceSchema.pick({ repo: true, version: true }).safeParse(row.value).data;
  const runner = named && runnerOf(named.repo, named.version);
  if (!instance || typeof runner !== 'object') {
    const { file, line } = row.locate();
    const invalid = (error?.issues ?? []).map(({ path, message }) => `${file}:${line}: ${keyName(path)}: ${message}.`);
    return typeof runner === 'string' ? [runner, ...invalid] : invalid;
  }

  const { instance_id, repo, version, base_commit, patch, test_patch } = instance;
  const home = `swe-bench/${taskId}`;
  const tests = [...new Set([...instance.FAIL_TO_PASS, ...instance.PASS_TO_PASS])];
  const paths = pathsIn(test_patch);
  const targets = paths
    .filter((path) => !DATA_FILE.test(path))
    .map((path) => (runner.output === 'django' ? moduleOf(path) : path));
  const command = [runner.command, ...targets.map(shellWord)].join(' ');
  const image = instance.image || instance.image_name || instance.docker_image;
  const published = `swebench/sweb.eval.x86_64.${instance_id.toLowerCase().replaceAll('__', '_1776_')}:latest`;
  return {
    task: {
      task_id: taskId,
      category: repo,
      metadata: { swe_bench: { repo, base_commit, ...(version && { version }) } },
      input: `Resolve this issue in the repository at ${WORKDIR}.\n\n${instance.problem_statement}`,
      tools_available: [...BUILT_IN_TOOL_NAMES],
      sandbox: {
        ...(image ? { image } : { image: published, platform: 'linux/amd64' }),
        workdir: WORKDIR,
        user: 'root',
        memory_mb: MEMORY_MB,
        setup: `git cat-file -e ${base_commit} || { echo 'The image lacks the base commit in ${WORKDIR}.'; exit 1; }`,
      },
      verification: {
        type: 'tests',
        command: `python3 -I ${HIDDEN}/run_tests.py`,
        files: `${home}/hidden`,
        timeout_seconds: TEST_SECONDS,
        editable: [...new Set([...(runner.editable ?? []), ...pathsIn(patch ?? '')])],
        must_pass: tests,
      },
      solution: patch
        ? [
            { tool: 'Write', arguments: { path: GOLD_PATCH, content: withLastNewline(patch) } },
            {
              tool: 'Bash',
              arguments: { command: `git apply ${GOLD_PATCH} || patch --batch --fuzz=5 -p1 -i ${GOLD_PATCH}` },
            },
            { answer: 'Done.' },
          ]
        : undefined,
    },
    files: under(`${home}/hidden/${HIDDEN}`, [
      textFile('test.patch', withLastNewline(test_patch)),
      textFile(
        'instance.json',
        JSON.stringify(
          { base_commit, paths: pathsIn(test_patch, true), command, output: runner.output, tests },
          null,
          2,
        ),
      ),
      textFile('run_tests.py', readFileSync(packagePath('core/importers/swe-bench/templates/run_tests.py'), 'utf8')),
    ]),
  };
}

/** The files that a patch leaves, and with `withRemoved` also those that it deletes or renames. */
function pathsIn(patch: string, withRemoved = false): string[] {
  const headers = [...patch.matchAll(/^diff --git a\/(.*) b\/(.*?)\r?\n(deleted file)?/gm)];
  const paths = headers.flatMap(([, before = '', after = '', deleted]) => {
    if (withRemoved) return [before, after];
    return deleted ? [] : [after];
  });
  return [...new Set(paths)];
}

function moduleOf(path: string): string {
  return path.replace(/^tests\/|\.py$/g, '').replaceAll('/', '.');
}

function withLastNewline(patch: string): string {
  return patch.endsWith('\n') ? patch : `${patch}\n`;
}
