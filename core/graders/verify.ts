import { FileRefused } from '../sandbox/types.ts';
import { AgentStop } from '../schemas/errors.ts';
import type { CommandVerification } from '../schemas/task.ts';
import type { VerifierOutput } from '../schemas/trace.ts';
import { unpackFiles } from '../util/archive.ts';
import { type Submission, verifyCode } from './code/verify-code.ts';
import { lastLine, MAX_VERIFIER_OUTPUT } from './verifier-output.ts';

const DEFAULT_COMMAND_SECONDS = 300;

/** Runs the task's verifier on what the agent left. Null where the task has none that runs in a sandbox. */
export async function verify(submission: Submission): Promise<VerifierOutput | null> {
  const { verification } = submission.task;
  try {
    if (verification?.type === 'command') return await verifyCommand(verification, submission);
    if (verification?.type === 'code') return await verifyCode(verification, submission);
    return null;
  } catch (error) {
    // Both come of what the agent left behind: code that exhausts memory, a full disk.
    if (!(error instanceof AgentStop || error instanceof FileRefused)) throw error;
    return { passed: false, evidence: `The verifier could not finish: ${error.message}`, output: '' };
  }
}

async function verifyCommand(
  { command, files, keep_processes: agentLives, timeout_seconds = DEFAULT_COMMAND_SECONDS }: CommandVerification,
  { sandbox, readBlob }: Submission,
): Promise<VerifierOutput> {
  const place = agentLives && files ? 'hidden' : 'workspace';
  if (files) await sandbox.putFiles(place, await unpackFiles(files, readBlob));
  const { exitCode, timedOut, stdout, stderr } = await sandbox.exec({
    command: place === 'hidden' ? `cd "$PASSK_VERIFIER_DIR" || exit\n${command}` : command,
    as: agentLives ? 'verifier' : 'agent',
    env: { PASSK_WORKSPACE: sandbox.paths.workspace, PASSK_VERIFIER_DIR: sandbox.paths[place] },
    timeoutSeconds: timeout_seconds,
    maxOutputBytes: MAX_VERIFIER_OUTPUT,
  });
  const output = `${stdout}${stderr}`;
  if (timedOut) return { passed: false, evidence: `The verifier timed out after ${timeout_seconds} s`, output };
  if (exitCode === 0) return { passed: true, evidence: 'The verifier passed', output };
  return { passed: false, evidence: `The verifier exited with status ${exitCode}${lastLine(output)}`, output };
}
