import type { ModelCall } from '../models/types.ts';
import { argumentErrors, argumentsOf } from '../schemas/arguments.ts';
import { canonicalJson, type Json, type JsonObject } from '../schemas/json.ts';
import { type ToolCallPart, textOf } from '../schemas/model.ts';
import type { Constraints } from '../schemas/task.ts';
import { isWorkspaceTool, UNANSWERED, wireName } from '../schemas/tools.ts';
import type { ToolCallEvent, TraceEvent } from '../schemas/trace.ts';
import type { RoutedCall } from '../tools/routes/router.ts';
import { MAX_RESULT_LENGTH, type Toolbox } from '../tools/toolbox.ts';
import { clip } from '../util/text.ts';
import { likeliestCause } from './cause.ts';
import type { AgentClock } from './clock.ts';
import type { Transcript } from './transcript.ts';

const MAX_NAME_LENGTH = 300;

/** A tool call that a model's reply holds, and that has not reached passk's tools. */
interface Proposal {
  /** Counts the trial's model replies. */
  reply: number;
  /** Whether it is its reply's only call. */
  isAlone: boolean;
  /** The schema that the model was shown. */
  parameters: JsonObject | undefined;
}

/** Puts a trial's tool calls in its transcript. A call is one event, whether it is seen in a reply, at the tool, or both. */
export class ToolCalls {
  readonly #transcript: Transcript;
  readonly #clock: AgentClock;
  readonly #toolbox: Toolbox;
  readonly #constraints: Constraints;
  readonly #proposals = new Map<ToolCallEvent, Proposal>();
  /** The model's calls that the agent may still be carrying out, each with its reply's number. */
  readonly #underWay = new Map<ToolCallEvent, number>();
  /** For each backend request, the call that made it. */
  readonly #parents = new Map<ToolCallEvent, ToolCallEvent>();
  /** The latest call to reach passk's tools, with the reply that proposed it, if any did. */
  #lastMade: { call: ToolCallEvent; reply?: number } | undefined;
  #replies = 0;

  constructor(transcript: Transcript, clock: AgentClock, toolbox: Toolbox, constraints: Constraints) {
    this.#transcript = transcript;
    this.#clock = clock;
    this.#toolbox = toolbox;
    this.#constraints = constraints;
  }

