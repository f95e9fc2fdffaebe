import { createContext, runInContext } from 'node:vm';

export const TOOL_CALL_SECONDS = 30;

/** Made at the first call, since every supervisor loads this file and a context is slow to make. */
let context: object | undefined;

/** Rejects where `work` loops before its first `await`, or gives a promise that does not settle in time. */
export async function withinTime<T>(seconds: number, work: () => T | Promise<T>): Promise<T> {
  const timeout = seconds * 1000;
  const late = (): Error => new Error(`The call timed out after ${seconds} seconds. It may have taken effect in part.`);
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      timer = setTimeout(() => reject(late()), timeout);
      context = Object.assign(context ?? createContext(), { work });
      // Only a script's time-out can interrupt a loop.
      Promise.resolve(runInContext('work()', context, { timeout })).then(resolve, reject);
    });
  } catch (error) {
    throw (error as NodeJS.ErrnoException | null)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? late() : error;
  } finally {
    clearTimeout(timer);
  }
}
