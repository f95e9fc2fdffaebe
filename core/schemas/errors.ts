/** Bad usage or input, found before anything was started. The message names the place and the fix. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

export const FAULT_SOURCES = ['setup', 'provider', 'judge', 'sandbox', 'store', 'worker'] as const;
export type FaultSource = (typeof FAULT_SOURCES)[number];

/**
 * What can help after a fault. `retry`: another attempt at the trial. `give_up`: nothing for now, so the trial is
 * errored. `stop_run`: every trial would meet the same, as with a bad key or spent quota.
 */
export type Remedy = 'retry' | 'give_up' | 'stop_run';

/** The infrastructure, the provider or the judge broke. Never the agent's doing, so never a score. */
export class Fault extends Error {
  override readonly name = 'Fault';
  readonly source: FaultSource;
  readonly remedy: Remedy;

  constructor(message: string, options: { source: FaultSource; remedy: Remedy; cause?: unknown }) {
    super(message, { cause: options.cause });
    this.source = options.source;
    this.remedy = options.remedy;
  }
}

export const STOP_REASONS = [
  'finished',
  'max_steps',
  'max_seconds',
  'max_tokens',
  'max_cost',
  'crashed',
  'out_of_memory',
  'max_output_tokens',
  'refused',
] as const;
export type StopReason = (typeof STOP_REASONS)[number];

/** The agent reached a limit or broke itself. The trial ends with a result, and is never run again. */
export class AgentStop extends Error {
  override readonly name = 'AgentStop';
  readonly reason: Exclude<StopReason, 'finished'>;

  constructor(reason: Exclude<StopReason, 'finished'>, message: string) {
    super(message);
    this.reason = reason;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}
