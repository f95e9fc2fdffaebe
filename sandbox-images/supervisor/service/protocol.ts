import type { Layout } from '../protocol.ts';

/** A text for the image's shell, or a program and its arguments. */
export type CommandLine = string | string[];

export interface ServiceLayout extends Layout {
  /** Whether the workdir holds the service's `files`, and so becomes its user's. */
  ownsWorkdir: boolean;
  /** The names of the trial's services. */
  hostNames: string[];
  memoryBytes: number;
  diskBytes: number;
  volumes: string[];
}

export interface ServiceStart {
  entrypoint: string[];
  command: CommandLine;
  ready: CommandLine | undefined;
  /** The service is not ready until this port accepts connections. */
  port: number | undefined;
  /** Whether its command is known to listen on some port once it has started. */
  listens: boolean;
  readySeconds: number;
}

/** The methods of a supervisor that runs a service, by their parameters. */
export interface ServiceMethods {
  openService: ServiceLayout;
  startService: ServiceStart;
  runInService: { command: string; timeoutSeconds: number; maxOutputBytes: number };
  /** Gives the listener a connection to a loopback port, or to the standard streams of a new command. */
  connectService: { listener: number; to: { port: number } | { command: string } };
  /** Starts counting the connections to a port that `connectService` did not make. */
  watchPort: { port: number };
  strayConnections: Record<string, never>;
  readLog: Record<string, never>;
  /** Whatever the service writes afterwards is dropped. */
  finishLog: Record<string, never>;
}

export type ServiceCall = {
  [Name in keyof ServiceMethods]: { type: 'call'; id: number; method: Name; params: ServiceMethods[Name] };
}[keyof ServiceMethods];
