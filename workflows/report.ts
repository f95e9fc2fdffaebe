import type { RunRef } from '../activities/bookkeeping.ts';
import type { RunOutcome } from '../core/runs/store-report.ts';
import { bookkeeping } from './bookkeeping.ts';

export function reportRun(run: RunRef): Promise<RunOutcome> {
  return bookkeeping.writeReport(run);
}
