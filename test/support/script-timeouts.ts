import { Script } from 'node:vm';
import { vi } from 'vitest';

/** Cuts each script's time-out to a twentieth, which fake timers cannot do. A script with none still has none. */
export function shortenScriptTimeouts() {
  const { runInContext } = Script.prototype;
  return vi.spyOn(Script.prototype, 'runInContext').mockImplementation(function (context, options) {
    return runInContext.call(this, context, { ...options, timeout: options?.timeout && options.timeout / 20 });
  });
}
