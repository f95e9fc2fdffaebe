import { verify } from '../../core/graders/verify.ts';
import type { Engine, Sandbox } from '../../core/sandbox/types.ts';
import type { FileEntry, OpenBlob } from '../../core/schemas/files.ts';
import type { Task } from '../../core/schemas/task.ts';
import type { ChangedFile, Trace, VerifierOutput } from '../../core/schemas/trace.ts';
import { largeInputsOf } from '../../core/trial/large-inputs.ts';
import { prepareWorkspace } from '../../core/trial/workspace.ts';
import { MAX_CHANGES } from '../../sandbox-images/supervisor/changes.ts';

interface Workshop {
  engine: Engine;
  image: string;
  runId: string;
  openBlob: OpenBlob;
}

type Reverified = { verifier: VerifierOutput | null } | { obstacle: string };

/** Runs today's verifier on a workspace rebuilt from the task's files and the trial's stored changes. */
export async function reverify(
  { trace, before, today }: { trace: Trace; before: Task; today: Task },
  workshop: Workshop,
): Promise<Reverified> {
  // The sandbox did not outlive a trial that has failed in any case.
  if (trace.changed_files === null && trace.stop_reason !== 'finished' && trace.stop_reason !== 'refused')
    return { verifier: null };
  const files = trace.changed_files;
  if (files === null) return { obstacle: 'the files that the agent changed were not stored' };
  if (files.length >= MAX_CHANGES) return { obstacle: 'the agent changed too many files to store' };
  const lost = files.find((file) => file.change !== 'deleted' && file.base64 === null && file.link === undefined);
  if (lost) return { obstacle: `${lost.path} was too large to store` };

  const verifier = await verifyRebuilt(today, trace, workshop);
  if (!trace.verifier || trace.verifier.passed === verifier?.passed) return { verifier };
  // What the agent did outside its workspace is not stored. If that turned the verdict, the old verifier's turns too.
  const again = await verifyRebuilt(before, trace, workshop);
  if (again?.passed === trace.verifier.passed) return { verifier };
  return { obstacle: 'the stored files lack something that the agent did, such as a change outside its workspace' };
}

async function verifyRebuilt(task: Task, trace: Trace, workshop: Workshop): Promise<VerifierOutput | null> {
  const { engine, image, runId, openBlob } = workshop;
  await using sandbox = await engine.start({
    runId,
    image,
    settings: task.sandbox,
    largeInputs: await largeInputsOf(task, undefined, openBlob),
    signal: new AbortController().signal,
  });
  await prepareWorkspace(task, sandbox, openBlob);
  await sandbox.killAgent();
  await applyChanges(sandbox, trace.changed_files ?? []);
  return await verify({ sandbox, task, answer: trace.answer, changedFiles: trace.changed_files, openBlob });
}

const DELETE_PATHS = `const fs = require('node:fs');
for (const path of JSON.parse(fs.readFileSync(0, 'utf8'))) fs.rmSync(path, { recursive: true, force: true });`;

async function applyChanges(sandbox: Sandbox, files: readonly ChangedFile[]): Promise<void> {
  const deleted = files.filter(({ change }) => change === 'deleted').map(({ path }) => path);
  if (deleted.length > 0) {
    await sandbox.exec({ command: { node: DELETE_PATHS }, stdin: JSON.stringify(deleted), maxOutputBytes: 1_000 });
  }
  const entryOf = ({ path, link, base64, executable = false }: ChangedFile): FileEntry =>
    link === undefined
      ? { type: 'file', path, executable, data: Buffer.from(base64 ?? '', 'base64') }
      : { type: 'link', path, target: link };
  await sandbox.putFiles('workspace', files.filter(({ change }) => change !== 'deleted').map(entryOf));
}
