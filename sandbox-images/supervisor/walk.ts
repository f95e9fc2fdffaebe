import { lstatSync, opendirSync, type Stats } from 'node:fs';
import { attempt } from './users.ts';

const MAX_PATH_LENGTH = 1024;

export interface Found {
  /** Relative to the root of the walk. */
  path: string;
  stats: Stats;
}

/** Lists a tree, shallowest first. It follows no link, and skips what cannot be read. */
export function* walk(root: string, enter: (path: string, stats: Stats) => boolean = () => true): Generator<Found> {
  const folders = [''];
  for (const folder of folders) {
    for (const name of namesIn(`${root}/${folder}`)) {
      const path = folder + name;
      const stats = attempt(() => lstatSync(`${root}/${path}`));
      if (!stats) continue;
      yield { path, stats };
      if (stats.isDirectory() && path.length < MAX_PATH_LENGTH && enter(path, stats)) folders.push(`${path}/`);
    }
  }
}

function* namesIn(path: string): Generator<string> {
  const folder = attempt(() => opendirSync(path));
  if (!folder) return;
  try {
    for (let entry = attempt(() => folder.readSync()); entry; entry = attempt(() => folder.readSync())) {
      yield entry.name;
    }
  } finally {
    folder.closeSync();
  }
}
