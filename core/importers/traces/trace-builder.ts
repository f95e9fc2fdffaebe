import { callKey, isNamed } from '../../graders/checks/calls.ts';
import { isObject } from '../../schemas/json.ts';
import { NO_USAGE, type ReplyPart, type Usage } from '../../schemas/model.ts';
import { hasNote, NOTES } from '../../schemas/notes.ts';
import type { ToolDefinition } from '../../schemas/tool-definition.ts';
import { APPROVAL_TOOL_NAME, UNANSWERED } from '../../schemas/tools.ts';
import {
  type ModelCallEvent,
  type ToolCallEvent,
  type Trace,
  type TraceEvent,
  toolCallsIn,
} from '../../schemas/trace.ts';
import { asText, decoded, type Loose, pick } from './loose.ts';
import { looksLikeCall } from './messages/text-calls.ts';
import { definitionsIn } from './messages/tool-definitions.ts';
import { type SeenCall, type SeenResult, type Turn, UNNAMED_TOOL } from './messages/turns.ts';

/** What a production record tells of a trace. The rest comes from the run that it joins. */
export type Observed = Pick<
  Trace,
  'time_seconds' | 'events' | 'answer' | 'stop_reason' | 'stop_message' | 'tool_definitions'
> & {
  started_at: string | undefined;
};

/** In milliseconds since 1970. */
export interface Timing {
  start?: number;
  end?: number;
}

export interface Metering {
  model?: string;
  usage?: Usage;
  cost_usd?: number;
}

const UNSEEN_CALLS: TraceEvent = { type: 'note', code: 'calls_unseen', text: NOTES.calls_unseen, at: null };

export function withUnseenCalls(observed: Observed): Observed {
  return hasNote(observed, 'calls_unseen') ? observed : { ...observed, events: [...observed.events, UNSEEN_CALLS] };
}

/** From the first of the times to the last. One time alone says nothing of how long a trace took. */
export function timingOf(times: readonly (number | undefined)[]): Timing {
  const known = times.filter((time) => time !== undefined).sort((a, b) => a - b);
  return { start: known[0], end: known.length > 1 ? known.at(-1) : undefined };
}

/** Gathers a trace's events. A tool call is one event, whether it is seen in a reply, at the tool, or both. */
export class TraceBuilder {
  readonly events: TraceEvent[] = [];
  readonly #whole: Timing;
  /** Calls that a reply has announced, and that have no result yet. */
  readonly #open = new Set<ToolCallEvent>();
  /** Calls seen in a reply and not at a tool, and the reverse. Coarse clocks can put either first. */
  readonly #onlyAnnounced = new Set<ToolCallEvent>();
  readonly #onlyRun = new Set<ToolCallEvent>();
  readonly #definitions = new Map<string, ToolDefinition>();
  #hasUnseenCalls = false;
  #steps = 0;
  #answer: string | null = null;

  constructor(whole: Timing = {}) {
    this.#whole = whole;
  }

