import type { Control } from '../schemas/run.ts';
import { referenceTo } from '../util/format.ts';
import type { Report } from './types.ts';

/** What the reader of a report most likely wants to do now. */
export function nextCommand(report: Report, cause: Control['cause']): Report['next'] {
  const { run_id, trials, gate } = report;
  if (report.status === 'running') return { command: `passk status ${run_id}`, purpose: 'follow the run' };
  if (trials.pending > 0 && report.kind === 'run') {
    const budget = cause === 'budget' ? ' --budget USD' : '';
    return { command: `passk resume ${run_id}${budget}`, purpose: 'run the pending trials' };
  }
  if (trials.errored > 0) return { command: `passk retry ${run_id}`, purpose: 'run the errored trials again' };

  const findings = [...(gate?.findings ?? []), ...report.comparisons.flatMap((comparison) => comparison.findings)];
  const finding = findings.find(({ level, rule, command }) => level !== 'NOTE' && rule !== 'incomplete' && command);
  if (finding?.command) return { command: finding.command, purpose: `see a trial behind ${finding.rule}` };
  const [failure] = Object.values(report.versions).flatMap((version) => version.failure_modes);
  if (failure) return { command: failure.command, purpose: 'see a failed trial' };

  const [version] = report.version_names;
  if (gate?.baseline || report.kind === 'ingest' || version === undefined) return null;
  const command = `passk baseline pin ${referenceTo({ run_id, version })} --suite SUITE`;
  return { command, purpose: 'hold later runs to these results' };
}
