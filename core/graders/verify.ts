import { FileRefused } from '../sandbox/types.ts';
import { AgentStop } from '../schemas/errors.ts';
import { runsCommand } from '../schemas/task.ts';
import type { VerifierOutput } from '../schemas/trace.ts';
import { type Submission, verifyCode } from './code/verify-code.ts';
import { verifyCommand } from './command/verify-command.ts';

/** Runs the task's verifier on what the agent left. Null where the task has none that runs in a sandbox. */
export async function verify(submission: Submission): Promise<VerifierOutput | null> {
  const { verification } = submission.task;
  try {
    if (runsCommand(verification)) return await verifyCommand(verification, submission);
    if (verification?.type === 'code') return await verifyCode(verification, submission);
    return null;
  } catch (error) {
    // Both come of what the agent left behind: code that exhausts memory, a full disk.
    if (!(error instanceof AgentStop || error instanceof FileRefused)) throw error;
    const evidence = `The verifier could not finish: ${error.message}`;
    return { passed: false, evidence, output: '', ...(verification?.type === 'tests' && { score: 0 }) };
  }
}
