import type { Submission } from '../graders/code/verify-code.ts';
import { checkVerifierNeeds } from '../graders/verifier-needs.ts';
import { failingOnDamage, verify } from '../graders/verify.ts';
import type { Answer } from '../sandbox/downloads/recording.ts';
import type { Engine, ImageSpec, Sandbox } from '../sandbox/types.ts';
import { Fault } from '../schemas/errors.ts';
import type { Run } from '../schemas/run.ts';
import type { Version } from '../schemas/suite.ts';
import { commandVerificationOf, runsBesideAgent, type Task } from '../schemas/task.ts';
import type { VerifierOutput } from '../schemas/trace.ts';
import { hashJson } from '../util/hash.ts';
import { copyArtifacts } from './artifacts.ts';
import { imageKey, imageSpecOf } from './needs.ts';
import { beforeAgent } from './workspace.ts';

/** What it takes to start a task's sandboxes. */
export interface Workshop {
  engine: Pick<Engine, 'start' | 'openFolder'>;
  run: Pick<Run, 'run_id' | 'runtime' | 'images'>;
  version: Version;
  signal: AbortSignal;
}

/** The image of a verifier that has a sandbox of its own. */
export function imageSpecOfVerifier({ verification }: Task): ImageSpec | undefined {
  const own = commandVerificationOf(verification)?.sandbox;
  return own && { image: own.image, dockerfile: own.dockerfile, platform: own.platform };
}

/** Where a run's `images` has the recording. What a verifier must fetch depends on what the version has installed. */
export function downloadsKeyOf(task: Task, version: Version): string | undefined {
  if (!commandVerificationOf(task.verification)?.downloads) return undefined;
  return `downloads-${hashJson([task.task_id, imageSpecOf(task, version)]).slice(0, 16)}`;
}

export function needImage({ run_id, images }: Workshop['run'], key: string, { task_id }: Task): string {
  const image = images[key];
  if (image) return image;
  throw new Fault(`Run ${run_id} has no image for ${task_id}`, { source: 'sandbox', remedy: 'give_up' });
}

/** Runs a trial's verifier. One that downloads is answered from its recording. */
export async function verifyTrial(submission: Submission, workshop: Workshop): Promise<VerifierOutput | null> {
  const { task } = submission;
  const key = downloadsKeyOf(task, workshop.version);
  if (!key) return runVerifier(submission, workshop);
  const { openReplay } = await import('../sandbox/downloads/recording.ts');
  using folder = await workshop.engine.openFolder(needImage(workshop.run, key, task));
  const { answer, missed, passed } = await openReplay(folder.path);
  const output = await runVerifier(submission, workshop, answer);
  if (missed.length > 0) {
    const others = missed.length > 1 ? ` and ${missed.length - 1} more` : '';
    throw new Fault(
      `The verifier asked for ${missed[0]}${others}, which it did not when it was recorded on the task's solution. ` +
        'Have it download the same whatever the agent did, or put this into the image.',
      { source: 'sandbox', remedy: 'give_up' },
    );
  }
  if (!output || output.passed || passed || task.solution === undefined) return output;
  throw new Fault(
    "The task's own solution failed the verifier while its downloads were recorded, so this failure may not be the " +
      `agent's. Fix the solution or the verifier; a solution has no network. ${output.evidence}`,
    { source: 'setup', remedy: 'give_up' },
  );
}

/** Runs the verifier in its own sandbox if it has one. `answer` gets its HTTP requests. */
export function runVerifier(
  submission: Submission,
  workshop: Workshop,
  answer?: Answer,
): Promise<VerifierOutput | null> {
  const { task } = submission;
  return failingOnDamage(task, async () => {
    await using own = await openOwnSandbox(task, workshop);
    if (own) await copyArtifacts(commandVerificationOf(task.verification)?.artifacts ?? [], submission.sandbox, own);
    const sandbox = own ?? submission.sandbox;
    if (!answer) return await verify({ ...submission, sandbox });
    const { withProxy } = await import('../sandbox/downloads/proxy.ts');
    const role = runsBesideAgent(task.verification) ? 'verifier' : 'agent';
    return await withProxy(sandbox, role, answer, (env) => verify({ ...submission, sandbox, env }));
  });
}

async function openOwnSandbox(task: Task, { engine, run, signal }: Workshop): Promise<Sandbox | undefined> {
  const [spec, settings] = [imageSpecOfVerifier(task), commandVerificationOf(task.verification)?.sandbox];
  if (!spec || !settings) return undefined;
  const image = needImage(run, imageKey(spec), task);
  const sandbox = await engine.start({ runId: run.run_id, runtime: run.runtime, image, settings, signal });
  try {
    await beforeAgent(() =>
      Promise.all([
        checkVerifierNeeds(task, sandbox),
        sandbox.protectTests(commandVerificationOf(task.verification)?.command),
      ]),
    );
    return sandbox;
  } catch (error) {
    await sandbox[Symbol.asyncDispose]();
    throw error;
  }
}
