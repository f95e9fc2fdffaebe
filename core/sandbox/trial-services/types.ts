import type { Duplex } from 'node:stream';
import type { Json } from '../../schemas/json.ts';
import type { Service, ServiceLog } from '../../schemas/services.ts';

/** A service with the id of its image, from `prepareImage`. */
export interface PreparedService {
  service: Service;
  image: string;
  /** The service with its credentials put back, and what hides them again in whatever it prints. */
  restored: Service;
  mask(text: string): string;
}

/**
 * A container beside one trial's sandbox. If it breaks, it breaks the sandbox with a Fault that shows its log, and every
 * method but `log` rejects with that Fault.
 */
export interface TrialService extends Readonly<Omit<PreparedService, 'image'>> {
  /** Fires once the service has broken or ended. */
  readonly closed: AbortSignal;
  /** What its `state` command prints, or undefined where it has none. */
  state(): Promise<Json | undefined>;
  /** A connection to its MCP port, or to the standard streams of a new MCP server. */
  connectMcp(): Promise<Duplex>;
  /** Where its MCP server has a port, starts counting the connections to it that `connectMcp` did not make. */
  watchMcpPort(): Promise<void>;
  strayConnections(): Promise<number>;
  /** Breaks it. `problem` continues the words "The service NAME". */
  fail(problem: string): Promise<never>;
  logSoFar(): Promise<string>;
  /** Ends its log, and gives it. */
  log(): Promise<ServiceLog>;
}
