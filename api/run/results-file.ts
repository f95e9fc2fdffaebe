import { existsSync } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withLock } from '../../core/machine/lock.js';
import { messageOf } from '../../core/schemas/errors.ts';
import { tryParseJson } from '../../core/schemas/json.ts';
import { trialsOf } from '../../core/schemas/plan.ts';
import { isScored, type Result, resultSchema } from '../../core/schemas/result.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import { notice } from '../../core/util/context.ts';

const NEWLINE = 0x0a;
const LINE_START = '{"format":';
/** Each pass reads the run and the file anew, so the next waits longer where either is large. */
const REST = { shortestMs: 2_000, msPerTrial: 50, timesLastPass: 10, longestMs: 600_000 };

export function resultsFileIn(suiteFolder: string): string {
  return join(suiteFolder, 'results', 'results.jsonl');
}

/**
 * Adds the run's passed and failed trials that its results file lacks. The file itself is the record of what was added,
 * so this is safe to repeat, and makes up for any crash. A file that cannot be written costs the run nothing else.
 */
export async function appendResults(store: Store, run: Run): Promise<void> {
  try {
    await appendUnderLock(store, run);
  } catch (error) {
    const fix = `The store holds every result, and \`passk resume ${run.run_id}\` adds those that are missing.`;
    notice(`passk: could not add to ${run.suite.results_file}: ${messageOf(error)}\n${fix}`);
  }
}

/**
 * Appends until the signal aborts, so that the file is of use while a run goes on, and after a kill. It reads nothing
 * while `countUnscored` gives what it gave before the last pass.
 */
export function keepAppending(
  store: Store,
  run: Run,
  countUnscored: () => number | undefined,
  signal: AbortSignal,
): void {
  async function repeat(): Promise<void> {
    let covered: number | undefined;
    for (let passMs = 0; ; ) {
      const restMs = Math.max(REST.shortestMs, REST.msPerTrial * trialsOf(run).length, REST.timesLastPass * passMs);
      await sleep(Math.min(restMs, REST.longestMs), undefined, { signal });
      const [unscored, startedAt] = [countUnscored(), performance.now()];
      if (unscored !== undefined && unscored === covered) continue;
      // A failure is reported by `appendResults` when the run ends, if it lasts.
      covered = await appendUnderLock(store, run).then(
        () => unscored,
        () => undefined,
      );
      passMs = performance.now() - startedAt;
    }
  }
  repeat().catch(() => {});
}

async function appendUnderLock(store: Store, run: Run): Promise<void> {
  const path = run.suite.results_file;
  // The suite may be on another machine, or gone.
  if (!path || !existsSync(dirname(dirname(path)))) return;
  await mkdir(dirname(path), { recursive: true });
  await withLock(join(dirname(path), '.lock'), () => appendMissing(path, run.run_id, store.entries.readRun(run)));
}

async function appendMissing(path: string, runId: string, batches: AsyncIterable<{ result: Result }[]>): Promise<void> {
  await using file = await open(path, 'a+');
  const { present, tail } = await scan(file, runId);
  if (tail.length > 0) await repairTail(file, tail);
  for await (const batch of batches) {
    const missing = batch
      .map(({ result }) => result)
      .filter((result) => isScored(result) && !present.has(keyOf(result)));
    await file.appendFile(missing.map((result) => `${JSON.stringify(result)}\n`).join(''));
  }
}

/** With the time in it, since a new store can use a run id again. */
function keyOf({ task_id, agent_config, trial, timestamp }: Result): string {
  return JSON.stringify([task_id, agent_config.version, trial, timestamp]);
}

/** Parses only the lines that name the run. `tail` is whatever follows the last line break. */
async function scan(file: FileHandle, runId: string): Promise<{ present: Set<string>; tail: Buffer }> {
  const present = new Set<string>();
  const needle = Buffer.from(JSON.stringify(runId));
  function note(line: Buffer): void {
    const { data: result } = resultSchema.safeParse(tryParseJson(line.toString().trim()));
    if (result?.run_id === runId) present.add(keyOf(result));
  }

  let tail = Buffer.alloc(0);
  for await (const chunk of file.createReadStream({ start: 0, autoClose: false, highWaterMark: 2 ** 22 })) {
    const bytes = Buffer.concat([tail, chunk]);
    const lines = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1);
    for (let found = lines.indexOf(needle); found !== -1; ) {
      const end = lines.indexOf(NEWLINE, found);
      note(lines.subarray(lines.lastIndexOf(NEWLINE, found) + 1, end));
      found = lines.indexOf(needle, end);
    }
    tail = bytes.subarray(lines.length);
  }
  note(tail);
  return { present, tail };
}

/** Half a line that passk was writing is taken back. Anything else stays, and gets its line break. */
async function repairTail(file: FileHandle, tail: Buffer): Promise<void> {
  const text = tail.toString();
  const isTorn = LINE_START.startsWith(text.slice(0, LINE_START.length)) && tryParseJson(text) === undefined;
  if (isTorn) await file.truncate((await file.stat()).size - tail.length);
  else await file.appendFile('\n');
}
