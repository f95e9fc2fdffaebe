import type { Models } from '../models/types.ts';
import type { OpenBlob, ReadBlob } from '../schemas/files.ts';
import type { PlannedTrial } from '../schemas/plan.ts';
import type { Run } from '../schemas/run.ts';
import type { Suite } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';
import type { Memory } from './journal.ts';

/** The inputs and services of one attempt at one trial. */
export interface TrialContext {
  run: Run;
  suite: Suite;
  task: Task;
  planned: PlannedTrial;
  readBlob: ReadBlob;
  openBlob: OpenBlob;
  models: Models;
  memory: Memory;
  retries: number;
  /** Fires when the attempt is cancelled from outside. */
  signal: AbortSignal;
}
