/** What a zod object has in common with other Standard Schemas, so that these types need no zod of their own. */
interface SchemaOf<Args> {
  readonly '~standard': { readonly types?: { readonly output: Args } | undefined };
}

interface ObjectSchema {
  type: 'object';
  [keyword: string]: unknown;
}

// biome-ignore lint/suspicious/noExplicitAny: an author who gives no types must still be able to use arguments and state
type Untyped = Record<string, any>;

/** One tool of a suite's `tools.ts`. */
export interface Tool<Args = Untyped, State = Untyped> {
  description: string;
  /** An `irreversible` call is what `irreversible_actions_require` and the `recovery` check look at. */
  effect: 'read' | 'write' | 'irreversible';
  /** Added to the trial's cost for each call. */
  cost_usd?: number;
  /** The real API's address, at which the tool also answers: `POST https://api.example.com/v1/orders/:order/refunds`. */
  http?: string;
  /** A call of this tool counts as a request to approve a call of these tools. `run` is told the task's decision. */
  approves?: string | string[];
  /** JSON Schema, or a zod object. */
  parameters: ObjectSchema | SchemaOf<Args>;
  /** `state` holds this trial's copy of the fixtures, by name. The result must be JSON; what is thrown goes to the agent. */
  run(args: Args, context: { state: State; approved?: boolean }): unknown;
}

/** The default export of `tools.ts`: tools by name. */
export type Tools<State = Untyped> = Record<string, Tool<Untyped, State>>;