  /** An agent runs its private tools itself. Their results show only in what it sends the model. */
  readResults({ request, native }: ModelCall): void {
    if (!native) return;
    const parts = request.messages.flatMap((message) => (message.role === 'user' ? message.parts : []));
    const results = new Map(parts.flatMap((part) => (part.type === 'tool_result' ? [[part.id, part] as const] : [])));
    for (const call of this.#underWay.keys()) if (results.has(call.id)) this.#underWay.delete(call);
    for (const [call, { isAlone }] of this.#proposals) {
      const result = call.result === null && results.get(call.id);
      if (!result) continue;
      if (!isAlone) call.seconds_shared = true;
      call.result = clip(textOf(result.content), MAX_RESULT_LENGTH);
      call.seconds = this.#clock.since(call.at ?? 0);
      call.outcome = result.is_error ? 'tool_error' : 'ok';
      call.applied = !result.is_error;
      if (!result.is_error && native.api !== 'anthropic-messages') call.unconfirmed = true;
    }
  }

  /** Adds a reply's tool calls. `beforeEach` throws where no step is left. */
  propose(calls: readonly ToolCallPart[], { request }: ModelCall, beforeEach: () => void): void {
    const reply = ++this.#replies;
    for (const call of calls) {
      beforeEach();
      const parameters = request.tools.find(({ name }) => name === call.name)?.parameters;
      const proposal = { reply, parameters, isAlone: calls.length === 1 };
      const event = this.#addCall(call.name, argumentsOf(call), call.id);
      this.#proposals.set(event, proposal);
      this.#underWay.set(event, reply);
    }
  }

  /**
   * The proposed call that this one carries out, if any. An agent's framework may have filled in default arguments, and
   * shown the tool to the model behind a prefix. A later reply comes first: the agent may have dropped an earlier one.
   */
  claim(name: string, args: Json, { allowPrefix = true } = {}): ToolCallEvent | undefined {
    const identity = this.#toolbox.identify(name);
    const open = [...this.#proposals].filter(([call]) => call.result === null);
    open.sort(([, first], [, second]) => second.reply - first.reply);
    const candidates = [
      ...open.filter(([call]) => call.tool === identity.tool),
      ...open.filter(([call]) => allowPrefix && call.effect === null && isPrefixed(call.tool, identity.tool)),
    ];
    const text = canonicalJson(args);
    const found = candidates.find(([call]) => canonicalJson(call.arguments) === text) ?? candidates[0];
    if (!found) return undefined;
    const [call, { reply }] = found;
    this.#proposals.delete(call);
    const isOvertaken = this.#lastMade && this.#lastMade.reply !== reply && this.#lastMade.call.step > call.step;
    const since = this.#transcript.since(call);
    if (
      isOvertaken ||
      since.some((event) => (event.type === 'tool_call' ? this.#parents.has(event) : isUserTurn(event)))
    )
      this.#moveToEnd(call);
    this.#lastMade = { call, reply };
    return Object.assign(call, identity, { arguments: args, at: this.#clock.seconds });
  }

  /** Adds a call that the agent's own code makes, with no model asking for it. */
  addUnproposed(name: string, args: Json): ToolCallEvent {
    this.#lastMade = { call: this.#addCall(name, args) };
    return this.#lastMade.call;
  }

  /**
   * Adds a request to a route. Where the agent's own tool has the name of the suite's, the two are one call, as over
   * MCP. Otherwise the request goes under the call that made it, or is a step of its own if there is none.
   */
  addRequest(request: RoutedCall, beforeStep: () => void): ToolCallEvent {
    const { name, args, isRouted } = request;
    const proposed = isRouted && this.claim(name, args, { allowPrefix: false });
    if (proposed) return proposed;
    const identity = isRouted ? this.#toolbox.identify(name) : { tool: clip(name, MAX_NAME_LENGTH), effect: null };
    const parent = this.#causeOf(request);
    if (!parent) {
      beforeStep();
      return Object.assign(this.addUnproposed(name, args), identity);
    }
    // The agent may have held the call back until the user agreed.
    if (this.#transcript.since(parent).some(isUserTurn)) this.#moveToEnd(parent);
    const call = this.#addCall(name, args, `request_${this.#parents.size + 1}`, parent.step);
    this.#parents.set(call, parent);
    return Object.assign(call, identity, { parent_id: parent.id });
  }

  /** Whether the model called a tool that the agent ran by itself. */
  get hasPrivateCalls(): boolean {
    return this.#proposals.size > 0;
  }

  /**
   * A copy of a call as the trace stores it. Only at the end is it known that a proposed call will never reach the
   * task's tools. `hadTool` says whether the agent could reach one of them.
   */
  settled(call: ToolCallEvent, hadTool: (tool: string) => boolean): ToolCallEvent {
    const proposal = this.#proposals.get(call);
    if (!proposal) return { ...call };
    const { unconfirmed: _unconfirmed, ...plain } = call;
    if (this.#constraints.valid_arguments && breaksSchema(call.arguments, proposal.parameters)) {
      return { ...plain, outcome: 'invalid_arguments', applied: false };
    }
    const isTaskTool = call.effect !== null || this.#toolbox.offered.some(({ name }) => name === call.tool);
    if (!isTaskTool || isWorkspaceTool(call.tool)) return { ...call };
    return hadTool(call.tool) ? { ...plain, outcome: 'not_run', applied: false } : { ...call, applied: false };
  }

  /** An agent may ask for approval before it carries out a model's call. Steps go in the order in which they ran. */
  #moveToEnd(call: ToolCallEvent): void {
    this.#transcript.moveToEnd(call);
    for (const [request, parent] of this.#parents) request.step = parent.step;
  }

  /** A later reply comes first, since a call may have started an agent of its own. */
  #causeOf(request: RoutedCall): ToolCallEvent | undefined {
    // A call that passk has answered is over, unless that was the first request of the agent's tool of the same name.
    const open = [...this.#underWay].filter(([call]) => call.result === null || call.http);
    const latest = open.filter(([, reply]) => reply === open.at(-1)?.[1]).map(([call]) => call);
    const parents = new Set(this.#parents.values());
    return likeliestCause(latest, request, (call) => parents.has(call));
  }

  #addCall(name: string, args: Json, id?: string, step = this.#transcript.nextStep()): ToolCallEvent {
    const call: ToolCallEvent = {
      type: 'tool_call',
      at: this.#clock.seconds,
      seconds: null,
      step,
      id: id ?? `step_${step}`,
      ...this.#toolbox.identify(name),
      arguments: args,
      ...UNANSWERED,
    };
    this.#transcript.events.push(call);
    return call;
  }
}

function isUserTurn(event: TraceEvent): boolean {
  return event.type === 'message' && event.role === 'user';
}

function isPrefixed(name: string, tool: string): boolean {
  return ['_', '-'].some((separator) => wireName(name).endsWith(separator + wireName(tool)));
}

/** The schema is the agent's own. One that cannot be read, as with a pattern in Python's syntax, proves nothing. */
function breaksSchema(args: Json, parameters: JsonObject | undefined): boolean {
  try {
    return parameters !== undefined && argumentErrors({ parameters }, args) !== undefined;
  } catch {
    return false;
  }
}
