import type { Report } from '../report/types.ts';
import { Fault, messageOf } from '../schemas/errors.ts';
import { findWebhook } from '../store/pushed.ts';
import type { Store } from '../store/store.ts';
import { readReport } from './read-report.ts';

const ANSWER_MS = 15_000;

export interface Notice {
  schedule: string;
  run_id: string;
  /** Why the run's workflow did not complete. */
  error: string | null;
}

/** Posts how a scheduled run ended. `text` is the field that Slack and Mattermost show. */
export async function notify(store: Store, notice: Notice): Promise<void> {
  const url = await findWebhook(store, notice.schedule);
  if (!url) return;
  const run = await store.runs.find(notice.run_id);
  const report = run && (await readReport(store, run));
  const body = JSON.stringify({
    format: 1,
    text: sentenceOf(notice, report),
    ...notice,
    suite: report?.suite ?? null,
    status: report?.status ?? null,
    verdict: report?.gate?.verdict ?? null,
    trials: report?.trials ?? null,
    findings: report?.gate?.findings ?? [],
  });
  const headers = { 'content-type': 'application/json' };
  const request = { method: 'POST', headers, body, redirect: 'error', signal: AbortSignal.timeout(ANSWER_MS) } as const;
  const trouble = await fetch(url, request).then(
    async (response) => {
      await response.body?.cancel();
      return response.ok ? undefined : `status ${response.status}`;
    },
    (error: Error) => messageOf(error.cause ?? error),
  );
  if (!trouble) return;
  throw new Fault(`The webhook at ${new URL(url).host} failed: ${trouble}`, { source: 'worker', remedy: 'retry' });
}

/** Holds only checked names and numbers, since a chat program would take anything else for markup. */
function sentenceOf({ run_id }: Notice, report: Report | undefined): string {
  if (!report) return `passk: run ${run_id} did not start.`;
  const { passed, planned } = report.trials;
  const verdict = report.gate ? `${report.gate.verdict} and ` : '';
  return `passk: run ${run_id} is ${verdict}${report.status}. ${passed} of ${planned} trials passed.`;
}
