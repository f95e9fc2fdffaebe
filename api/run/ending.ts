import type { Report } from '../../core/report/types.ts';
import { readReport } from '../../core/runs/read-report.ts';
import type { Control, Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import type { CommandOptions } from './options.ts';

/** Where a run stands when the call that ran it returns. A detached run has no report yet. */
export interface RunEnding {
  run_id: string;
  control: Control;
  report?: Report;
}

export async function readEnding(store: Store, run: Run, { detach }: CommandOptions): Promise<RunEnding> {
  const control = await store.runs.getControl(run.run_id);
  return { run_id: run.run_id, control, report: detach ? undefined : await readReport(store, run) };
}
