import type { CallOptions, ModelCall, ModelResponse, Models } from '../models/types.ts';
import type { Sandbox } from '../sandbox/types.ts';
import type { OpenBlob, ReadBlob } from '../schemas/files.ts';
import type { Json } from '../schemas/json.ts';
import type { ImagePart, MeteredReply } from '../schemas/model.ts';
import type { NoteCode } from '../schemas/notes.ts';
import type { Version } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';
import type { HttpReply } from '../tools/routes/reply.ts';
import type { RoutedCall } from '../tools/routes/router.ts';
import type { ListedTool } from '../tools/source.ts';

export interface ToolAnswer {
  text: string;
  image?: ImagePart;
  isError: boolean;
}

/**
 * An agent's only way to a model or to the task's tools. It counts, limits and traces every call. Once the trial is
 * stopped, `signal` fires and every call rejects with its reason.
 */
export interface Referee {
  readonly signal: AbortSignal;
  readonly tools: readonly ListedTool[];
  /** Each tool call in the reply becomes a step. Results of private tools are read from later requests. */
  callModel(call: ModelCall): Promise<ModelResponse>;
  /** `name` is the suite's or the model's form. A call that a reply has already proposed counts once. */
  callTool(name: string, args: Json): Promise<ToolAnswer>;
  /** A request to a route. It is a step only where no call of the model's is under way. */
  callRoute(call: RoutedCall, request: { method: string; url: string }): Promise<HttpReply>;
  /** A provider call that is metered but is no step, such as embeddings. */
  callAside<T extends Omit<MeteredReply, 'reply'>>(
    model: string,
    send: (models: Models, options: CallOptions) => Promise<T>,
  ): Promise<T>;
  /** Adds a note to the trace: free text for people, or one of the notes that grading reads. */
  note(note: string | { code: NoteCode }): void;
  /** The same, unless the trace has that note already. */
  noteOnce(note: string | { code: NoteCode }): void;
  /** For waiting that is not the agent's time. */
  offClock<T>(work: () => Promise<T>): Promise<T>;
  /** Whether the worker or the engine has been frozen during the trial. */
  readonly sawFreeze: boolean;
  /** Ends the trial. The first reason stands. */
  stop(reason: unknown): void;
}

export interface AgentContext {
  referee: Referee;
  sandbox: Sandbox;
  version: Version;
  task: Pick<Task, 'task_id' | 'history' | 'attachments'>;
  trial: number;
  readBlob: ReadBlob;
  openBlob: OpenBlob;
}

export interface Agent {
  /** Takes one user turn and gives the answer. Rejects with an AgentStop where the agent crashed. */
  respond(text: string): Promise<string>;
  /** Called once, however the trial ended, after the agent's processes are killed or left to a verifier. */
  finish?(): void;
  /** Its standard error. It waits for the agent's processes to end. */
  log?(): Promise<Buffer>;
  /** For an agent that may have tools of its own: whether it has connected to the task's. */
  usedTaskTools?(): boolean;
}
