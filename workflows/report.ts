import type { RunOutcome } from '../core/runs/store-report.ts';
import type { RunRef } from '../core/schemas/run.ts';
import { bookkeeping } from './bookkeeping.ts';

export function reportRun(run: RunRef): Promise<RunOutcome> {
  return bookkeeping.writeReport(run);
}
