import type { RunOutcome } from '../core/runs/store-report.ts';
import { endedIn, type Tally } from '../core/schemas/progress.ts';

// The Markdown that the Temporal UI shows as a workflow's current details.

export function describeTally(tally: Tally, planned: number): string {
  const { passed, failed, errored, spent_usd } = tally;
  const counts = `${passed} passed, ${failed} failed, ${errored} errored`;
  return `${endedIn(tally)} of ${planned} trials: ${counts}. $${spent_usd.toFixed(2)} spent.`;
}

export function describeOutcome(title: string, { run_id, status, verdict, trials }: RunOutcome): string {
  const retry = `To run the errored trials again, start \`retryRun\` with \`{"run_id": "${run_id}"}\`.`;
  const resume = `To run the rest, start \`runSuite\` under this run's id with \`{"run_id": "${run_id}"}\`.`;
  const rest = trials.skipped ? `${trials.skipped} skipped` : `${trials.pending} pending`;
  return [
    `**${verdict ? `${verdict}, ` : ''}${status}** · ${title}`,
    `${trials.passed} passed, ${trials.failed} failed, ${trials.errored} errored, ${rest}.`,
    trials.pending > 0 ? resume : trials.errored > 0 ? retry : `The report: \`passk report ${run_id}\``,
  ].join('\n\n');
}
