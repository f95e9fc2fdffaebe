import { lstatSync, opendirSync, type Stats } from 'node:fs';
import { attempt } from './users.ts';

export interface Found {
  /** Relative to the root of the walk. */
  path: string;
  stats: Stats;
}

/** How names are read. One that is not UTF-8 is found only as `latin1`, which has a character for each byte. */
type NameEncoding = 'utf8' | 'latin1';

/** Lists a tree, shallowest first. It follows no link, and skips what cannot be read. */
export function* walk(root: string, encoding?: NameEncoding): Generator<Found> {
  const folders = [''];
  for (const folder of folders) {
    for (const found of entriesIn(root, folder, encoding)) {
      yield found;
      if (found.stats.isDirectory()) folders.push(`${found.path}/`);
    }
  }
}

/** `folder` is relative to `root`, and is empty or ends in a slash. */
export function* entriesIn(root: string, folder: string, encoding: NameEncoding = 'utf8'): Generator<Found> {
  const whole = (path: string): string | Buffer =>
    encoding === 'utf8' ? `${root}/${path}` : Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, encoding)]);
  const open = attempt(() => opendirSync(whole(folder), { encoding }));
  if (!open) return;
  try {
    for (let entry = attempt(() => open.readSync()); entry; entry = attempt(() => open.readSync())) {
      const path = folder + entry.name;
      const stats = attempt(() => lstatSync(whole(path)));
      if (stats) yield { path, stats };
    }
  } finally {
    open.closeSync();
  }
}
