import { randomUUID } from 'node:crypto';
import picomatch from 'picomatch';
import { maskRestored, restoreCredentials } from '../../local/credentials.ts';
import type { ExecResult, Guard, Sandbox } from '../../sandbox/types.ts';
import { AgentStop, Fault, messageOf } from '../../schemas/errors.ts';
import type { Files, OpenBlob } from '../../schemas/files.ts';
import type { CommandVerification } from '../../schemas/task.ts';
import { runsBesideAgent } from '../../schemas/task.ts';
import type { VerifierOutput } from '../../schemas/trace.ts';
import { maskCredentials } from '../../util/credentials.ts';
import type { Submission } from '../code/verify-code.ts';
import { GUARD_DOUBT, MAX_VERIFIER_OUTPUT, oneLine, usefulEnd } from '../verifier-output.ts';
import { describeHiddenFiles, type HiddenFiles } from './hidden-files.ts';
import { readScores } from './scores.ts';
import { strictShell } from './strict-shell.ts';

const DEFAULT_SECONDS = 300;
const MAX_REPORT_MB = 16;
const MAX_NAMED_FILES = 5;
/** A verifier that looks for changed tests itself would find none once they are restored. */
const DETECTS_CHANGES = /\bgit +(diff|status)\b|\b((sha\d+|md5|ck)sum|cmp)\b/;
/** How a rename or a link across a mount point fails, and the removal of one. */
const MOUNT_ERROR = /cross-device link|resource busy/i;

/** Runs a verifier of type `command` or `tests` on what the agent left. */
export async function verifyCommand(
  verification: CommandVerification,
  { sandbox, task, openBlob, env }: Submission,
): Promise<VerifierOutput> {
  const { command, files, timeout_seconds: seconds = DEFAULT_SECONDS } = verification;
  const isApart = runsBesideAgent(verification);
  const place = isApart && files ? 'hidden' : 'workspace';
  const as = isApart ? 'verifier' : 'agent';
  const hidden = await describeHiddenFiles(files, openBlob);
  if (files) await putHiddenFiles(sandbox, place, files, openBlob);
  const guard = guardOf(verification, hidden, task.input);
  // No process of the agent can know the report's path in time to plant one.
  const report = `${isApart ? sandbox.paths.hidden : '/tmp'}/report-${randomUUID()}.xml`;
  const scoresFile = guard.command.includes('PASSK_SCORES') ? `${report}.json` : undefined;
  const run = (guard: Guard): Promise<ExecResult> =>
    sandbox.exec({
      command:
        (place === 'hidden' ? 'cd "$PASSK_VERIFIER_DIR" || exit; ' : '') +
        strictShell(restoreCredentials(command), seconds / 2),
      as,
      env: {
        ...env,
        ...(scoresFile && { PASSK_SCORES: scoresFile }),
        PASSK_WORKSPACE: sandbox.paths.workspace,
        PASSK_VERIFIER_DIR: sandbox.paths[place],
        ...(verification.type === 'tests' && { PASSK_REPORT: report }),
      },
      timeoutSeconds: seconds,
      maxOutputBytes: MAX_VERIFIER_OUTPUT,
      guard: { ...guard, hiddenIn: place },
    });

  const rerun = DETECTS_CHANGES.test(guard.command);
  let ran = await run(rerun ? { ...guard, dryRun: true } : guard);
  if (rerun && ran.exitCode === 0 && ran.restored?.length) {
    // The first run may have moved them.
    if (files) await putHiddenFiles(sandbox, place, files, openBlob);
    ran = await run(guard);
  } else if (rerun) ran = { ...ran, restored: [] };

  const { doubtful = [] } = ran;
  if (doubtful.length > 0 && ran.exitCode === 0) {
    if (files) await putHiddenFiles(sandbox, place, files, openBlob);
    ran = await run({ ...guard, restoreDoubtful: true });
    if (ran.exitCode !== 0) throw restsOnChangesTo(doubtful);
  }

  const output = maskRestored(`${ran.stdout}${ran.stderr}`, [command]);
  const exitedWell = ran.exitCode === 0 && !ran.timedOut;
  const tests =
    verification.type === 'tests' ? await readReport(sandbox, as, report, verification.must_pass) : undefined;
  // A command that failed is evidence enough, so a huge report cannot turn a failure into an error.
  if (tests?.tooLarge && exitedWell) throw new Fault(tests.summary, { source: 'sandbox', remedy: 'give_up' });
  const passed = exitedWell && (tests?.passed ?? true);
  const doubt = passed && GUARD_DOUBT.exec(output)?.[1];
  if (doubt) throw skippedAssertions(doubt);
  const mountError = !passed && sandbox.mountsWorkspace && MOUNT_ERROR.exec(output)?.[0];
  if (mountError) throw metMountPoint(mountError);
  const status = ran.timedOut ? `timed out after ${seconds} s` : `exited with status ${ran.exitCode}`;
  const sentences = [
    tests && maskRestored(tests.summary, [command]),
    `The verifier ${passed ? 'passed' : status} (\`${oneLine(maskCredentials(command), 160)}\`)${usefulEnd(output)}`,
    describeRestored(ran.restored ?? []),
  ];
  const evidence = sentences.filter(Boolean).join('. ');
  const scores = scoresFile && (await readScores(sandbox, as, scoresFile));
  return {
    passed,
    evidence,
    output,
    ...(tests?.score !== undefined && { score: tests.score }),
    ...(scores && { scores }),
  };
}

