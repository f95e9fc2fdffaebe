import { lstatSync, opendirSync, type Stats } from 'node:fs';
import { attempt } from './users.ts';

export interface Found {
  /** Relative to the root of the walk. */
  path: string;
  stats: Stats;
}

/** Lists a tree, shallowest first. It follows no link, and skips what cannot be read. */
export function* walk(root: string): Generator<Found> {
  const folders = [''];
  for (const folder of folders) {
    for (const found of entriesIn(root, folder)) {
      yield found;
      if (found.stats.isDirectory()) folders.push(`${found.path}/`);
    }
  }
}

/** `folder` is relative to `root`, and is empty or ends in a slash. */
export function* entriesIn(root: string, folder: string): Generator<Found> {
  const open = attempt(() => opendirSync(`${root}/${folder}`));
  if (!open) return;
  try {
    for (let entry = attempt(() => open.readSync()); entry; entry = attempt(() => open.readSync())) {
      const path = folder + entry.name;
      const stats = attempt(() => lstatSync(`${root}/${path}`));
      if (stats) yield { path, stats };
    }
  } finally {
    open.closeSync();
  }
}
