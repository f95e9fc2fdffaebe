import { LRUCache } from 'lru-cache';
import type { Files, OpenBlob } from '../../schemas/files.ts';
import { unpackFiles } from '../../util/archive.ts';

const MAX_SCRIPT_BYTES = 65_536;

/** What the guards need to know of a verifier's files. */
export interface HiddenFiles {
  paths: string[];
  /** The start of each shell script. */
  scripts: string[];
}

const described = new LRUCache<string, HiddenFiles, OpenBlob>({
  max: 32,
  ignoreFetchAbort: true,
  fetchMethod: (archive, _stale, { context: openBlob }) => describe({ archive }, openBlob),
});

/** A folder is read once for all of its trials. */
export function describeHiddenFiles(files: Files | undefined, openBlob: OpenBlob): Promise<HiddenFiles> {
  if (files && 'archive' in files) return described.forceFetch(files.archive, { context: openBlob });
  return describe(files ?? { text: {} }, openBlob);
}

async function describe(files: Files, openBlob: OpenBlob): Promise<HiddenFiles> {
  const isScript = (path: string): boolean => path.endsWith('.sh');
  const found = (await unpackFiles(files, openBlob, isScript)).filter((entry) => entry.type === 'file');
  return {
    paths: found.map(({ path }) => path),
    scripts: found.filter(({ path }) => isScript(path)).map(({ data }) => data.toString('utf8', 0, MAX_SCRIPT_BYTES)),
  };
}
