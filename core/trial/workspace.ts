import { checkHiddenFilesFit, checkVerifierNeeds } from '../graders/verifier-needs.ts';
import { maskRestored, restoreCredentials } from '../local/credentials.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { AgentStop, Fault } from '../schemas/errors.ts';
import type { OpenBlob } from '../schemas/files.ts';
import { commandVerificationOf, runsCommand, type Task } from '../schemas/task.ts';
import { clip } from '../util/text.ts';

const SETUP_SECONDS = 600;

/** Gives a fresh sandbox the task's files, runs its `setup`, prepares for its verifier, and marks the workspace. */
export function prepareWorkspace(task: Task, sandbox: Sandbox, openBlob: OpenBlob): Promise<void> {
  return beforeAgent(async () => {
    if (task.files) await sandbox.putFolder('workspace', task.files, openBlob);
    if (task.sandbox.setup) await runSetup(task.sandbox.setup, sandbox);
    if (commandVerificationOf(task.verification)?.sandbox) return sandbox.markWorkspace();
    await checkVerifierNeeds(task, sandbox);
    await checkHiddenFilesFit(task, openBlob);
    const { verification } = task;
    await Promise.all([
      runsCommand(verification) && sandbox.protectTests(verification.command),
      sandbox.markWorkspace(),
    ]);
  });
}

async function runSetup(command: string, sandbox: Sandbox): Promise<void> {
  // The mark that follows the command then keeps the files that it wrote, as they are before the agent changes them.
  await sandbox.markWorkspace();
  const ran = await sandbox.exec({
    command: restoreCredentials(command),
    timeoutSeconds: SETUP_SECONDS,
    maxOutputBytes: 4_000,
  });
  const how = ran.timedOut ? `ran for over ${SETUP_SECONDS} s` : `exited with status ${ran.exitCode}`;
  const output = maskRestored(`${ran.stdout}${ran.stderr}`, [command]);
  if (ran.exitCode !== 0) throw unprepared(clip(`sandbox.setup ${how}\n${output}`.trim(), 2_000));
}

/** Nothing that goes wrong before the agent starts is its doing, even where the sandbox would say so. */
export async function beforeAgent<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof AgentStop ? unprepared(error.message) : error;
  }
}

export function unprepared(why: string): Fault {
  return new Fault(`The task could not be set up: ${why}`, { source: 'sandbox', remedy: 'give_up' });
}
