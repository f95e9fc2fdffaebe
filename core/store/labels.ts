import { labelsSchema, type TrialLabel, trialKeyOf } from '../schemas/labels.ts';
import { keys } from './keys.ts';
import type { Store } from './store.ts';

/** The run that made a run's traces: itself, or the one that it is a regrade of. Labels belong to that run. */
export async function originOf(store: Store, runId: string): Promise<string> {
  const source = (await store.runs.find(runId))?.source_run_id;
  return source ? originOf(store, source) : runId;
}

export async function readLabels(store: Store, runId: string): Promise<TrialLabel[]> {
  return (await store.documents.get(keys.labels(await originOf(store, runId)), labelsSchema))?.labels ?? [];
}

/** Replaces the trial's earlier label. Of two reviewers who label different trials at one moment, neither is lost. */
export async function putLabel(store: Store, runId: string, label: TrialLabel): Promise<void> {
  const key = keys.labels(await originOf(store, runId));
  await store.documents.commit(key, { format: 1, labels: [] }, labelsSchema);
  await store.documents.update(key, labelsSchema, (stored) => ({
    ...stored,
    labels: [...stored.labels.filter((other) => trialKeyOf(other) !== trialKeyOf(label)), label],
  }));
}
