import { AsyncLocalStorage } from 'node:async_hooks';

/** What differs between two calls of the API in one process. Everything that a call starts inherits it. */
interface CallContext {
  env: NodeJS.ProcessEnv;
  onNotice?(message: string): void;
}

const calls = new AsyncLocalStorage<CallContext>();
const wholeProcess: CallContext = { env: process.env };
const current = (): CallContext => calls.getStore() ?? wholeProcess;

export function withContext<Value>(context: CallContext, work: () => Value): Value {
  return calls.run(context, work);
}

/** For the CLI, whose process makes one call and so need not pay for async tracking. */
export function listenToNotices(onNotice: (message: string) => void): void {
  wholeProcess.onNotice = onNotice;
}

/** False inside a call of the API, where the process is the caller's. */
export function ownsProcess(): boolean {
  return current() === wholeProcess;
}

/** Read this in place of `process.env`, since a caller of the API can set variables for one call. */
export function environment(): NodeJS.ProcessEnv {
  return current().env;
}

/** Tells the user something that is neither a result nor an error. The CLI prints it on standard error. */
export function notice(message: string): void {
  current().onNotice?.(message);
}
