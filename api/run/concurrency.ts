import { isOwnAgent, type Version } from '../../core/schemas/suite.ts';

/** A waiting sandbox takes far less. An own agent stays in memory throughout, and others only while a command runs. */
const MB_PER_TRIAL = { builtIn: 256, ownAgent: 512 };
const HIGHEST_CEILING = 128;

/** How far a concurrency that nobody chose may grow on an engine with this much memory. */
export function concurrencyCeiling(versions: readonly Version[], memoryMb: number): number {
  const perTrial = MB_PER_TRIAL[versions.some(isOwnAgent) ? 'ownAgent' : 'builtIn'];
  return Math.min(HIGHEST_CEILING, Math.ceil(memoryMb / perTrial));
}
