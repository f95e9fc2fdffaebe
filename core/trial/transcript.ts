import { runInNewContext } from 'node:vm';
import { argumentErrors, argumentsOf } from '../schemas/arguments.ts';
import { canonicalJson, type Json, type JsonObject } from '../schemas/json.ts';
import { type ModelRequest, type ToolCallPart, textOf } from '../schemas/model.ts';
import { UNANSWERED, wireName } from '../schemas/tools.ts';
import type { ToolCallEvent, TraceEvent } from '../schemas/trace.ts';
import { clip } from '../util/text.ts';
import type { AgentClock } from './clock.ts';
import { MAX_RESULT_LENGTH, type Toolbox } from './toolbox.ts';

const SCHEMA_CHECK_MS = 1_000;

/** A trial's events as they happen. A tool call is one event, whether it is seen in a reply, at the tool, or both. */
export class Transcript {
  readonly events: TraceEvent[] = [];
  readonly #clock: AgentClock;
  readonly #toolbox: Toolbox;
  readonly #systemPrompts = new Set<string>();
  /** Calls that a reply has announced and no tool has taken, each with the schema that the model was shown. */
  readonly #waiting = new Map<ToolCallEvent, JsonObject | undefined>();
  #lastUnannounced: ToolCallEvent | undefined;
  #steps = 0;

  constructor(clock: AgentClock, toolbox: Toolbox) {
    this.#clock = clock;
    this.#toolbox = toolbox;
  }

  get steps(): number {
    return this.#steps;
  }

  nextStep(): number {
    return ++this.#steps;
  }

  system(text: string | undefined): void {
    if (!text || this.#systemPrompts.has(text)) return;
    this.#systemPrompts.add(text);
    this.events.push({ type: 'message', role: 'system', text: clip(text, MAX_RESULT_LENGTH), at: this.#clock.seconds });
  }

  user(text: string): void {
    this.events.push({ type: 'message', role: 'user', text, at: this.#clock.seconds });
  }

  note(text: string): void {
    this.events.push({ type: 'note', text, at: this.#clock.seconds });
  }

  announce(call: ToolCallPart, parameters: JsonObject | undefined): void {
    this.#waiting.set(this.#addCall(call.name, argumentsOf(call), call.id), parameters);
  }

  /**
   * The announced call that this one is, if any. An agent's framework may have filled in default arguments, and shown
   * the tool to the model behind a prefix.
   */
  claim(name: string, args: Json): ToolCallEvent | undefined {
    const identity = this.#toolbox.identify(name);
    const waiting = [...this.#waiting.keys()];
    const candidates = [
      ...waiting.filter((call) => call.tool === identity.tool),
      ...waiting.filter((call) => call.effect === null && isPrefixed(call.tool, identity.tool)),
    ];
    const text = canonicalJson(args);
    const call = candidates.find((candidate) => canonicalJson(candidate.arguments) === text) ?? candidates[0];
    if (!call) return undefined;
    this.#waiting.delete(call);
    this.#moveBehindUnannounced(call);
    return Object.assign(call, identity, { arguments: args, at: this.#clock.seconds });
  }

  /** A call that the agent's own code makes, with no model asking for it. */
  addUnannounced(name: string, args: Json): ToolCallEvent {
    this.#lastUnannounced = this.#addCall(name, args);
    return this.#lastUnannounced;
  }

  /** An agent's code may ask for approval before it carries out a model's call. Steps go in the order that they ran. */
  #moveBehindUnannounced(call: ToolCallEvent): void {
    if (!this.#lastUnannounced || this.#lastUnannounced.step < call.step) return;
    this.events.push(...this.events.splice(this.events.indexOf(call), 1));
    let step = 0;
    for (const event of this.events) if ('step' in event && event.step !== null) event.step = ++step;
  }

  #addCall(name: string, args: Json, id?: string): ToolCallEvent {
    const step = this.nextStep();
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
    this.events.push(call);
    return call;
  }

  /** An agent runs its private tools itself, and their results show only in what it next sends the model. */
  readPrivateResults(request: ModelRequest): void {
    if (this.#waiting.size === 0) return;
    const parts = request.messages.flatMap((message) => (message.role === 'user' ? message.parts : []));
    const results = new Map(parts.flatMap((part) => (part.type === 'tool_result' ? [[part.id, part] as const] : [])));
    for (const [call, parameters] of this.#waiting) {
      const result = results.get(call.id);
      if (!result) continue;
      this.#waiting.delete(call);
      const invalid = parameters !== undefined && breaksSchema(call.arguments, parameters);
      call.result = clip(textOf(result.content), MAX_RESULT_LENGTH);
      call.seconds = this.#clock.since(call.at ?? 0);
      call.outcome = invalid ? 'invalid_arguments' : result.is_error ? 'tool_error' : 'ok';
      call.applied = !result.is_error;
    }
  }
}

function isPrefixed(name: string, tool: string): boolean {
  return ['_', '-'].some((separator) => wireName(name).endsWith(separator + wireName(tool)));
}

/**
 * The schema is the agent's own. One that cannot be read, as with a pattern in Python's syntax, proves nothing, and
 * one that backtracks must not hold up the worker.
 */
function breaksSchema(args: Json, parameters: JsonObject): boolean {
  const check = (): boolean => argumentErrors({ parameters }, args) !== undefined;
  try {
    return runInNewContext('check()', { check }, { timeout: SCHEMA_CHECK_MS });
  } catch {
    return false;
  }
}
