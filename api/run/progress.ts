import { setTimeout as sleep } from 'node:timers/promises';
import { endedIn, type Progress } from '../../core/schemas/progress.ts';
import { isOwnQueue } from '../../core/schemas/queues.ts';
import { usd } from '../../core/util/format.ts';
import { printable } from '../../core/util/text.ts';
import type { Launches } from './launches.ts';
import { duration } from './words.ts';

type Live = Progress & { in_flight: number };

const POLL_MS = { terminal: 500, plain: 5_000 };
const PLAIN_LINE_MS = 10_000;
const BAR_WIDTH = 20;
/** The pace is taken over this long, so that a pause or a slow start soon stops bearing on the time left. */
const PACE_WINDOW_MS = 120_000;
const CLEAR_LINE = '\r\x1b[K';

export interface ShownProgress {
  /** How many trials had ended when the run last answered. */
  ended(): number | undefined;
  stop(): void;
}

/** A live bar on a terminal, and plain lines elsewhere, all on standard error. */
export function showProgress(launches: Pick<Launches, 'progress'>, queue: string): ShownProgress {
  const isLive = process.stderr.isTTY && process.env.TERM !== 'dumb' && !process.env.CI;
  const stopping = new AbortController();
  const secondsLeft = createEstimate();
  let shown = { at: Date.now(), state: 'running' };
  let ended: number | undefined;

  function show(progress: Live | undefined): void {
    const state = progress ? stateOf(progress) : 'silent';
    const line = progress ? describe(progress, secondsLeft(progress)) : silence(queue);
    if (isLive) {
      const fitted = `${progress ? `${bar(progress)} ` : ''}${line}`.slice(0, (process.stderr.columns || 80) - 1);
      process.stderr.write(CLEAR_LINE + fitted);
    }
    const isDue = state === 'running' && Date.now() - shown.at >= PLAIN_LINE_MS;
    if (state === shown.state && !isDue) return;
    if (!isLive) console.error(line);
    shown = { at: Date.now(), state };
  }

  async function poll(): Promise<void> {
    for (;;) {
      await sleep(isLive ? POLL_MS.terminal : POLL_MS.plain, undefined, { signal: stopping.signal });
      const progress = await launches.progress();
      if (progress) ended = endedIn(progress);
      if (!stopping.signal.aborted && progress?.state !== 'finished') show(progress);
    }
  }
  // It ends only by being stopped.
  poll().catch(() => {});

  return {
    ended: () => ended,
    stop() {
      if (isLive && !stopping.signal.aborted) process.stderr.write(CLEAR_LINE);
      stopping.abort();
    },
  };
}

function stateOf({ state, in_flight }: Live): string {
  return state === 'paused' && in_flight === 0 ? 'idle' : state;
}

function silence(queue: string): string {
  if (isOwnQueue(queue)) return 'Waiting for Temporal or the store to answer';
  return `No worker answers. Start one with: passk worker --queue ${printable(queue)}`;
}

function describe(progress: Live, secondsLeft: number | undefined): string {
  const { planned, passed, failed, errored, in_flight, spent_usd, state } = progress;
  const parts = [
    `${endedIn(progress)}/${planned}`,
    state !== 'running' && state,
    `${passed} passed`,
    `${failed} failed`,
    errored > 0 && `${errored} errored`,
    spent_usd > 0 && usd(spent_usd),
    state === 'running' && secondsLeft !== undefined && `${duration(secondsLeft)} left`,
    `${in_flight} in flight`,
  ];
  return parts.filter(Boolean).join(' · ');
}

function bar(progress: Live): string {
  const filled = Math.min(BAR_WIDTH, Math.floor((BAR_WIDTH * endedIn(progress)) / progress.planned));
  return '█'.repeat(filled) + '░'.repeat(BAR_WIDTH - filled);
}

function createEstimate(): (progress: Live) => number | undefined {
  let samples: { at: number; ended: number }[] = [];
  return (progress) => {
    const now = { at: Date.now(), ended: endedIn(progress) };
    // The last sample before the latest result stays, so that trials longer than the window still give a pace.
    const lastBehind = samples.findLast((sample) => sample.ended < now.ended);
    const isKept = (sample: typeof now): boolean => sample === lastBehind || now.at - sample.at < PACE_WINDOW_MS;
    samples = progress.state === 'running' ? [...samples.filter(isKept), now] : [];
    const [first = now] = samples;
    if (first.ended >= now.ended) return undefined;
    return ((progress.planned - now.ended) * (now.at - first.at)) / (now.ended - first.ended) / 1_000;
  };
}
