import { chmodSync, chownSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { kindOf } from './guard/file-kinds.ts';
import { type ListedFolder, Listing, readStamp } from './listing.ts';
import { MOUNT_LINKS, MOUNT_LINKS_FOLDER } from './protocol.ts';
import { appendSealed, SealedFiles } from './sealed.ts';

// A shared workspace is an overlay over a volume that was filled once. See core/sandbox/workspace-volumes.ts.

const SEALED_FOLDER = '.passk-sealed';
const INDEX = 'index';
/** The files that the guards protect, one after another. */
const COPIES = 'copies';

interface Index {
  /** An overlay's root has the owner and mode of its upper folder, so each trial sets them. */
  root: { uid: number; gid: number; mode: number };
  folders: ListedFolder[];
}

export interface SharedWorkspace {
  index: ListedFolder[];
  readCopy(start: number, bytes: number): Buffer;
}

/** For the container that has filled the volume, and that is to become the image of the trials that share it. */
export function shareWorkspace(root: string): void {
  const listed = [...new Listing(root).folders()];
  const folders = listed.some(({ isCutShort }) => isCutShort) ? [] : listed;
  const sealed = `${root}/${SEALED_FOLDER}`;
  let start = 0;
  mkdirSync(sealed);
  appendSealed(COPIES, Buffer.alloc(0), sealed);
  for (const file of folders.flatMap(({ files }) => files)) {
    const [path, stamp] = file;
    file[2] = kindOf(path) ?? null;
    const { bytes, isLink } = readStamp(stamp);
    if (!file[2] || isLink) continue;
    appendSealed(COPIES, readFileSync(`${root}/${path}`), sealed);
    file[3] = start;
    start += bytes;
  }
  const { uid, gid, mode } = statSync(root);
  appendSealed(INDEX, Buffer.from(JSON.stringify({ root: { uid, gid, mode }, folders } satisfies Index)), sealed);
  for (const link of Object.values(MOUNT_LINKS)) {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(root, link);
  }
}

/** Leaves nothing of passk's own in the workspace. */
export function openSharedWorkspace(root: string): SharedWorkspace {
  const folder = `${root}/${SEALED_FOLDER}-opened`;
  // A kernel may mount an overlay without the features that it was asked for, so no trial starts unless a rename works.
  renameSync(`${root}/${SEALED_FOLDER}`, folder);
  const sealed = new SealedFiles([INDEX, COPIES], folder);
  const index: Index = JSON.parse(sealed.read(INDEX).toString());
  chownSync(root, index.root.uid, index.root.gid);
  chmodSync(root, index.root.mode);
  rmSync(MOUNT_LINKS_FOLDER, { recursive: true });
  return { index: index.folders, readCopy: (start, bytes) => sealed.read(COPIES, start, bytes) };
}