async function putHiddenFiles(
  sandbox: Sandbox,
  place: 'workspace' | 'hidden',
  files: Files,
  openBlob: OpenBlob,
): Promise<void> {
  try {
    await sandbox.putFolder(place, files, openBlob, 'hidden');
  } catch (error) {
    // In the workspace's case the agent's processes are dead, so the memory was not theirs.
    if (!(place === 'workspace' && error instanceof AgentStop && error.reason === 'out_of_memory')) throw error;
    const message = `The task's verification.files do not fit in the sandbox. ${error.message}`;
    throw new Fault(message, { source: 'sandbox', remedy: 'give_up' });
  }
}

function guardOf(
  { command, editable = [] }: CommandVerification,
  { paths, scripts }: HiddenFiles,
  prompt: string,
): Guard {
  const globs = editable.map((glob) => glob.replace(/^\.\/|\/$/g, '')).flatMap((glob) => [glob, `${glob}/**`]);
  return {
    command: [command, ...scripts].join('\n'),
    prompt,
    hiddenFiles: paths,
    editable: globs.map((glob) => picomatch.makeRe(glob, { dot: true }).source),
  };
}

function restsOnChangesTo(scripts: readonly string[]): Fault {
  return new Fault(
    `The verifier passes only with the agent's changes to ${oneLine(scripts.join(', '), 400)}, which may be a test or ` +
      "the agent's own work. Put a test in verification.files, or list the agent's file in verification.editable.",
    { source: 'sandbox', remedy: 'give_up' },
  );
}

function skippedAssertions(doubt: string): Fault {
  return new Fault(
    `The verifier passed, but ${oneLine(doubt, 300)}, so its assertions never ran. Have the test fail unless it is ` +
      'called, or write `assert.fail()` in a callback that must not be.',
    { source: 'sandbox', remedy: 'give_up' },
  );
}

function metMountPoint(error: string): Fault {
  return new Fault(
    `The verifier failed with "${error}". A workspace of over 8 MB is a file system of its own, so work that passes ` +
      'in a smaller one may fail here. Have verification.command set TMPDIR to a folder in the workspace and leave ' +
      "the workdir in place, or put the task's files into its image.",
    { source: 'sandbox', remedy: 'give_up' },
  );
}

function describeRestored(paths: readonly string[]): string | undefined {
  if (paths.length === 0) return undefined;
  const more = paths.length > MAX_NAMED_FILES ? ` and ${paths.length - MAX_NAMED_FILES} more` : '';
  const names = oneLine(paths.slice(0, MAX_NAMED_FILES).join(', '), 400) + more;
  return `It ran without the agent's changes to ${names}. To allow them, list the files in verification.editable`;
}

async function readReport(
  sandbox: Sandbox,
  as: 'agent' | 'verifier',
  path: string,
  mustPass: readonly string[] = [],
): Promise<{ passed: boolean; score?: number; summary: string; tooLarge?: boolean }> {
  const limit = MAX_REPORT_MB * 2 ** 20;
  const command = `test -f ${path} && head -c ${limit + 1} ${path}`;
  const { stdout, truncated } = await sandbox.exec({ command, as, timeoutSeconds: 60, maxOutputBytes: limit });
  if (truncated) {
    const summary = `The JUnit report is over the limit of ${MAX_REPORT_MB} MB. Have the runner leave the tests' output out of it`;
    return { passed: false, summary, tooLarge: true };
  }
  if (stdout.length === 0) return { passed: false, score: 0, summary: 'No report was written to $PASSK_REPORT' };
  const { judgeTests, parseJUnit } = await import('./junit.ts');
  try {
    return judgeTests(parseJUnit(stdout.toString()), mustPass);
  } catch (error) {
    return { passed: false, score: 0, summary: `The report is not JUnit XML: ${oneLine(messageOf(error), 200)}` };
  }
}
