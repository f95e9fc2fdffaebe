import { setInterval as every } from 'node:timers/promises';
import { notice } from '../../core/util/context.ts';

/** Silence is counted in checks and not by the clock, so that a machine that was asleep sees no outage. */
const MISSED_CHECKS = { notice: 4, giveUp: 40 };

/** Tells the user when a service goes silent and when it is back. Resolves once it has been silent for too long. */
export async function waitForOutage(
  service: string,
  probe: () => Promise<unknown>,
  { signal, checkMs = 3_000 }: { signal: AbortSignal; checkMs?: number },
): Promise<string> {
  let missed = 0;
  let _pending: Promise<void> | undefined;
  const seconds = (checks: number): number => (checks * checkMs) / 1_000;
  function onAnswer(): void {
    if (missed >= MISSED_CHECKS.notice && !signal.aborted) notice(`${service} answers again.`);
    missed = 0;
  }
  for await (const _tick of every(checkMs, undefined, { signal })) {
    if (++missed === MISSED_CHECKS.giveUp) break;
    if (missed === MISSED_CHECKS.notice) {
      notice(`${service} does not answer. Waiting for up to ${seconds(MISSED_CHECKS.giveUp)} s.`);
    }
    _pending ??= probe()
      .then(onAnswer, () => {})
      .finally(() => {
        _pending = undefined;
      });
  }
  return `${service} has not answered for ${seconds(missed)} s.`;
}
