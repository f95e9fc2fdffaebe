import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import { environment } from '../core/util/context.ts';

let isInstalled = false;

/**
 * Makes Temporal's Runtime handle no signal, and log only to the first caller's `onError`. The SDK is bundled into
 * passk, so a program that calls the API keeps a Runtime of its own. This one ends with its last connection, and the
 * next connection starts it again with the same options.
 */
export function installRuntime(onError: (message: string) => void): void {
  if (isInstalled) return;
  isInstalled = true;
  Runtime.install({
    shutdownSignals: [],
    // Temporal's warnings are noise to a user: there is one for each fault that a retry fixes.
    logger: environment().PASSK_DEBUG
      ? new DefaultLogger('WARN')
      : new DefaultLogger('ERROR', ({ message }) => onError(message)),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
    },
  });
}
