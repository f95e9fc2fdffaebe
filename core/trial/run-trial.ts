import { randomBytes } from 'node:crypto';
import { maskSecrets } from '../graders/checks/secrets.ts';
import { judgedResult, ruleResult } from '../graders/grade.ts';
import { needsGraders, observe } from '../graders/observe.ts';
import type { Models } from '../models/types.ts';
import type { Engine } from '../sandbox/types.ts';
import { Fault, messageOf } from '../schemas/errors.ts';
import { trialAt } from '../schemas/plan.ts';
import type { Result } from '../schemas/result.ts';
import type { Run } from '../schemas/run.ts';
import { AS_ASKED } from '../schemas/suite.ts';
import { taskOf } from '../schemas/task-of.ts';
import type { Trace } from '../schemas/trace.ts';
import type { TrialRecord } from '../schemas/trial-records.ts';
import type { Store } from '../store/store.ts';
import { untilAborted } from '../util/deadline.ts';
import { withAskedPrices } from './asked-prices.ts';
import { attemptTrial } from './attempt.ts';
import type { TrialContext } from './context.ts';
import { Journal } from './journal.ts';
import { withScripts } from './scripted-model.ts';

export interface TrialServices {
  store: Store;
  models: Models;
  engine?: Pick<Engine, 'start' | 'openFolder' | 'runtimeImage'> & Partial<Pick<Engine, 'queuedStarts'>>;
}

export interface TrialScore {
  /** `errored`: the trial ran to its end, but a check lacks evidence. Only a regrade can change that. */
  status: 'passed' | 'failed' | 'errored';
  /** Over all of the trial's attempts. */
  spent_usd: number;
}

export class TrialFault extends Fault {
  /** Over all of the trial's attempts. */
  readonly spent_usd: number;

  /** The message may quote the agent's output, and goes into reports, so `secrets` are masked in it. */
  constructor(cause: unknown, spentUsd: number, secrets?: readonly string[]) {
    const { source, remedy } = cause instanceof Fault ? cause : ({ source: 'worker', remedy: 'retry' } as const);
    super(maskSecrets(messageOf(cause), secrets), { source, remedy, cause });
    this.spent_usd = spentUsd;
  }
}

/**
 * Takes a trial from wherever the store says it stands to its result, so it is safe to call twice: an agent whose
 * evidence is committed never runs again. Rejects with a TrialFault, or with the signal's reason.
 */
export async function runTrial(
  services: TrialServices,
  run: Run,
  index: number,
  { retries, signal }: { retries: number; signal: AbortSignal },
): Promise<TrialScore> {
  const { runs, trials, suites } = services.store;
  const attempt = randomBytes(6).toString('hex');
  let journal: Journal | undefined;
  let secrets: readonly string[] | undefined;
  try {
    const [suite, found, earlier] = await Promise.all([
      suites.get(run.suite.hash),
      trials.getRecord(run, index),
      trials.getJournal(run, index),
    ]);
    journal = new Journal(trials, run, index, earlier);
    const planned = trialAt(run, index);
    const task = taskOf(suite, planned.task.task_id);
    secrets = task.constraints.must_not_reveal;
    const hasBudget = async (): Promise<boolean> => (await runs.getControl(run.run_id)).budget_usd !== null;
    const priced =
      planned.version.model === AS_ASKED
        ? withAskedPrices(services.models, { run, suite, task, hasBudget })
        : services.models;
    const models = withScripts(priced, { suite, task, trial: planned.trial });
    const { readBlob, openBlob } = suites;
    const context = { run, suite, task, planned, models, retries, signal, memory: journal, readBlob, openBlob };

    const committed = found ? { record: found } : await runAgent(services, context, journal, attempt);
    const { record } = committed;
    journal.spentAtLeast(record.spent_usd);
    const result = record.result ?? (await gradeCommitted(services, context, journal, committed));
    await journal.discard();
    return { status: result.status === 'pending' ? 'errored' : result.status, spent_usd: journal.spentUsd };
  } catch (error) {
    await journal?.flush();
    signal.throwIfAborted();
    throw new TrialFault(error, journal?.spentUsd ?? 0, secrets);
  }
}

interface Committed {
  record: TrialRecord;
  /** Set where this attempt has just committed it, which saves reading it back. */
  trace?: Trace;
}

async function runAgent(
  { store, engine }: TrialServices,
  context: TrialContext,
  journal: Journal,
  attempt: string,
): Promise<Committed> {
  if (!engine || context.run.kind !== 'run') {
    throw new Fault('This trial has no stored trace to grade', { source: 'worker', remedy: 'give_up' });
  }
  const { trace, fault } = await attemptTrial(context, engine);
  const cutShort = trace.stop_reason === null;
  if (cutShort) context.signal.throwIfAborted();
  // Users' graders wait for the commit, so that nothing they meet can run the agent again.
  const trial = { ...context, trace };
  const result = needsGraders(trial) ? null : ruleResult({ ...trial, observed: await observe(trial) });
  if (cutShort && !result) throw fault;

  const { index } = context.planned;
  const key = await store.trials.putTrace(index, attempt, trace, context.task.fixtures);
  const record = { format: 1 as const, trace: key, result, spent_usd: journal.spentUsd };
  const standing = await store.trials.commitRecord(context.run, index, record);
  if (standing.trace === key) return { record: standing, trace };
  await store.trials.removeTrace(key);
  return { record: standing };
}

async function gradeCommitted(
  { store: { trials }, engine }: TrialServices,
  context: TrialContext,
  journal: Journal,
  { record, trace }: Committed,
): Promise<Result> {
  const { run, planned, models, retries, signal } = context;
  let grade = trace ? undefined : await trials.getGrade(run, planned.index);
  if (!grade) {
    const trial = { ...context, trace: trace ?? (await trials.getTrace(record.trace)) };
    const evidence = { ...trial, observed: await untilAborted(signal, observe(trial, engine)) };
    const onSpend = (usd: number): void => journal.spend(usd);
    const result = ruleResult(evidence) ?? (await judgedResult(evidence, { models, retries, signal, onSpend }));
    grade = await trials.commitGrade(run, planned.index, { format: 1, result, spent_usd: journal.spentUsd });
  }
  journal.spentAtLeast(grade.spent_usd);
  return grade.result;
}
