import type { Run } from '../../core/schemas/run.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import type { Store } from '../../core/store/store.ts';
import { printable } from '../../core/util/text.ts';
import type { Reason } from '../api.ts';

/** Collects the whole evidence of each failed check and each error, as a run's entries go by. */
export class Reasons {
  readonly #run: string;
  readonly #found: Reason[] = [];

  constructor(run: string) {
    this.#run = run;
  }

  add(entries: readonly TrialEntry[]): void {
    for (const { result } of entries) {
      const { task_id: task, trial, agent_config, grading, error } = result;
      if (grading.failures.length === 0 && !error) continue;
      const lines = [
        ...grading.failures.map(({ check, evidence }) => `${check}: ${evidence}`),
        ...(error ? [error] : []),
      ];
      this.#found.push({ run: this.#run, task, version: agent_config.version, trial, text: lines.join('\n') });
    }
  }

  list(): Reason[] {
    const distinct = new Map<string, Reason>();
    for (const reason of this.#found) {
      const key = JSON.stringify([reason.task, reason.version]) + reason.text;
      if (!distinct.has(key)) distinct.set(key, { ...reason, text: printable(reason.text) });
    }
    return [...distinct.values()];
  }
}

export async function readReasons(store: Store, run: Run): Promise<Reason[]> {
  const reasons = new Reasons(run.run_id);
  for await (const entries of store.entries.readRun(run)) reasons.add(entries);
  return reasons.list();
}
