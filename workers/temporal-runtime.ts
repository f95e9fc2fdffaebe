import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import { environment } from '../core/util/context.ts';

/** Calls `NativeConnection.connect` or `Worker.create` so that it uses one particular Runtime. */
export type InRuntime = <Value>(create: () => Value) => Value;

/**
 * Makes a Temporal Runtime that handles no signal and logs only to `onError`, and which ends with its last connection.
 *
 * The SDK keeps one Runtime for a process, and in a program that calls the API that one is the caller's. It has no
 * option for another, but its constructors read the static fields below before their first await. So passk's own are
 * put in place for just that long. test/fleet/api.test.ts fails if a release of the SDK changes this.
 */
export function createRuntime(onError: (message: string) => void): InRuntime {
  const statics = Runtime as unknown as Record<'_instance' | 'instantiator' | 'defaultOptions', unknown>;
  let own: Runtime | undefined;
  const inRuntime: InRuntime = (create) => {
    const { _instance, instantiator, defaultOptions } = statics;
    statics._instance = own;
    try {
      return create();
    } finally {
      Object.assign(statics, { _instance, instantiator, defaultOptions });
    }
  };
  own = inRuntime(() =>
    Runtime.install({
      shutdownSignals: [],
      // Temporal's warnings are noise to a user: there is one for each fault that a retry fixes.
      logger: environment().PASSK_DEBUG
        ? new DefaultLogger('WARN')
        : new DefaultLogger('ERROR', ({ message }) => onError(message)),
      telemetryOptions: {
        logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
      },
    }),
  );
  return inRuntime;
}
