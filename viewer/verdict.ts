import type { Report } from '../core/report/types.ts';

/** The gate rates an unfinished run YELLOW for that alone, which says nothing of an agent that is still being tried. */
export function awaitsVerdict({ status, trials }: Pick<Report, 'status' | 'trials'>): boolean {
  return status === 'running' || status === 'paused' || trials.passed + trials.failed === 0;
}
