// biome-ignore lint/suspicious/noExplicitAny: an author who gives no types must still be able to use arguments and state
type Untyped = Record<string, any>;

/** The one argument of a grader. Reading a part that the trace does not show ends the grader without a verdict. */
export interface Trial<State = Untyped> {
  task: {
    task_id: string;
    input: string;
    description: string | null;
    category: string | null;
    difficulty: string | null;
    tags: string[];
    /** The place for a task's own data, such as a reference answer. */
    metadata: Untyped;
    expect: Untyped;
  };
  /** The agent's last reply. It is empty where the agent was stopped before it gave one. */
  answer: string;
  /** What was said, in order. Tool calls are in `calls`. */
  messages: { role: 'system' | 'user' | 'assistant'; content: string }[];
  calls: {
    tool: string;
    arguments: Untyped;
    /** The text that the agent got back, or null where it got none. */
    result: string | null;
    /** `ok`, or why the call failed, such as `tool_error` or `invalid_arguments`. */
    outcome: string;
    step: number;
  }[];
  /** The tools' state at the end, by fixture name. */
  state: State;
  /** The text of each file that the agent added or changed, by path. A deleted file is null. */
  files: Record<string, string | null>;
}

/** A verdict, a score from 0 to 1, or either or both with a reason. */
export type Grade =
  boolean | number | { pass: boolean; score?: number; reason?: string } | { score: number; reason?: string };

/** A function that a task names under `graders`. */
export type Grader<State = Untyped> = (trial: Trial<State>) => Grade | Promise<Grade>;
