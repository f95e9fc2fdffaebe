import { FileRefused } from '../sandbox/types.ts';
import { AgentStop } from '../schemas/errors.ts';
import { runsCommand, type Task } from '../schemas/task.ts';
import type { VerifierOutput } from '../schemas/trace.ts';
import { type Submission, verifyCode } from './code/verify-code.ts';
import { verifyCommand } from './command/verify-command.ts';

/** Runs the task's verifier on what the agent left. Null where the task has none that runs in a sandbox. */
export function verify(submission: Submission): Promise<VerifierOutput | null> {
  const { verification } = submission.task;
  return failingOnDamage(submission.task, async () => {
    if (runsCommand(verification)) return verifyCommand(verification, submission);
    return verification?.type === 'code' ? verifyCode(verification, submission) : null;
  });
}

/** Fails the trial where what the agent left stops the work: code that exhausts memory, or a full disk. */
export async function failingOnDamage(
  { verification }: Task,
  work: () => Promise<VerifierOutput | null>,
): Promise<VerifierOutput | null> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof AgentStop || error instanceof FileRefused)) throw error;
    const evidence = `The verifier could not finish: ${error.message}`;
    return { passed: false, evidence, output: '', ...(verification?.type === 'tests' && { score: 0 }) };
  }
}
