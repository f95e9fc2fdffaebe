import { filesSentToAgent } from '../agents/own/presets.ts';
import type { LargeInput } from '../sandbox/types.ts';
import type { Files, OpenBlob } from '../schemas/files.ts';
import type { Version } from '../schemas/suite.ts';
import { runsCommand, type Task } from '../schemas/task.ts';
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
