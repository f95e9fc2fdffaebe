import { spawnSync } from 'node:child_process';
import { closeSync, constants, mkdirSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { MKFIFO, NODE, SCRATCH } from './protocol.ts';
import { readBuffer, readFrom } from './streams.ts';
import { attempt } from './users.ts';

// Node gives a child sockets for its standard streams, and `echo > /dev/stderr` fails on a socket. So these are FIFOs.

const FOLDER = `${SCRATCH}/pipes`;
const BATCH = 6;
/** The most that a pipe can hold. */
const MAX_PIPE_BYTES = 2 ** 20;
/** Most commands end sooner, with all their output in the pipe, and so need no reader set up. */
const FOLLOW_AFTER_MS = 200;
let made = 0;

export interface Pipe {
  /** The command's end, to be closed once it has started. */
  descriptor: number;
  /** Called when the command has exited. */
  finish(): void;
}

/** Each user has a pool of its own, since a process can keep a handle on a FIFO that it once had. */
export class PipePool {
  readonly #free: string[] = [];

  /** After `finish`, what background processes write is dropped, so that they neither block nor get SIGPIPE. */
  output(onData: (data: Buffer) => void): Pipe {
    const path = this.#take();
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const descriptor = openSync(path, constants.O_WRONLY);
    let finished = false;
    let reader: Socket | undefined;
    const follow = (): void => {
      reader = readFrom(fd, (data) => finished || onData(data));
      reader.on('error', () => reader?.destroy()).on('end', () => this.#free.push(path));
    };
    const timer = setTimeout(follow, FOLLOW_AFTER_MS);
    const finish = (): void => {
      clearTimeout(timer);
      const hasEnded = !reader?.destroyed && drain(fd, onData);
      finished = true;
      if (reader) return;
      if (hasEnded) {
        closeSync(fd);
        this.#free.push(path);
      } else {
        follow();
      }
    };
    return { descriptor, finish };
  }

  #take(): string {
    const path = this.#free.pop();
    if (path) return path;
    mkdirSync(FOLDER, { recursive: true, mode: 0o700 });
    const paths = Array.from({ length: BATCH }, () => `${FOLDER}/${made++}`);
    const [loader, ...loaderArgs] = NODE.slice(0, -1) as [string, ...string[]];
    const { status, error } = spawnSync(loader, [...loaderArgs, MKFIFO, '-m', '666', ...paths], {
      stdio: 'ignore',
      uid: 0,
    });
    if (status !== 0) throw error ?? new Error('No pipe could be made');
    this.#free.push(...paths);
    return this.#take();
  }
}

/** Reads what the pipe holds now, and tells whether its last writer has gone. */
function drain(fd: number, onData: (data: Buffer) => void): boolean {
  for (let left = MAX_PIPE_BYTES; left > 0; ) {
    const bytes = attempt(() => readSync(fd, readBuffer));
    if (!bytes) return bytes === 0;
    onData(readBuffer.subarray(0, bytes));
    left -= bytes;
  }
  return false;
}

/** A file with no name, since opening a FIFO as /dev/stdin waits for a writer that may have gone. */
export function inputOf(data: Buffer): number {
  const path = `${FOLDER}/input`;
  writeFileSync(path, data);
  const descriptor = openSync(path, 'r');
  unlinkSync(path);
  return descriptor;
}
