import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { BASELINE_FILE, readBaselineFile } from '../../core/report/baseline-file.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { nameSchema, type PushedSuite } from '../../core/schemas/pushed.ts';
import type { Suite } from '../../core/schemas/suite.ts';
import { findPushed } from '../../core/store/pushed.ts';
import { type LoadedSuite, loadSuite } from '../../core/suite/load.ts';
import { connectStore } from '../open-store.ts';

/** A suite from disk, or one that was pushed. */
export type Source = LoadedSuite | { suite: Suite; pushed: PushedSuite };

/** A path that exists wins over a pushed name. */
export async function openSource(pathOrName: string): Promise<Source> {
  if (existsSync(pathOrName) || !nameSchema.safeParse(pathOrName).success) return loadSuite(pathOrName);
  const store = await connectStore();
  const pushed = await findPushed(store, pathOrName);
  if (pushed) return { suite: await store.suites.get(pushed.suite), pushed };
  throw new UsageError(
    `${pathOrName}: There is no such folder or file, and no pushed suite of that name. Start a suite with: passk init ${pathOrName}`,
  );
}

/** `file` is a baseline other than the suite's own. */
export async function baselineOf(source: Source, file: string | undefined): Promise<Buffer | undefined> {
  if (file !== undefined) return readBaselineFile(file);
  if ('pushed' in source) {
    const { baseline } = source.pushed;
    return baseline ? (await connectStore()).suites.readBlob(baseline) : undefined;
  }
  const pinned = join(source.folder, BASELINE_FILE);
  return existsSync(pinned) ? readBaselineFile(pinned) : undefined;
}
