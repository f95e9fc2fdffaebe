import type { Engine, Sandbox } from '../sandbox/types.ts';
import { Fault } from '../schemas/errors.ts';
import { hidesFilesBesideAgent } from '../schemas/task.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { TrialContext } from './context.ts';
import { imageKey, imageSpecOf } from './needs.ts';
import { preparedServices } from './services.ts';
import { beforeAgent, prepareWorkspace } from './workspace.ts';

/** A fresh sandbox as the agent finds it: with the task's files, its `setup` done and the suite's tools loaded. */
export async function openSandbox(
  context: TrialContext,
  engine: Pick<Engine, 'start'>,
  toolbox: Toolbox,
): Promise<Sandbox> {
  const { run, task, planned, signal } = context;
  const image = run.images[imageKey(imageSpecOf(task, planned.version))];
  if (!image) {
    throw new Fault(`Run ${run.run_id} has no image for ${task.task_id}`, { source: 'sandbox', remedy: 'give_up' });
  }
  const { run_id: runId, runtime } = run;
  const services = preparedServices(task, run.images);
  const hidesFromAgent = hidesFilesBesideAgent(task);
  const sandbox = await engine.start({
    runId,
    image,
    runtime,
    settings: task.sandbox,
    services,
    hidesFromAgent,
    signal,
  });
  try {
    await prepareWorkspace(task, sandbox, context.readBlob);
    await beforeAgent(() => Promise.all([toolbox.start(sandbox), sandbox.markWorkspace()]));
    return sandbox;
  } catch (error) {
    await sandbox[Symbol.asyncDispose]();
    throw error;
  }
}
