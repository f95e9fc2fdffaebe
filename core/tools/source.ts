import type { Sandbox } from '../sandbox/types.ts';
import type { OpenBlob, ReadBlob } from '../schemas/files.ts';
import type { Json, JsonObject } from '../schemas/json.ts';
import type { ImagePart } from '../schemas/model.ts';
import type { Task } from '../schemas/task.ts';
import type { Effect, ToolSpec } from '../schemas/tools.ts';
import type { ToolCallEvent } from '../schemas/trace.ts';
import type { HttpReply } from './routes/reply.ts';

/** `effect` is null where the source does not know it. */
export type ListedTool = Omit<ToolSpec, 'effect'> & { effect: Effect | null };

/** What a route needs beyond a result's text: the value itself, an error's status, or a whole recorded reply. */
export interface RouteReply {
  value?: Json;
  status?: number;
  recorded?: HttpReply;
}

/** `result` is what the agent is told. `image` goes to the agent beside it. Neither it nor `reply` is traced. */
export type ToolResult = Pick<ToolCallEvent, 'outcome'> &
  Partial<Pick<ToolCallEvent, 'approved'>> & { result: string; image?: ImagePart; reply?: RouteReply };

/**
 * Where some of one trial's tools come from. The toolbox validates arguments, injects the task's faults and counts
 * costs for every source alike.
 */
export interface ToolSource {
  /** passk's own tools are offered only where the task asks for them or has no others. */
  builtIn?: boolean;
  /** Known before the sandbox is up, since the first model call does not wait for it. */
  list(): readonly ListedTool[];
  /** Runs before the agent does, if the task offers one of this source's tools. */
  start?(sandbox: Sandbox): Promise<void>;
  call(name: string, args: JsonObject, sandbox: Sandbox): Promise<ToolResult>;
  /** Addresses at which it also answers requests that match no route. `name` is then the method and the URL. */
  unrouted?: { origins: readonly string[]; call(name: string, args: JsonObject): ToolResult };
  /** Its part of the trace's `final_state`, once the agent has gone. */
  state?(sandbox: Sandbox): Promise<JsonObject>;
  /** Waits for calls that the agent did not wait for. The source bounds their time. */
  settle?(): Promise<void>;
}

export interface ToolContext {
  task: Task;
  /** The suite's tools, as the run froze them, and the blob that holds their code. */
  described: readonly ToolSpec[];
  bundle: string | undefined;
  readBlob: ReadBlob;
  openBlob: OpenBlob;
}

/** Undefined where the task has no use for the source. */
export type OpenToolSource = (context: ToolContext) => Promise<ToolSource | undefined>;
