import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { UsageError } from '../schemas/errors.ts';
import { createDocuments, type Documents } from './documents.ts';
import { createEntryStore, type EntryStore } from './entries.ts';
import { keys } from './keys.ts';
import { connectObjects, type Objects, type StoreConfig } from './objects.ts';
import { createRunStore, type RunStore } from './runs.ts';
import { createSuiteStore, type SuiteStore } from './suites.ts';
import { createTrialStore, type TrialStore } from './trials.ts';

export interface Store {
  objects: Objects;
  documents: Documents;
  suites: SuiteStore;
  runs: RunStore;
  trials: TrialStore;
  entries: EntryStore;
}

export async function openStore(config: StoreConfig): Promise<Store> {
  const objects = connectObjects(config);
  const documents = createDocuments(objects);
  if (!(await documents.get(keys.marker, z.object({ format: z.literal(1) })))) {
    await objects.makeBucket();
    await requireConditionalWrites(objects, config);
    await documents.put(keys.marker, { format: 1 });
  }
  const suites = createSuiteStore(objects, documents);
  const trials = createTrialStore(objects, documents, suites);
  return {
    objects,
    documents,
    suites,
    runs: createRunStore(objects, documents),
    trials,
    entries: createEntryStore(objects, documents, trials),
  };
}

/** Some S3 stores silently ignore a write's condition. Two attempts at a trial could then both count, or a cancel be lost. */
async function requireConditionalWrites(objects: Objects, config: StoreConfig): Promise<void> {
  const key = `probes/${randomUUID()}`;
  const [first, second, late] = [Buffer.from('first'), Buffer.from('second'), Buffer.from('late')];
  await objects.putIfAbsent(key, first);
  const { etag = '' } = (await objects.getWithEtag(key)) ?? {};
  await objects.putIfUnchanged(key, second, etag);
  await objects.putIfUnchanged(key, late, etag);
  await objects.putIfAbsent(key, late);
  const stored = await objects.get(key);
  await objects.remove([key]);
  if (stored?.equals(second)) return;
  throw new UsageError(
    `The store at ${config.endpoint} does not honour conditional writes (If-None-Match and If-Match), which passk ` +
      'needs so that each trial counts once. Use Amazon S3, or MinIO from May 2024 on.',
  );
}
