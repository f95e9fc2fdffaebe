import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { findTemporal } from '../../core/local/temporal.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { startViewer, type ViewerOptions } from '../../viewer/server.ts';
import { wholeNumber } from '../flags.ts';

const USUAL_PORT = 7275;

export default function view(command: Command): void {
  command
    .argument(
      '[run]',
      'the run to open: an id, a unique prefix of one, or "latest" (default: the list, or the only run)',
    )
    .option(
      '--port <number>',
      `the port on 127.0.0.1 (default: ${USUAL_PORT}, or any free one)`,
      wholeNumber(0, 65_535),
    )
    .option('--json', 'print the address as JSON')
    .action(async (reference: string | undefined, options: { port?: number; json?: boolean }) => {
      const store = await connectStore();
      const ids = reference === undefined ? await store.runs.listIds() : [(await store.runs.resolve(reference)).run_id];
      const home = await listen({ store, findTemporal }, options.port);
      const url = ids.length === 1 ? `${home}#/run?run=${ids[0]}` : home;
      console.log(options.json ? JSON.stringify({ url }) : url);
      console.error('The viewer runs until you press Ctrl+C.');
    });
}

async function listen(sources: Omit<ViewerOptions, 'port'>, port: number | undefined): Promise<string> {
  try {
    return await startViewer({ ...sources, port: port ?? USUAL_PORT });
  } catch (cause) {
    const { syscall, code } = cause as NodeJS.ErrnoException;
    if (syscall !== 'listen') throw cause;
    if (port === undefined) return startViewer({ ...sources, port: 0 });
    const why = code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${code})`;
    throw new UsageError(`Port ${port} ${why}. Give another with --port, or leave that out.`, { cause });
  }
}
