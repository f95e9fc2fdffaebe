import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type Dockerode from 'dockerode';
import { Capture } from '../../sandbox-images/supervisor/capture.ts';
import { packStream, type StreamedEntry } from '../util/archive.ts';
import type { Containers } from './containers.ts';
import { demultiplexer } from './demultiplex.ts';

const KEPT_LOG_BYTES = 64 * 1024;

export interface ScriptEnd {
  container: Dockerode.Container;
  exitCode: number;
  log: string;
}

/** Runs a container to its end, with `files` put at its root first. It is removed once `use` is done with it. */
export async function runScript<T>(
  containers: Containers,
  script: {
    options: Dockerode.ContainerCreateOptions;
    files: Iterable<StreamedEntry> | AsyncIterable<StreamedEntry>;
    onOutput?(data: Buffer): void;
  },
  use: (end: ScriptEnd) => Promise<T> | T,
): Promise<T> {
  const { container, stream } = await containers.launch(script.options, (created) =>
    created.putArchive(Readable.from(packStream(script.files)), { path: '/' }),
  );
  try {
    const log = new Capture(KEPT_LOG_BYTES);
    const keep = (data: Buffer): void => {
      log.add(data);
      script.onOutput?.(data);
    };
    await finished(stream.on('data', demultiplexer(keep, keep)), { writable: false });
    const { StatusCode: exitCode } = await container.wait();
    return await use({ container, exitCode, log: log.bytes().toString() });
  } finally {
    stream.destroy();
    containers.remove(container.id);
  }
}

export function tailOf(log: string): string {
  return log.trimEnd().split('\n').slice(-30).join('\n').slice(-4000);
}
