import { posix } from 'node:path';
import picomatch from 'picomatch';
import { UsageError } from '../schemas/errors.ts';
import type { BlobContent, FileEntry, Files, OpenBlob } from '../schemas/files.ts';
import { packFiles, unpackFiles } from '../util/archive.ts';
import { nearestName } from './problems.ts';
import type { SuiteFolder } from './suite-folder.ts';

/** Packs the part of a version's files that `install.inputs` names. Each input is a file, a folder or a glob. */
export async function packInstallInputs(
  inputs: string[],
  files: Files | undefined,
  folder: SuiteFolder,
): Promise<Files> {
  const all = files ?? { text: {} };
  const openBlob: OpenBlob = async (hash) => folder.blobs.get(hash) as BlobContent;
  const entries = await unpackFiles(all, openBlob, () => false);
  const chosen = new Set(inputs.flatMap((input) => entriesNamedBy(input, entries)).map(({ path }) => path));
  const kept = await unpackFiles(all, openBlob, (path) => chosen.has(path));
  return { archive: folder.addBlob(await packFiles(kept.filter(({ path }) => chosen.has(path)))) };
}

function entriesNamedBy(input: string, entries: FileEntry[]): FileEntry[] {
  const name = posix.normalize(input).replace(/(?<=.)\/$/, '');
  const matchesGlob = picomatch([name, `${name}/**`], { dot: true, nonegate: true });
  const named = entries.filter(({ path }) => name === '.' || `${path}/`.startsWith(`${name}/`) || matchesGlob(path));
  if (named.length > 0) return named;
  const nearest = nearestName(
    name,
    entries.map(({ path }) => path),
  );
  const rule = 'Inputs are relative to files, which leave out credentials and, outside the suite, what git ignores.';
  throw new UsageError(`"${input}" is not among the version's files. ${nearest ? `Did you mean "${nearest}"?` : rule}`);
}
