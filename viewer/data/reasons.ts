import type { Run } from '../../core/schemas/run.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import type { Store } from '../../core/store/store.ts';
import { printable } from '../../core/util/text.ts';
import type { Reason } from '../api.ts';

/** Collects the whole evidence of each failed check and each error, as a run's entries go by. */
export class Reasons {
  readonly #run: string;
  readonly #found = new Map<string, Reason>();

  constructor(run: string) {
    this.#run = run;
  }

  add(entries: readonly TrialEntry[]): void {
    for (const { result } of entries) {
      const { task_id: task, trial, agent_config, grading, error } = result;
      const { version } = agent_config;
      const lines = [
        ...grading.failures.map(({ check, evidence }) => `${check}: ${evidence}`),
        ...(error ? [error] : []),
      ];
      if (lines.length === 0) continue;
      const text = printable(lines.join('\n'));
      const key = JSON.stringify([task, version, text]);
      if (!this.#found.has(key)) this.#found.set(key, { run: this.#run, task, version, trial, text });
    }
  }

  list(): Reason[] {
    return [...this.#found.values()];
  }
}

export async function readReasons(store: Store, run: Run): Promise<Reason[]> {
  const reasons = new Reasons(run.run_id);
  for await (const entries of store.entries.readRun(run)) reasons.add(entries);
  return reasons.list();
}