  /** Takes a message of any role. */
  turn(turn: Turn, details: Timing & Metering = {}): void {
    if (turn.role === 'assistant') {
      this.reply(turn, details);
      if (turn.calls.length === 0 && (turn.endsInCall || looksLikeCall(turn.text))) this.noteUnseenCalls();
      return;
    }
    if (turn.hasUnreadPart || turn.calls.length > 0) this.noteUnseenCalls();
    for (const result of turn.results) this.result(result);
    if ((turn.role === 'system' || turn.role === 'user') && turn.text) {
      this.events.push({ type: 'message', role: turn.role, text: turn.text, at: this.#timing(details).at });
    }
  }

  /** `turn` is undefined where the reply's content was not recorded. */
  reply(turn: Turn | undefined, details: Timing & Metering, callsTools = Boolean(turn?.calls.length)): void {
    const event: ModelCallEvent = {
      type: 'model_call',
      ...this.#timing(details),
      step: callsTools ? null : ++this.#steps,
      model: details.model ?? null,
      request_hash: null,
      reply: { parts: [], finish: callsTools ? 'tool_calls' : 'stop' },
      usage: details.usage ?? null,
      raw_usage: null,
      cost_usd: details.cost_usd ?? null,
    };
    this.events.push(event);
    if (turn?.hasUnreadPart) this.noteUnseenCalls();
    const parts: ReplyPart[] = event.reply.parts;
    if (turn?.reasoning) parts.push({ type: 'reasoning', text: turn.reasoning });
    if (turn?.text) parts.push({ type: 'text', text: turn.text });
    for (const seen of turn?.calls ?? []) {
      const call = this.#announce(seen, details);
      parts.push({ type: 'tool_call', id: call.id, name: call.tool, arguments: asText(call.arguments) });
    }
    for (const result of turn?.results ?? []) this.result(result);
    this.#answer = turn ? turn.text || this.#answer : null;
  }

  aside(details: Timing & Metering): void {
    const { model = 'unknown', usage = null, cost_usd = null } = details;
    this.events.push({ type: 'side_call', ...this.#timing(details), model, usage, raw_usage: null, cost_usd });
  }

  /** A call seen at the tool itself. */
  toolRun(seen: SeenCall, result: Pick<SeenResult, 'text' | 'isError'>, timing: Timing): void {
    const namesakes = [...this.#open].filter((call) => isNamed(call, seen.name));
    const key = callKey(seen.name, seen.arguments);
    const announced =
      [...this.#onlyAnnounced].findLast(({ id }) => id === seen.id) ??
      namesakes.find((candidate) => callKey(candidate.tool, candidate.arguments) === key) ??
      namesakes[0];
    const call = announced ?? this.#addCall(seen, timing);
    if (!this.#onlyAnnounced.delete(call)) this.#onlyRun.add(call);
    Object.assign(call, this.#timing(timing), { arguments: call.arguments ?? seen.arguments });
    this.#settle(call, { ...result, text: result.text ?? call.result });
  }

  /** A result as the model was told it. One that answers no known call is evidence of a call that was not read. */
  result(result: SeenResult): void {
    if (this.resultOfKnownCall(result)) return;
    const last = this.events.at(-1);
    if (last?.type === 'model_call' && last.step !== null) {
      // The reply made this call, which is the step in its place.
      this.#steps--;
      Object.assign(last, { step: null, reply: { ...last.reply, finish: 'tool_calls' } });
    }
    this.#settle(this.#addCall({ id: result.id, name: result.name ?? UNNAMED_TOOL, arguments: null }, {}), result);
    this.noteUnseenCalls();
  }

  /** False where the result answers no known call. Providers reuse ids, so the latest call that lacks one gets it. */
  resultOfKnownCall(result: SeenResult): boolean {
    const hasId = (event: TraceEvent): event is ToolCallEvent => event.type === 'tool_call' && event.id === result.id;
    const call =
      result.id === undefined
        ? [...this.#open].find((open) => result.name === undefined || isNamed(open, result.name))
        : this.events.findLast((event): event is ToolCallEvent => hasId(event) && event.result === null);
    if (call) this.#settle(call, { ...result, isError: result.isError || call.outcome === 'tool_error' });
    return call !== undefined || this.events.findLast(hasId) !== undefined;
  }

  /** From here on, a result without an id answers none of the calls so far. */
  closeCalls(): void {
    this.#open.clear();
  }

  /** Takes the tools that were on offer to a model. */
  offer(tools: Loose): void {
    for (const { name, description, parameters } of definitionsIn(tools)) {
      const known = this.#definitions.get(name);
      this.#definitions.set(name, {
        name,
        description: known?.description ?? description,
        parameters: known?.parameters ?? parameters,
      });
    }
  }

  /** Where only the whole trace was metered, its last reply carries the first total, and any others stand beside it. */
  totals(totals: readonly Metering[]): void {
    const calls = this.events.filter((event) => event.type === 'model_call' || event.type === 'side_call');
    const [{ model, usage, cost_usd } = {}, ...others] = totals;
    const lacksUsage = usage !== undefined && calls.every((call) => call.usage === null);
    const lacksCost = Boolean(cost_usd) && calls.every((call) => call.cost_usd === null);
    for (const call of calls) {
      const isLast = call === calls.at(-1);
      if (lacksUsage) Object.assign(call, { usage: isLast ? usage : NO_USAGE, model: call.model ?? model ?? null });
      if (lacksCost) call.cost_usd = isLast ? (cost_usd ?? null) : 0;
    }
    if (lacksUsage) for (const total of calls.length > 0 ? others : totals) this.aside(total);
  }

  note(text: string): void {
    if (!this.events.some((event) => event.type === 'note' && event.text === text)) {
      this.events.push({ type: 'note', text, at: null });
    }
  }

  /** For a trace in which a model may have called tools that passk cannot see. */
  noteUnseenCalls(): void {
    this.#hasUnseenCalls = true;
  }

  /** For calls that a record names apart from its messages. One that is not among the events was not read. */
  expectCalls(ids: readonly string[]): void {
    const known = new Set(toolCallsIn(this.events).map(({ id }) => id));
    if (ids.some((id) => !known.has(id))) this.noteUnseenCalls();
  }

  get answer(): string | null {
    return this.#answer;
  }

  finish(crash?: string): Observed {
    const { start, end } = this.#whole;
    const called = new Set(toolCallsIn(this.events).map(({ tool }) => tool));
    const definitions = [...this.#definitions.values()].filter(({ name }) => called.has(name));
    return {
      ...(definitions.length > 0 && { tool_definitions: definitions }),
      started_at: start === undefined ? undefined : new Date(start).toISOString(),
      time_seconds: secondsBetween(start, end),
      events: this.#hasUnseenCalls ? [...this.events, UNSEEN_CALLS] : this.events,
      answer: this.#answer,
      stop_reason: crash === undefined ? 'finished' : 'crashed',
      stop_message: crash ?? null,
    };
  }

  #timing({ start, end }: Timing): { at: number | null; seconds: number | null } {
    return { at: secondsBetween(this.#whole.start, start), seconds: secondsBetween(start, end) };
  }

  #announce(seen: SeenCall, reply: Timing): ToolCallEvent {
    const run = [...this.#onlyRun].find(({ id }) => id === seen.id);
    if (run) {
      this.#onlyRun.delete(run);
      return Object.assign(run, { arguments: seen.arguments ?? run.arguments });
    }
    const call = this.#addCall(seen, { start: reply.end ?? reply.start });
    this.#open.add(call);
    this.#onlyAnnounced.add(call);
    return call;
  }

  #addCall(seen: SeenCall, timing: Timing): ToolCallEvent {
    if (seen.name === UNNAMED_TOOL) this.noteUnseenCalls();
    const step = ++this.#steps;
    const call: ToolCallEvent = {
      type: 'tool_call',
      ...this.#timing(timing),
      step,
      id: seen.id ?? `step_${step}`,
      tool: seen.name,
      arguments: seen.arguments,
      effect: null,
      ...UNANSWERED,
    };
    this.events.push(call);
    return call;
  }

  #settle(call: ToolCallEvent, { text, isError }: Pick<SeenResult, 'text' | 'isError'>): void {
    // Chat messages have no field for a tool's failure, so tools say it in words.
    const failed = isError || /^error\b/i.test(text ?? '');
    this.#open.delete(call);
    Object.assign(call, { result: text, outcome: failed ? 'tool_error' : 'ok', applied: !failed });
    if (call.tool === APPROVAL_TOOL_NAME) call.approved = !failed && grantIn(text);
  }
}

function secondsBetween(start: number | undefined, end: number | undefined): number | null {
  return start === undefined || end === undefined ? null : Math.round(Math.max(0, end - start)) / 1000;
}

/** Null where the reply to a request for approval says neither yes nor no. */
function grantIn(text: string | null): boolean | null {
  const value = decoded(text);
  const said = String(isObject(value) ? pick(value, 'approved', 'granted', 'status', 'decision') : value);
  if (/\b(false|no|not|denied|deny|rejected|declined|refused)\b/i.test(said)) return false;
  return /\b(true|yes|approved?|granted)\b/i.test(said) ? true : null;
}
