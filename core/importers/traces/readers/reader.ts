import type { Json } from '../../../schemas/json.ts';
import type { Observed } from '../trace-builder.ts';

/** A whole trace, or a part of one. It waits on disk, so `value` must be plain JSON. */
export interface Part<Value> {
  /** Joins the parts of a trace, in whichever files they are. A part without one is a whole trace. */
  traceId?: string;
  /** Of a whole trace, where the usual keys do not hold it. */
  name?: string;
  /** Telemetry also holds health checks, embeddings and the like. Graded, they would pass and raise every rate. */
  showsAgent: boolean;
  value: Value;
}

/** What a reader remembers from one line of a file to the next. */
export interface FileState {
  readonly name: string;
  /** The session that the file is the log of. A line that cannot be read leaves a gap in it. */
  session?: { id: string; lines: number; forkedFrom?: string };
}

/** One format of trace. To add one, write a file that exports this, and list it in `registry.ts`. */
export interface Reader<Value> {
  /** Undefined where the value is not of this format, and empty where it is but tells nothing of the agent. */
  partsIn(value: Json, file: FileState): Part<Value>[] | undefined;
  /** Takes the parts of one trace, in the order in which they were found. */
  read(values: readonly Value[]): Observed;
}
