import type { Engine, Sandbox } from '../sandbox/types.ts';
import { hidesFilesBesideAgent } from '../schemas/task.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { TrialContext } from './context.ts';
import { largeInputsOf } from './large-inputs.ts';
import { imageKey, imageSpecOf } from './needs.ts';
import { preparedServices } from './services.ts';
import { needImage, type Workshop } from './verification.ts';
import { beforeAgent, prepareWorkspace } from './workspace.ts';

/** A fresh sandbox as the agent finds it: with the task's files, its `setup` done and the suite's tools loaded. */
export async function openSandbox(
  context: Pick<TrialContext, 'task' | 'openBlob' | 'signal'> &
    Pick<Workshop, 'run'> & { planned: Pick<Workshop, 'version'> },
  engine: Pick<Engine, 'start'>,
  toolbox: Toolbox,
): Promise<Sandbox> {
  const { run, task, planned, signal } = context;
  const image = needImage(run, imageKey(imageSpecOf(task, planned.version)), task);
  const { run_id: runId, runtime } = run;
  const services = preparedServices(task, run.images);
  const hidesFromAgent = hidesFilesBesideAgent(task);
  const sandbox = await engine.start({
    runId,
    image,
    runtime,
    settings: task.sandbox,
    services,
    largeInputs: await largeInputsOf(task, planned.version, context.openBlob),
    hidesFromAgent,
    signal,
  });
  try {
    await prepareWorkspace(task, sandbox, context.openBlob);
    await beforeAgent(() => toolbox.start(sandbox));
    return sandbox;
  } catch (error) {
    await sandbox[Symbol.asyncDispose]();
    throw error;
  }
}
