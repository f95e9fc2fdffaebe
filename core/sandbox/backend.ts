import type { Duplex } from 'node:stream';
import type { SandboxPlan } from './plan.ts';

/**
 * Where a trial's containers run. Everything else that a sandbox does goes over the supervisor's stream, so it is the
 * same on every backend. Building and pulling images is not a backend's job.
 */
export interface SandboxBackend {
  /** Starts the supervisor in a fresh container, with no network and the plan's limits. */
  start(spec: ContainerSpec): Promise<RunningContainer>;
}

export interface ContainerSpec {
  runId: string;
  image: string;
  /** The read-only volume that holds the supervisor and its Node. */
  runtimeVolume: string;
  plan: SandboxPlan;
  /** Makes it the container of a service, which shares the loopback of a trial's container and nothing else. */
  beside?: { container: string; service: string };
}

export interface RunningContainer {
  readonly id: string;
  /** The supervisor's standard streams. Destroying it ends the container. */
  readonly stream: Duplex;
  /** Returns a function that sorts the chunks read from `stream` into the two outputs. */
  splitOutput(onStdout: (data: Buffer) => void, onStderr: (data: Buffer) => void): (chunk: Buffer) => void;
  /** What it has written on top of its image. */
  bytesWritten(signal: AbortSignal): Promise<number>;
  /** To be asked once the stream has closed by itself. */
  causeOfDeath(): Promise<'out_of_memory' | 'unknown'>;
  /** Returns at once. The removal goes on in the background. */
  remove(): void;
}
