import {
  ApplicationFailure,
  type CancellationScope,
  type ChildWorkflowHandle,
  condition,
  defineQuery,
  defineSignal,
  getExternalWorkflowHandle,
  patched,
  rootCause,
  setCurrentDetails,
  setHandler,
  sleep,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { isLive, type RunEvent } from '../core/runs/transition.ts';
import type { Progress } from '../core/schemas/progress.ts';
import { bookkeeping } from './bookkeeping.ts';
import { describeTally } from './details.ts';
import { type Quota, quotaSignal, reportSignal, type ShardReport } from './messages.ts';
import type { Scheduler } from './scheduler.ts';
import { runShard } from './shard.ts';

/**
 * Past this many events the workflow continues as new. That would end its children, so from here on it opens shards
 * detached, and continues once only those are left. No slot waits for a slow trial meanwhile.
 */
const FULL_HISTORY = 6_000;
/** Temporal ends a workflow at 51,200 events, so past this it opens no shard and records no heartbeat. */
const LONGEST_HISTORY = 30_000;
const HEARTBEAT_MS = 30_000;

/** Workers take trials of a run with fewer left first. These are the most for each priority but the last. */
const PRIORITY_STEPS = [20, 200, 2_000, 20_000];

/** Each launch has children of its own, since those of a terminated one take a moment to close. */
export function childId(name: string): string {
  const { workflowId, firstExecutionRunId } = workflowInfo();
  return `${workflowId}/${name}/${firstExecutionRunId.slice(-6)}`;
}

/** Connects a run's scheduler to Temporal: its signals, its shards and the store. */
export class Dispatcher {
  readonly #scheduler: Scheduler;
  /** The open shards that are not detached. */
  readonly #children = new Map<number, ChildWorkflowHandle<typeof runShard>>();
  #changed = false;
  #heartbeatDue = false;
  #heartbeats: Promise<void> | undefined;

  constructor(scheduler: Scheduler, root: CancellationScope) {
    this.#scheduler = scheduler;
    setHandler(defineSignal('pause'), () => this.#apply({ type: 'pause' }));
    setHandler(defineSignal('resume'), () => this.#apply({ type: 'resume' }));
    setHandler(reportSignal, (report) => this.#receive(report));
    setHandler(defineQuery<Progress>('progress'), () => this.#progress());
    if (root.consideredCancelled) this.#apply({ type: 'cancel' });
    root.cancelRequested.catch(() => this.#apply({ type: 'cancel' }));
  }

  /** Opens shards and keeps their quotas up to date, until the run or its round has ended, or its history is full. */
  async runShards(): Promise<'ended' | 'history_full'> {
    const scheduler = this.#scheduler;
    const { run, open, unrecorded } = scheduler;
    const canDetach = patched('detached-shards');
    if (patched('heartbeat')) this.#heartbeats ??= this.#keepBeating();
    const isFull = (): boolean => workflowInfo().historyLength >= FULL_HISTORY;
    const mayOpen = (): boolean => (canDetach ? workflowInfo().historyLength < LONGEST_HISTORY : !isFull());

    for (;;) {
      const isHeartbeat = this.#heartbeatDue;
      this.#changed = this.#heartbeatDue = false;
      if (unrecorded.length > 0 || isHeartbeat) await this.#record();
      const quotas = scheduler.updateQuotas();
      // Only a signal that fails shows that a detached shard has broken off.
      if (isHeartbeat) for (const [shard, { quota }] of open) if (!this.#children.has(shard)) quotas.set(shard, quota);
      const sent = [...quotas].map(([shard, quota]) => this.#send(shard, quota));
      for (let next = mayOpen() && scheduler.openNext(); next; next = scheduler.openNext()) {
        sent.push(this.#openShard(next.shard, next.quota, isFull()));
      }
      const stage = run.round ? `${run.state}, round ${run.round}` : run.state;
      setCurrentDetails(`**${stage}** · ${run.title}\n\n${describeTally(scheduler.tally, run.planned)}`);
      await Promise.all(sent);

      if (sent.length > 0 || this.#changed || unrecorded.length > 0) continue;
      if (open.size === 0 && (run.todo.length === 0 || !isLive(run))) return 'ended';
      if (this.#children.size === 0 && isFull()) return 'history_full';
      await condition(() => this.#changed);
    }
  }

  #apply(event: RunEvent): void {
    this.#scheduler.apply(event);
    this.#changed = true;
  }

  /** Lets readers of the store tell a running run from one that was killed or terminated. */
  async #keepBeating(): Promise<void> {
    while (workflowInfo().historyLength < LONGEST_HISTORY) {
      await sleep(HEARTBEAT_MS);
      await condition(() => this.#scheduler.run.state !== 'paused');
      this.#changed = this.#heartbeatDue = true;
    }
  }

  async #record(): Promise<void> {
    const { run, unrecorded } = this.#scheduler;
    const events = unrecorded.splice(0);
    // A missed heartbeat is no reason to end the run.
    const stored = await bookkeeping.recordState(run.run, events).catch((error) => {
      if (events.length > 0) throw error;
    });
    if (!stored) return;
    const { halted, ...settings } = stored;
    run.settings = settings;
    // A command can die between storing a pause or cancel and signalling it.
    if (halted && run.state === 'running' && unrecorded.length === 0) Object.assign(run, halted);
  }

  #shardId(shard: number): string {
    const { round } = this.#scheduler.run;
    return childId(round ? `round-${round}/shard-${shard}` : `shard-${shard}`);
  }

  async #openShard(shard: number, quota: Quota, detached: boolean): Promise<void> {
    const { run, pending } = this.#scheduler;
    const child = await startChild(runShard, {
      workflowId: this.#shardId(shard),
      staticSummary: `Shard ${shard} of ${run.title}`,
      priority: { priorityKey: 1 + PRIORITY_STEPS.filter((most) => pending > most).length },
      parentClosePolicy: detached ? 'ABANDON' : 'TERMINATE',
      args: [{ run: run.run, shard, take: run.take, lease: quota, last: run.todo.length === 0, detached }],
    });
    if (detached) return;
    this.#children.set(shard, child);
    void lastReportOf(child).then((report) => this.#close(shard, report));
  }

  async #send(shard: number, quota: Quota): Promise<void> {
    const child = this.#children.get(shard);
    await (child ?? getExternalWorkflowHandle(this.#shardId(shard))).signal(quotaSignal, quota).catch(() => {
      // A shard that has just closed needs no quota. A detached one says so before it closes.
      if (!child && this.#scheduler.open.has(shard)) this.#close(shard, 'its workflow has ended');
    });
  }

  #receive(report: ShardReport): void {
    const { shard, detached } = report;
    if (detached && detached.workflowId !== this.#shardId(shard)) {
      // It has outlived an earlier launch of this run, which was terminated.
      getExternalWorkflowHandle(detached.workflowId)
        .cancel()
        .catch(() => {});
    } else if (detached?.closing) this.#close(shard, report);
    else this.#scheduler.receive(report);
    this.#changed = true;
  }

  #close(shard: number, report: ShardReport | string): void {
    if (typeof report !== 'string') this.#scheduler.receive(report);
    else this.#apply({ type: 'stop', cause: 'broken', reason: `Shard ${shard} broke off: ${report}` });
    this.#scheduler.close(shard);
    this.#children.delete(shard);
    this.#changed = true;
  }

  #progress(): Progress {
    const { run, open, tally, pending } = this.#scheduler;
    const open_shards = [...open].filter(([, { quota }]) => quota.slots > 0).map(([shard]) => this.#shardId(shard));
    const { state, reason, planned } = run;
    return { state, reason, planned, ...tally, pending, settled: run.tally, open_shards };
  }
}

/** A shard that ended in any way but its own has no report, only a reason. */
async function lastReportOf(child: ChildWorkflowHandle<typeof runShard>): Promise<ShardReport | string> {
  try {
    return await child.result();
  } catch (error) {
    const { cause } = error as Error;
    if (cause instanceof ApplicationFailure && cause.type === 'TrialsErrored') return cause.details?.[0] as ShardReport;
    return rootCause(error) ?? 'its workflow was ended from outside';
  }
}
