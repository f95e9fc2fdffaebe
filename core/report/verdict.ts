import type { Comparison, Finding, Report } from './types.ts';

/** The gate rates an unfinished run YELLOW for that alone, which says nothing of an agent that is still being tried. */
export function awaitsVerdict({ status, trials }: Pick<Report, 'status' | 'trials'>): boolean {
  return status === 'running' || status === 'paused' || trials.passed + trials.failed === 0;
}

/** Whether every trial that the comparison waits for has a score. */
export function isComplete({ findings }: Comparison): boolean {
  return findings.every(({ rule }) => rule !== 'incomplete');
}

/** While a verdict is awaited, it is no finding that trials have yet to be scored. */
export function findingsToShow(findings: Finding[], awaited: boolean): Finding[] {
  return findings.filter(({ rule }) => !awaited || rule !== 'incomplete');
}
