import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import type { ExecResult, Sandbox } from '../../sandbox/types.ts';
import { parseWithNumbers, readNumber } from '../../schemas/exact-number.ts';
import type { OpenBlob } from '../../schemas/files.ts';
import { isObject, type Json, tryParseShallowJson } from '../../schemas/json.ts';
import type { CodeVerification, Task } from '../../schemas/task.ts';
import type { ChangedFile, VerifierOutput } from '../../schemas/trace.ts';
import { unpackFiles } from '../../util/archive.ts';
import { clip, count } from '../../util/text.ts';
import { functionNamedIn } from '../checks/function-name.ts';
import { sameValue } from '../checks/match.ts';
import { show } from '../checks/verdict.ts';
import { MAX_VERIFIER_OUTPUT, usefulEnd } from '../verifier-output.ts';
import { bundle } from './bundle.ts';
import { definesFunction, findInAnswer, findInFiles, readSource, type Source } from './find-source.ts';
import { NODE_HARNESS, PYTHON_HARNESS } from './harnesses.ts';
import { withMethodAsFunction } from './methods.ts';

const DEFAULT_CODE_SECONDS = 30;
const SPARE_OUTPUT_BYTES = 1024 * 1024;
const UNDEFINED_NAME = /(?:NameError: name '|ReferenceError: )([^\s']+)'? is not defined/;

/** What the agent left. */
export interface Submission {
  sandbox: Sandbox;
  task: Task;
  answer: string | null;
  changedFiles: readonly ChangedFile[] | null;
  openBlob: OpenBlob;
  /** Further variables for a verifier's command. */
  env?: Record<string, string>;
}

export async function verifyCode(verification: CodeVerification, submission: Submission): Promise<VerifierOutput> {
  const { sandbox, task } = submission;
  const { file } = verification;
  const name = verification.function ?? functionNamedIn(task.input);
  if (name === undefined) throw new Error(`Task ${task.task_id} names no function: set verification.function`);

  let source = file === undefined ? await findSource(name, submission) : await readSource(sandbox, file);
  let verdict = failed(
    file ? `${file} does not exist` : `No file that the agent wrote defines ${name}, nor does its answer`,
  );
  // An answer's other blocks may be examples or mistakes, so each joins only once the code has asked for it.
  while (source) {
    verdict = await runCases(source, name, verification, sandbox);
    const missing = verdict.passed ? undefined : UNDEFINED_NAME.exec(verdict.output)?.[1];
    source = missing === undefined ? undefined : source.withDefinitionOf?.(missing);
  }
  return verdict;
}

async function runCases(
  found: Source,
  shownName: string,
  { test_cases: cases, timeout_seconds: timeoutSeconds = DEFAULT_CODE_SECONDS }: CodeVerification,
  sandbox: Sandbox,
): Promise<VerifierOutput> {
  const isPython = found.path.endsWith('.py');
  const asMethod = definesFunction(found.text, shownName, isPython)
    ? undefined
    : withMethodAsFunction(found, shownName);
  if (!asMethod && shownName.includes('.')) return failed(`The code in ${found.origin} has no method ${shownName}`);
  const { source, name } = asMethod ?? { source: found, name: shownName };
  const program = isPython ? { code: source.text } : await bundle(source, name, sandbox);
  if ('error' in program) return failed(`The code in ${source.origin} does not compile: ${program.error}`);

  const marker = randomUUID();
  const path = posix.resolve(sandbox.paths.workspace, source.path);
  const run = await sandbox.exec({
    command: isPython ? 'exec python3 -B -c "$PASSK_HARNESS"' : { node: NODE_HARNESS },
    env: isPython ? { PASSK_HARNESS: PYTHON_HARNESS } : {},
    stdin: JSON.stringify({ ...program, path, name, marker, cases: JSON.stringify(cases.map(({ args }) => args)) }),
    timeoutSeconds,
    // Python spells a character in up to 12 bytes.
    maxOutputBytes: SPARE_OUTPUT_BYTES + cases.length * 64 + 6 * JSON.stringify(cases).length,
  });
  const lines = run.stdout
    .toString()
    .split('\n')
    .filter((line) => line.startsWith(marker));
  const returned = lines.map((line) => parseReturned(line.slice(marker.length)));
  const problems = cases.flatMap(({ args, expected }, index) => {
    const problem = index < returned.length ? mismatch(expected, returned[index]) : whyUnfinished(run, timeoutSeconds);
    return problem ? [`${shownName}(${show(args).replace(/^\[|\]$/g, '')}) ${problem}`] : [];
  });

  const output = clip([...problems, run.stderr.toString()].join('\n').trim(), MAX_VERIFIER_OUTPUT);
  if (problems.length === 0)
    return { passed: true, evidence: `All ${count(cases.length, 'test case')} passed`, output };
  return failed(
    `${problems.length} of ${count(cases.length, 'test case')} failed in ${source.origin}: ${problems[0]}`,
    output,
  );
}

async function findSource(name: string, submission: Submission): Promise<Source | undefined> {
  const { sandbox, task, answer, changedFiles, openBlob } = submission;
  const conversation = `${task.input}\n${answer ?? ''}`;
  const written = (changedFiles ?? []).filter(({ change }) => change !== 'deleted');
  const own =
    (await findInFiles(name, { sandbox, files: written, conversation })) ??
    (await findInAnswer(name, answer ?? '', task.input));
  if (own || written.length === 0 || !task.files) return own;
  // The agent may have fixed only what the function calls.
  const given = (await unpackFiles(task.files, openBlob, () => false)).map(({ path }) => ({ path, base64: null }));
  return findInFiles(name, { sandbox, files: given, conversation });
}

/** Python prints a large float with too few digits to tell which integer it equals, so this restores them. */
function parseReturned(json: string): Json | undefined {
  const value = tryParseShallowJson(json);
  if (value === undefined || !/\de\+\d/.test(json)) return value;
  const inFull = (text: string): string => (text.includes('e+') && Number.isInteger(+text) ? `${BigInt(+text)}` : text);
  return parseWithNumbers(json, (text) => readNumber(inFull(text))) as Json;
}

function mismatch(expected: Json, returned: Json | undefined): string | undefined {
  if (!isObject(returned)) return `returned too much to read, expected ${show(expected)}`;
  if ('error' in returned) return `threw ${show(returned.error)}`;
  return sameValue(expected, returned.value)
    ? undefined
    : `returned ${show(returned.value)}, expected ${show(expected)}`;
}

function whyUnfinished({ timedOut, exitCode, stderr }: ExecResult, timeoutSeconds: number): string {
  if (timedOut) return `did not return within ${timeoutSeconds} s`;
  return `never returned: the code exited with status ${exitCode}${usefulEnd(stderr.subarray(-2000).toString())}`;
}

function failed(evidence: string, output = ''): VerifierOutput {
  return { passed: false, evidence, output };
}
