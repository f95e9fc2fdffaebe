import { LRUCache } from 'lru-cache';
import { rubricsOf } from '../../core/graders/checks/rubrics.ts';
import { isSameTask } from '../../core/report/setup.ts';
import { readBaseline } from '../../core/runs/read-report.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { shardOf, trialsOfTask } from '../../core/schemas/plan.ts';
import { isScored, type Result } from '../../core/schemas/result.ts';
import type { Run, RunTask } from '../../core/schemas/run.ts';
import { runsCommand } from '../../core/schemas/task.ts';
import { taskOf } from '../../core/schemas/task-of.ts';
import { totalsOf } from '../../core/schemas/totals.ts';
import type { Trace } from '../../core/schemas/trace.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import type { Store } from '../../core/store/store.ts';
import { maskCredentials } from '../../core/util/credentials.ts';
import { MARK_OF } from '../../core/util/format.ts';
import { printable } from '../../core/util/text.ts';
import type { Siblings, Trial, TrialRef } from '../api.ts';
import { evidenceOf } from './evidence.ts';

export type ReadTrial = (ref: TrialRef) => Promise<Trial>;

/** Reads only the shards that hold a trial's task. What it has read it keeps for `freshMs`, or for good if 0. */
export function createTrialReader(store: Store, freshMs: number): ReadTrial {
  const caching = { ttl: freshMs, ignoreFetchAbort: true };
  const runs = new LRUCache<string, Run>({ ...caching, max: 4, fetchMethod: (id) => store.runs.resolve(id) });
  const shards = new LRUCache<string, TrialEntry[], { run: Run; shard: number }>({
    ...caching,
    max: 32,
    fetchMethod: (_key, _stale, { context }) => store.entries.readShard(context.run, context.shard),
  });
  const pinned = new LRUCache<string, { run?: Run; version?: string }, Run>({
    ...caching,
    max: 4,
    async fetchMethod(_id, _stale, { context }) {
      const baseline = await readBaseline(store, context);
      return baseline ? { run: await store.runs.find(baseline.run_id), version: baseline.version } : {};
    },
  });

  async function entriesOf(run: Run, taskId: string): Promise<TrialEntry[]> {
    const held = new Set(trialsOfTask(run, taskId).map(({ index }) => shardOf(run, index)));
    const read = [...held].map((shard) => shards.forceFetch(`${run.run_id}/${shard}`, { context: { run, shard } }));
    return (await Promise.all(read))
      .flat()
      .filter(({ result, unasked }) => result.task_id === taskId && unasked !== 'skipped');
  }

  /** Empty where the baseline's run is in another store, or had the task in another form. */
  async function baselineSiblings(run: Run, task: RunTask): Promise<Siblings[]> {
    const { run: source, version } = await pinned.forceFetch(run.run_id, { context: run });
    if (!source || version === undefined) return [];
    const before = trialsOfTask(source, task.task_id)[0]?.task;
    if (!before || !isSameTask(before, task)) return [];
    return [{ ...siblingsIn(source, version, await entriesOf(source, task.task_id)), baseline: true }];
  }

  return async (asked) => {
    const run = await runs.forceFetch(asked.run);
    const planned = trialsOfTask(run, asked.task)[0]?.task;
    const entries = await entriesOf(run, asked.task);
    const entry = entries.find(
      ({ result }) => result.agent_config.version === asked.version && result.trial === asked.trial,
    );
    if (!planned || !entry) {
      throw new UsageError(
        `Run ${run.run_id} has no trial ${asked.trial} of "${asked.task}" in version "${asked.version}".`,
      );
    }
    const [suite, trace, fromBaseline] = await Promise.all([
      store.suites.get(run.suite.hash),
      entry.trace === null ? null : store.trials.getTrace(entry.trace),
      baselineSiblings(run, planned),
    ]);
    const { result } = entry;
    const task = taskOf(suite, asked.task);
    const ref = { ...asked, run: run.run_id };
    const siblings = [...fromBaseline, ...run.versions.map(({ name }) => siblingsIn(run, name, entries))];
    return {
      ref,
      suite: run.suite.name,
      expected: [task.description ?? [], task.expect.outcome ?? [], task.expected_behavior ?? []].flat().map(printable),
      rubrics: Object.entries(rubricsOf(task)),
      verifier_command: runsCommand(task.verification) ? maskCredentials(task.verification.command) : null,
      awaits_judge: Boolean(run.judge && trace) && (result.status === 'pending' || /^judge: /.test(result.error ?? '')),
      result: withMetrics(result, trace),
      evidence: trace && (await evidenceOf({ run, task, trace, result }, store.suites)),
      siblings,
      counterpart: counterpartOf(ref, result.status === 'passed' ? MARK_OF.failed : MARK_OF.passed, siblings),
    };
  };
}

function siblingsIn(run: Run, version: string, entries: TrialEntry[]): Siblings {
  const results = entries.map(({ result }) => result).filter((result) => result.agent_config.version === version);
  return { run: run.run_id, version, baseline: false, marks: results.map(({ status }) => MARK_OF[status]).join('') };
}

/** The baseline's trial shows what changed, so it comes first. */
function counterpartOf({ task }: TrialRef, mark: string, siblings: Siblings[]): TrialRef | null {
  const found = siblings.find(({ marks }) => marks.includes(mark));
  return found ? { run: found.run, task, version: found.version, trial: found.marks.indexOf(mark) } : null;
}

/** A trial with no score has no metrics in its result, though its trace says what the agent took. */
function withMetrics(result: Result, trace: Trace | null): Result {
  if (!trace || isScored(result)) return result;
  const { steps, usage, cost_usd } = totalsOf(trace.events);
  const { time_seconds, user_cost_usd } = trace;
  return {
    ...result,
    metrics: { ...result.metrics, steps, tokens_used: usage, cost_usd, time_seconds, user_cost_usd },
  };
}
