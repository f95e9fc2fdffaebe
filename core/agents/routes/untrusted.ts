import type { Referee } from '../types.ts';

/** A handshake also breaks off when the agent is killed, which says nothing about what it trusts. */
export function noteUntrusted(referee: Referee): void {
  if (!referee.signal.aborted) referee.noteOnce({ code: 'certificate_refused' });
}
