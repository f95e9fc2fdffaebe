import type { WorkOrder } from '../../activities/bookkeeping.ts';
import { ensureTemporal } from '../../core/local/index.ts';
import { shareImagesOf } from '../../core/runs/push-suite.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { type Control, isLive, type Run, type Settings, setGoing } from '../../core/schemas/run.ts';
import { type Attendance, attend, type Parting } from './attend.ts';
import { spawnAttendant } from './background.ts';
import type { Host } from './host.ts';
import { type Launch, Launches } from './launches.ts';

export interface DriveOptions extends Pick<WorkOrder, 'take' | 'shards'> {
  /** What changes from the run's stored settings. */
  settings: Partial<Settings>;
  /** A queue of standing workers. Without it this command, or its background process, is the worker. */
  queue?: string;
  detach?: boolean;
  /** Throws where this process could not run the trials. Called only if it is to be their worker. */
  checkHost?: () => Promise<void>;
}

/**
 * Joins the run's workflow, or starts one where none is polled, and unless detached stays until it has ended. `found` is
 * the state in which the command found the run: a pause or cancel that has come since then stands.
 */
export async function driveRun(host: Host, run: Run, found: Control['state'], options: DriveOptions): Promise<void> {
  for (let from = found; (await joinOrStart(host, run, from, options)) === 'deserted'; from = 'running') {
    const { state } = await host.store.runs.getControl(run.run_id);
    if (state !== 'running') return;
    console.error(`The command that ran ${run.run_id} is gone, so this one takes over.`);
  }
}

async function joinOrStart(
  host: Host,
  run: Run,
  from: Control['state'],
  options: DriveOptions,
): Promise<Parting | undefined> {
  await using launches = new Launches(await ensureTemporal(), run);
  const open = await launches.find();
  const polled = open !== undefined && (await launches.isPolled(open));
  const joined = polled ? await join(host, run, launches, open, options) : undefined;
  if (joined) return options.detach ? undefined : await attend(host, run, launches, joined);

  if (options.queue) await shareImagesOf(host.store, run, () => host.engine());
  else await options.checkHost?.();
  const queue = options.queue ?? host.ownQueue;
  const { state } = await host.store.runs.updateControl(run.run_id, (control) => ({
    ...options.settings,
    queue,
    ...setGoing(control, from),
  }));
  if (state === 'cancelled') return undefined;
  using attendant = options.detach ? spawnAttendant(run) : undefined;
  const pid = options.queue ? undefined : (attendant ?? process).pid;
  const execution = await launches.start(options, { queue, pid, replace: open !== undefined && !polled });
  if (options.detach) return undefined;
  return await attend(
    host,
    run,
    launches,
    execution ? { queue, execution, order: options, role: 'launched' } : { queue, role: 'watching' },
  );
}

/** Undefined where the workflow was already ending: it has then ended, and a new one can start. */
async function join(
  { store }: Host,
  { run_id }: Run,
  launches: Launches,
  launch: Launch,
  options: DriveOptions,
): Promise<Attendance | undefined> {
  if (launches.isForeign(launch)) {
    throw new UsageError(
      `A run of another store is going on under the id ${run_id}. Choose another --run-id, or wait.`,
    );
  }
  const { state } = await store.runs.getControl(run_id);
  if (!isLive({ state })) {
    await launches.awaitEnd(launch.execution);
    return undefined;
  }
  if (options.take === 'errored') {
    throw new UsageError(
      `Run ${run_id} is still ${state}. Retry once it has ended, or end it with \`passk cancel ${run_id}\`.`,
    );
  }
  await store.runs.updateControl(run_id, (control) =>
    isLive(control) ? { ...options.settings, state: 'running' } : {},
  );
  // Whatever the store says: the workflow may have been paused and have yet to record it.
  await launches.signal('resume');
  return { queue: launch.queue, execution: launch.execution, role: state === 'paused' ? 'resumed' : 'watching' };
}
