import {
  ApplicationFailure,
  type CancellationScope,
  type ChildWorkflowHandle,
  condition,
  defineQuery,
  defineSignal,
  rootCause,
  setCurrentDetails,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import type { Progress } from '../core/schemas/progress.ts';
import { bookkeeping } from './bookkeeping.ts';
import { describeTally } from './details.ts';
import { isEnding, type Lease, leaseSignal, reportSignal, type ShardReport } from './lease.ts';
import type { Ledger } from './ledger.ts';
import { runShard } from './shard.ts';

/** Past this many events no shard is opened. Continuing as new would end the open ones, so they drain first. */
const FULL_HISTORY = 6_000;

/** Workers take trials of a run with fewer left first. These are the most for each priority but the last. */
const PRIORITY_STEPS = [20, 200, 2_000, 20_000];

/** Each launch has children of its own, since those of a terminated one take a moment to close. */
export function childId(name: string): string {
  const { workflowId, firstExecutionRunId } = workflowInfo();
  return `${workflowId}/${name}/${firstExecutionRunId.slice(-6)}`;
}

/** Opens shards and keeps their leases up to date, until the run has ended or its history is full. */
export async function runShards(ledger: Ledger, root: CancellationScope): Promise<'ended' | 'history_full'> {
  const { books } = ledger;
  const children = new Map<number, ChildWorkflowHandle<typeof runShard>>();
  // Noted first, since `listen` at once delivers the signals that came while the run was being opened.
  let recordedState = books.state;
  const inbox = listen(ledger, root);
  const hasRoom = (): boolean => workflowInfo().historyLength < FULL_HISTORY;

  async function openShard(shard: number, lease: Lease): Promise<void> {
    const args = { run: books.run, shard, take: books.take, lease, last: books.todo.length === 0 };
    const priorityKey = 1 + PRIORITY_STEPS.filter((most) => ledger.pending > most).length;
    const child = await startChild(runShard, {
      workflowId: childId(`shard-${shard}`),
      staticSummary: `Shard ${shard} of ${books.title}`,
      priority: { priorityKey },
      args: [args],
    });
    children.set(shard, child);
    void lastReportOf(child).then((report) => {
      if (typeof report === 'string') ledger.stop(`Shard ${shard} broke off: ${report}`);
      else ledger.note(report);
      ledger.close(shard);
      children.delete(shard);
      inbox.changed = true;
    });
  }

  for (;;) {
    inbox.changed = false;
    setCurrentDetails(`**${books.state}** · ${books.title}\n\n${describeTally(ledger.tally, books.planned)}`);
    if (inbox.resumed || books.state !== recordedState) {
      inbox.resumed = false;
      recordedState = books.state;
      books.settings = await bookkeeping.recordState(books.run, { state: books.state, reason: books.reason });
    }
    // A shard that has just closed cannot be signalled, and needs no lease.
    const sent = ledger.renewLeases().map(([shard, lease]) =>
      children
        .get(shard)
        ?.signal(leaseSignal, lease)
        .catch(() => {}),
    );
    for (let next = hasRoom() && ledger.openNext(); next; next = ledger.openNext()) {
      sent.push(openShard(next.shard, next.lease));
    }
    await Promise.all(sent);

    if (sent.length > 0 || inbox.changed || books.state !== recordedState) continue;
    if (ledger.open.size === 0 && (books.todo.length === 0 || isEnding(books))) return 'ended';
    if (ledger.open.size === 0 && !hasRoom()) return 'history_full';
    await condition(() => inbox.changed);
  }
}

function listen(ledger: Ledger, root: CancellationScope): { changed: boolean; resumed: boolean } {
  const { books } = ledger;
  const inbox = { changed: false, resumed: false };
  function enter(state: 'running' | 'paused'): void {
    if (!isEnding(books) && books.state !== 'finished') books.state = state;
    inbox.changed = true;
  }

  setHandler(defineSignal('pause'), () => enter('paused'));
  setHandler(defineSignal('resume'), () => {
    enter('running');
    inbox.resumed = true;
  });
  setHandler(reportSignal, (report) => {
    ledger.note(report);
    inbox.changed = true;
  });
  setHandler(defineQuery<Progress>('progress'), () => ({
    state: books.state,
    reason: books.reason,
    planned: books.planned,
    ...ledger.tally,
    pending: ledger.pending,
    settled: books.tally,
    open_shards: [...ledger.open]
      .filter(([, { lease }]) => lease.slots > 0)
      .map(([shard]) => childId(`shard-${shard}`)),
  }));
  if (root.consideredCancelled) books.state = 'cancelled';
  root.cancelRequested.catch(() => {
    books.state = 'cancelled';
    inbox.changed = true;
  });
  return inbox;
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
