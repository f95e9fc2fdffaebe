import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listUnignored } from '../../../core/suite/repository.ts';

const MAX_READ_BYTES = 256 * 1024;
const MAX_SOURCES = 500;
const NOT_THE_AGENT = /(^|\/)(\.|(node_modules|venv|tests?|__tests__|docs|examples)\/|test_)|\.(test|spec)\./;

/** How an agent seems to be installed and started. */
export interface Guess {
  /** The file that showed it. */
  sign: string;
  install?: { run: string; inputs?: string[] };
  command?: string;
  /** The port on which its framework listens by default, where it is a server. */
  port?: number;
  image?: string;
}

/** The files of a folder that `files` would give the agent. */
export class Project {
  readonly folder: string;
  /** The shallowest first. */
  readonly paths: string[];

  constructor(folder: string) {
    this.folder = folder;
    const depthOf = (path: string): number => path.split('/').length;
    this.paths = listUnignored(folder).sort((a, b) => depthOf(a) - depthOf(b));
  }

  /** Those of the names that are files or folders here. */
  existing(...names: string[]): string[] {
    return names.filter((name) => this.paths.some((path) => `${path}/`.startsWith(`${name}/`)));
  }

  /** Empty for a file that is missing or large. */
  read(path: string): string {
    const stats = lstatSync(join(this.folder, path), { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_READ_BYTES) return '';
    return new TextDecoder().decode(readFileSync(join(this.folder, path)));
  }

  *sources(name: RegExp): Generator<{ path: string; text: string }> {
    const paths = this.paths.filter((path) => name.test(path) && !NOT_THE_AGENT.test(path));
    for (const path of paths.slice(0, MAX_SOURCES)) yield { path, text: this.read(path) };
  }
}
