// Node exits with status 0 once it has nothing to do, even if a test still waits for a promise that will never settle.

/** Reading a stack is slow, and a test starts its work early. */
const MAX_STACKS = 5000;
/** A handler that only notes or forbids a call is how a test shows that a promise must stay pending. */
const CHECKS_RESULT = /assert(?!\.fail)|expect|equal|check|[=!]=|\bif\b/i;

/**
 * Follows what a test's top-level code starts: its async functions, and `then` handlers that check a result. Whatever
 * those start in turn is theirs to wait for or to abandon. Returns a function that gives the line of one still pending.
 */
export function watchPromises(
  callSites: () => NodeJS.CallSite[],
  isTest: (site: NodeJS.CallSite) => boolean,
): () => number | undefined {
  // Node before 16.14 has no such hooks.
  const { promiseHooks } = require('node:v8') as Partial<typeof import('node:v8')>;
  const watched = new Map<Promise<unknown>, number>();
  /** For each top-level call, how far below it the outermost async function is. */
  const depths = new Map<string, number>();
  const { then } = Promise.prototype;
  let stacks = 0;

  function watch(promise: Promise<unknown>, isFunction: boolean): void {
    if (++stacks === MAX_STACKS) stopHook?.();
    const sites = callSites();
    const depth = sites.findIndex((site) => isTest(site) && isTopLevel(site));
    const [first, top] = [sites[0], sites[depth]];
    if (!first || !top || !isTest(first)) return;
    if (sites.slice(0, depth).some((site) => site.getFileName() && !isTest(site))) return;
    const place = `${top.getFileName()}:${top.getLineNumber()}:${top.getColumnNumber()}`;
    const outermost = depths.get(place) ?? Number.POSITIVE_INFINITY;
    if (isFunction ? depth > outermost : depth >= outermost) return;
    if (isFunction) depths.set(place, depth);
    watched.set(promise, first.getLineNumber() ?? 0);
  }

  function watchedThen(this: Promise<unknown>, ...handlers: Parameters<typeof then>): Promise<unknown> {
    const promise = then.apply(this, handlers);
    if (stacks < MAX_STACKS && CHECKS_RESULT.test(String(handlers[0]))) watch(promise, false);
    return promise;
  }

  const stopHook = promiseHooks?.onInit((promise, parent) => parent || watch(promise, true));
  if (stopHook) Object.defineProperty(Promise.prototype, 'then', { value: watchedThen });

  return () => {
    const { inspect } = require('node:util') as typeof import('node:util');
    return [...watched].find(([promise]) => /^Promise \{\s*<pending>/.test(inspect(promise, { depth: 0 })))?.[1];
  };
}

function isTopLevel(site: NodeJS.CallSite): boolean {
  return !site.getFunctionName() && site.getEnclosingLineNumber() === 1 && site.getEnclosingColumnNumber() === 1;
}
