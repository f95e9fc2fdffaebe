import type { Control, Settings, StopCause } from '../schemas/run.ts';

// Workflows import this file, so it must stay free of Node and of libraries.

export type RunEvent =
  /**
   * A command or workflow is about to run trials. `found` is the state that it saw when it began: a pause or cancel
   * that has arrived since then wins. Without `found`, the run starts from any state.
   */
  | { type: 'start'; queue: string; found?: Control['state']; settings?: Partial<Settings> }
  /** Continues a run whose workflow is still open. */
  | { type: 'resume'; settings?: Partial<Settings> }
  | { type: 'pause' }
  | { type: 'cancel' }
  | { type: 'stop'; cause: StopCause; reason: string }
  /** The workflow has no trial left to run. `complete` means that no trial is errored or pending. */
  | { type: 'finish'; complete: boolean };

export const TERMINATED: RunEvent = { type: 'stop', cause: 'terminated', reason: 'Its workflow was terminated.' };

type State = Pick<Control, 'state' | 'reason' | 'cause'>;

/** The one rule for how a run's state changes. It returns the same object for an event that it ignores. */
export function transition<Current extends State>(current: Current, event: RunEvent): Current {
  const enter = (state: Control['state']): Current => ({ ...current, state, reason: null, cause: null });
  const { state } = current;
  switch (event.type) {
    case 'start': {
      const overruled = (state === 'paused' || state === 'cancelled') && state !== (event.found ?? state);
      return { ...(overruled ? current : enter('running')), ...event.settings, queue: event.queue };
    }
    case 'resume':
      return isLive(current) ? { ...enter('running'), ...event.settings } : current;
    case 'pause':
      return state === 'running' ? enter('paused') : current;
    case 'cancel':
      return state === 'cancelled' || state === 'finished' ? current : enter('cancelled');
    case 'stop':
      return isLive(current) ? { ...enter('stopped'), cause: event.cause, reason: event.reason } : current;
    case 'finish':
      return isLive(current) || event.complete ? enter('finished') : current;
  }
}

/** Whether no trial of the run may start. */
export function isHalted({ state }: Pick<Control, 'state'>): boolean {
  return state === 'paused' || state === 'cancelled' || state === 'stopped';
}

/** Whether the run has yet to end. */
export function isLive({ state }: Pick<Control, 'state'>): boolean {
  return state === 'running' || state === 'paused';
}
