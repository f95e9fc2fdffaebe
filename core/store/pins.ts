import { z } from 'zod';
import { keys } from './keys.ts';
import type { Store } from './store.ts';

const pinSchema = z.object({ format: z.literal(1), version: z.string(), pinned_at: z.string() });
type Pin = z.infer<typeof pinSchema>;

/** When a run was last pinned. The baseline itself is a file in the suite, which a reader of the store cannot see. */
export function findPin(store: Store, runId: string): Promise<Pin | undefined> {
  return store.documents.get(keys.pin(runId), pinSchema);
}

export function recordPin(store: Store, runId: string, version: string): Promise<void> {
  return store.documents.put(keys.pin(runId), { format: 1, version, pinned_at: new Date().toISOString() });
}
