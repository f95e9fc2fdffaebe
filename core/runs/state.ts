import type { Control } from '../schemas/run.ts';
import type { Store } from '../store/store.ts';
import { minuteOf } from '../util/format.ts';
import { type RunEvent, transition } from './transition.ts';

/** Three of the heartbeats that a running workflow records. */
const INACTIVE_AFTER_MS = 90_000;

/**
 * The only writer of a run's control.json. Of two writers at one moment neither is lost. With no event it only records
 * that the run is active.
 */
export function applyEvents(store: Store, runId: string, ...events: RunEvent[]): Promise<Control> {
  return store.runs.updateControl(runId, (stored) => events.reduce(transition, stored));
}

/** A run's state as it should be shown. `updated_at` is when the run was last active. */
export async function readState(store: Store, runId: string): Promise<Control> {
  return stateAt(await store.runs.getControl(runId), Date.now());
}

/** A killed command or a terminated workflow cannot record its own end, so a run that has gone silent reads as stopped. */
export function stateAt(control: Control, now: number): Control {
  if (control.state !== 'running' || now - Date.parse(control.updated_at) < INACTIVE_AFTER_MS) return control;
  const since = `${minuteOf(control.updated_at)} UTC`;
  const reason = `It was last active at ${since}. It was killed or terminated, or no worker serves its queue.`;
  return transition(control, { type: 'stop', cause: 'inactive', reason });
}
