import { addAbortListener } from 'node:events';
import type { LimitFunction } from 'p-limit';
import type { ContainerSpec, SandboxBackend } from '../backend.ts';
import type { Images } from '../images.ts';
import type { SupervisedSandbox } from '../sandbox.ts';
import { planService } from './plan.ts';
import { SupervisedService } from './service.ts';
import type { PreparedService } from './types.ts';

interface Workshop extends Pick<ContainerSpec, 'runId' | 'runtimeVolume'> {
  backend: SandboxBackend;
  images: Images;
  limitStarts: LimitFunction;
}

/**
 * Starts services beside a sandbox, and ties their lives to its life. The containers start together. Each command
 * starts once the service before it is ready, so a backend finds the database that is listed above it.
 */
export async function startServices(
  sandbox: SupervisedSandbox,
  prepared: readonly PreparedService[],
  { backend, images, limitStarts, ...placement }: Workshop,
): Promise<void> {
  const names = prepared.map(({ service }) => service.name);
  const open = async (each: PreparedService): Promise<SupervisedService> => {
    const { service, restored, image } = each;
    const plan = planService(restored, (await images.inspect(image)).Config, names);
    sandbox.closed.throwIfAborted();
    const beside = { container: sandbox.container.id, service: service.name };
    const container = await backend.start({ ...placement, image, plan: plan.container, beside });
    const running = new SupervisedService(each, plan, container);
    addAbortListener(running.closed, () => sandbox.fail(running.closed.reason));
    addAbortListener(sandbox.closed, () => {
      const close = (): void => running.close(sandbox.closed.reason);
      // The trace of a broken sandbox still gets the logs.
      if (sandbox.broken.aborted) void running.log().then(close);
      else close();
    });
    await running.open();
    return running;
  };
  const opening = prepared.map((each) => limitStarts(open, each));
  await Promise.allSettled(opening);
  const services = await Promise.all(opening);
  for (const service of services) await service.start();
  sandbox.services = services;
}
