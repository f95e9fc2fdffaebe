import { filesSentToAgent } from '../agents/own/presets.ts';
import type { LargeInput } from '../sandbox/types.ts';
import type { Files, OpenBlob } from '../schemas/files.ts';
import type { Version } from '../schemas/suite.ts';
import { runsCommand, type Task } from '../schemas/task.ts';
import { type Trace, toolCallsIn } from '../schemas/trace.ts';
import { isLarge } from '../util/blobs.ts';

/**
 * What is worth a layer of the trial's image. A layer is built again when one before it changes, so the largest and
 * most widely shared come first, and the agent's files, which are edited most, come last.
 */
export async function largeInputsOf(
  task: Task,
  version: Version | undefined,
  openBlob: OpenBlob,
): Promise<LargeInput[]> {
  const folder = (use: LargeInput['use'], files: Files | undefined): Omit<LargeInput, 'content'>[] =>
    files && 'archive' in files ? [{ use, blob: files.archive }] : [];
  const inputs = [
    ...folder('workspace', task.files),
    ...Object.values(task.fixtures).map((blob) => ({ use: 'fixture' as const, blob })),
    ...folder('hidden', runsCommand(task.verification) ? task.verification.files : undefined),
    ...folder('agent', version && filesSentToAgent(version)),
  ];
  const opened = await Promise.all(inputs.map(async (input) => ({ ...input, content: await openBlob(input.blob) })));
  return opened.flatMap(({ content, ...input }) => (isLarge(content) ? [{ ...input, content }] : []));
}

/** Whether a program met the one way in which a workspace that is a layer differs from a copy. */
export async function wasRenameRefused(
  task: Task,
  { events, verifier, stderr_base64 }: Pick<Trace, 'events' | 'verifier' | 'stderr_base64'>,
  openBlob: OpenBlob,
): Promise<boolean> {
  if (!task.files || !('archive' in task.files)) return false;
  const stderr = Buffer.from(stderr_base64 ?? '', 'base64').toString();
  const outputs = [...toolCallsIn(events).map(({ result }) => result), verifier?.output, stderr];
  const isShown = outputs.some((output) => /cross-device link/i.test(output ?? ''));
  return isShown && isLarge(await openBlob(task.files.archive));
}
