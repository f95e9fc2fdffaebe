import { Fault, messageOf, type Remedy } from '../schemas/errors.ts';

export function sandboxFault(message: string, remedy: Remedy = 'retry', cause?: unknown): Fault {
  return new Fault(message, { source: 'sandbox', remedy, cause });
}

export function engineFault(doing: string, cause: unknown): Fault {
  return sandboxFault(`Docker could not ${doing}: ${messageOf(cause)}`, 'retry', cause);
}

/** Undefined where the engine gave no answer at all. */
export function statusOf(error: unknown): number | undefined {
  return (error as { statusCode?: number } | undefined)?.statusCode;
}

/** Undefined where the engine has no such object. */
export async function ifFound<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}
