import { readFileSync, writeSync } from 'node:fs';
import { basename } from 'node:path';
import type { ExitGuardSettings } from './install.ts';
import { watchPromises } from './pending-promises.ts';
import { watchCallbacks } from './uncalled-callbacks.ts';

// Keeps the code under test from ending a Node test with a status that reads as a pass.
// Every Node process of a verifier loads this, on whatever version the image has.

/** A shell reads 141 as a closed pipe, which does not fail a verifier. */
const PASSING_STATUSES = [0, 141];
const RUNNER = /node_modules\/(\.bin\/)?_?(mocha|jest|vitest|ava|tap|jasmine|uvu)\b/;
const settingsFile = process.env.PASSK_GUARD ?? '';
const entry = process.argv[1] ?? '';
const isInline =
  entry === '' || entry === '-' || process.execArgv.some((flag) => /^(-e|-p|-pe|--eval|--print)\b/.test(flag));
const internals = process as unknown as Record<'exit' | 'reallyExit' | 'emit', (...args: unknown[]) => unknown>;
const { reallyExit, emit } = internals;
let loaded: ExitGuardSettings | undefined;
let exitIsChecked = false;
let swallowedAssertion = false;
let pendingLine: ReturnType<typeof watchPromises> | undefined;
let uncalledCallback: ReturnType<typeof watchCallbacks>;

function settings(): ExitGuardSettings {
  loaded ??= JSON.parse(readFileSync(settingsFile, 'utf8')) as ExitGuardSettings;
  return loaded;
}

function roleOf(file: string): 'test' | 'code' | 'library' {
  if (!file.startsWith('/') || file.includes('/node_modules/') || file === __filename) return 'library';
  const { workspace, tests, testPattern } = settings();
  const inWorkspace = file.startsWith(`${workspace}/`);
  const name = inWorkspace ? file.slice(workspace.length + 1) : basename(file);
  const isTest = [file, `${file}.js`].some((path) => tests.includes(path)) || new RegExp(testPattern).test(name);
  if (isTest || /\/\[(eval|stdin)/.test(file)) return 'test';
  return inWorkspace ? 'code' : 'library';
}

/** The stack below this file, innermost first. */
function callSites(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = 100;
  Error.prepareStackTrace = (_error, sites) => sites;
  const sites = new Error().stack as unknown as NodeJS.CallSite[];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites.filter((site) => site.getFileName() !== __filename);
}

function fileOf(site: NodeJS.CallSite): string {
  return pathOf(site.getFileName() ?? '');
}

function pathOf(file: string): string {
  return file.startsWith('file://') ? decodeURIComponent(file.slice(7).replace(/\?.*/, '')) : file;
}

function isTestSite(site: NodeJS.CallSite): boolean {
  const file = fileOf(site);
  return file === '[eval]' || file === '[stdin]' || roleOf(file) === 'test';
}

/** The file under test that is ending a test's process, if one is. */
function interruptingFile(): string | undefined {
  const files = callSites().map(fileOf);
  const caller = files.find((file) => roleOf(file) !== 'library');
  if (caller === undefined || roleOf(caller) === 'test') return undefined;
  const inTest = isInline || RUNNER.test(entry) || [entry, ...files].some((file) => roleOf(file) === 'test');
  return inTest ? caller.replace(`${settings().workspace}/`, '') : undefined;
}

function fail(reason: string): void {
  writeSync(2, `\npassk: ${reason}\n`);
  reallyExit.call(process, 1);
}

function guardExit(name: 'exit' | 'reallyExit'): void {
  const real = internals[name];
  internals[name] = (...args) => {
    const status = Number(args[0] ?? process.exitCode ?? 0) % 256;
    // `exit` calls `reallyExit`, which need not look again.
    if (PASSING_STATUSES.includes(status) && !(name === 'reallyExit' && exitIsChecked)) {
      const culprit = interruptingFile();
      if (culprit) fail(`${culprit} ended the process before the test had finished`);
      exitIsChecked = true;
    }
    return real.apply(process, args);
  };
}

/** A handler for `exit` or `uncaughtException` can turn a failure into status 0 without calling `exit`. */
function guardHandlers(): void {
  internals.emit = function (this: unknown, event, ...args) {
    const result = emit.call(this, event, ...args);
    if (event === 'uncaughtException' && result) {
      swallowedAssertion ||= (args[0] as { code?: string } | undefined)?.code === 'ERR_ASSERTION';
    }
    const hasFailed = event === 'exit' && (swallowedAssertion || (args[0] && process.exitCode === 0));
    if (hasFailed && !process.exitCode && (isInline || roleOf(entry) === 'test')) {
      fail("a handler on `process` hid the test's failure");
    }
    const line = event === 'exit' && !exitIsChecked && !args[0] && !process.exitCode ? pendingLine?.() : undefined;
    if (line !== undefined)
      fail(`the test did not finish: a promise that it waits for from line ${line} never settled`);
    if (event === 'exit' && !args[0] && !process.exitCode) checkCallbacks();
    return result;
  };
}

function checkCallbacks(): void {
  const uncalled = uncalledCallback?.();
  uncalledCallback = undefined;
  if (!uncalled) return;
  const callback = `the callback at line ${uncalled.line} of ${isInline ? 'the test' : basename(entry)} was never called`;
  if (!uncalled.checkedAnything) fail(`no assertion ran: ${callback}`);
  // The test may have meant it so. The worker reads this line, and gives a pass no score.
  else writeSync(2, `\npassk doubts: ${callback}\n`);
}

function watchTest(): void {
  pendingLine = watchPromises(callSites, isTestSite);
  const file = isInline ? '[eval]' : require.resolve(entry);
  const source = isInline ? (process as { _eval?: string })._eval : readFileSync(file, 'utf8').replace(/^\uFEFF/, '');
  uncalledCallback = watchCallbacks(source ?? '', (url) =>
    /\[eval\d*\]$/.test(url) ? isInline : pathOf(url) === file,
  );
}

try {
  settings();
  guardExit('exit');
  guardExit('reallyExit');
  guardHandlers();
  if (isInline || roleOf(entry) === 'test') watchTest();
} catch {
  // A process that cannot read the settings has been taken out of the verifier's environment on purpose.
  // A Node that has no inspector goes without the watch on callbacks.
}
