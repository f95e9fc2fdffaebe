import type { RunProgress } from '../api/run/options.ts';
import { endedIn } from '../core/schemas/progress.ts';
import { usd } from '../core/util/format.ts';
import { clearStatusLine, printNotice, showStatusLine } from './output.ts';

const PLAIN_LINE_MS = 10_000;
const BAR_WIDTH = 20;
/** The pace is taken over this long, so that a pause or a slow start soon stops bearing on the time left. */
const PACE_WINDOW_MS = 120_000;

/** Shows progress on standard error: as a live bar on a terminal, and as a line now and then elsewhere. */
export function showProgress(): { everyMs: number; show(progress: RunProgress): void; stop(): void } {
  const isLive = process.stderr.isTTY && process.env.TERM !== 'dumb' && !process.env.CI;
  const secondsLeft = createEstimate();
  let shown = { at: Date.now(), state: 'running' };
  let isStopped = false;
  return {
    everyMs: isLive ? 500 : 5_000,
    show(progress) {
      if (isStopped || progress.state === 'finished') return;
      const [state, line] = [stateOf(progress), describe(progress, secondsLeft(progress))];
      if (isLive) return showStatusLine(`${bar(progress)} ${line}`);
      if (state === shown.state && (state !== 'running' || Date.now() - shown.at < PLAIN_LINE_MS)) return;
      printNotice(line);
      shown = { at: Date.now(), state };
    },
    stop() {
      isStopped = true;
      clearStatusLine();
    },
  };
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function stateOf({ state, in_flight }: RunProgress): string {
  return state === 'paused' && in_flight === 0 ? 'idle' : state;
}

function describe(progress: RunProgress, secondsLeft: number | undefined): string {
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

function bar(progress: RunProgress): string {
  const filled = Math.min(BAR_WIDTH, Math.floor((BAR_WIDTH * endedIn(progress)) / progress.planned));
  return '█'.repeat(filled) + '░'.repeat(BAR_WIDTH - filled);
}

function createEstimate(): (progress: RunProgress) => number | undefined {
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
