import { LRUCache } from 'lru-cache';
import type { Run } from '../schemas/run.ts';
import type { Task } from '../schemas/task.ts';
import type { Trace } from '../schemas/trace.ts';
import {
  type FaultRecord,
  type Grade,
  gradeSchema,
  type Journal,
  journalSchema,
  type TrialRecord,
  trialRecordSchema,
} from '../schemas/trial-records.ts';
import type { Documents } from './documents.ts';
import { keys } from './keys.ts';
import type { Objects } from './objects.ts';
import type { SuiteStore } from './suites.ts';
import { fromStored, storedTraceSchema, toStored } from './traces.ts';

export interface TrialStore {
  /**
   * Gives the trace's key. `attempt` is any name that no other attempt at this trial has. Given the task's `fixtures`,
   * the state is stored as its difference from them. `getTrace` gives the whole state either way.
   */
  putTrace(index: number, attempt: string, trace: Trace, fixtures?: Task['fixtures']): Promise<string>;
  getTrace(key: string): Promise<Trace>;
  removeTrace(key: string): Promise<void>;
  /** The first commit stands. Both give what stands. */
  commitRecord(run: Run, index: number, record: TrialRecord): Promise<TrialRecord>;
  commitGrade(run: Run, index: number, grade: Grade): Promise<Grade>;
  getRecord(run: Run, index: number): Promise<TrialRecord | undefined>;
  getGrade(run: Run, index: number): Promise<Grade | undefined>;
  putJournal(run: Run, index: number, journal: Journal): Promise<void>;
  getJournal(run: Run, index: number): Promise<Journal | undefined>;
  removeJournal(run: Run, index: number): Promise<void>;
  /** No further attempt is coming. The trial reads as errored until it has a result. */
  markErrored(run: Run, index: number, fault: Pick<FaultRecord, 'source' | 'message'>): Promise<void>;
}

export function createTrialStore(objects: Objects, documents: Documents, suites: SuiteStore): TrialStore {
  // Spares a shard's summary from reading back what this process has just committed.
  const committed = new LRUCache<string, TrialRecord>({ max: 2_000 });
  const cacheKey = (run: Run, index: number): string => `${keys.listing(run)}/${index}`;

  return {
    async putTrace(index, attempt, trace, fixtures = {}) {
      const key = keys.trace(trace.run_id, index, attempt);
      await documents.put(key, await toStored(trace, fixtures, suites));
      return key;
    },
    getTrace: async (key) => fromStored(await documents.need(key, storedTraceSchema), suites),
    removeTrace: (key) => objects.remove([key]),
    async commitRecord(run, index, record) {
      const standing = await documents.commit(keys.trial(run, index, 'record'), record, trialRecordSchema);
      committed.set(cacheKey(run, index), standing);
      return standing;
    },
    commitGrade: (run, index, grade) => documents.commit(keys.trial(run, index, 'grade'), grade, gradeSchema),
    getRecord: async (run, index) =>
      committed.get(cacheKey(run, index)) ?? documents.get(keys.trial(run, index, 'record'), trialRecordSchema),
    getGrade: (run, index) => documents.get(keys.trial(run, index, 'grade'), gradeSchema),
    putJournal: (run, index, journal) => documents.put(keys.trial(run, index, 'journal'), journal),
    getJournal: (run, index) => documents.get(keys.trial(run, index, 'journal'), journalSchema),
    removeJournal: (run, index) => objects.remove([keys.trial(run, index, 'journal')]),
    markErrored: (run, index, { source, message }) =>
      documents.put(keys.trial(run, index, 'errored'), { format: 1, at: new Date().toISOString(), source, message }),
  };
}
