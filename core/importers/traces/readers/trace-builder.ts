import { callKey, isNamed } from '../../../graders/checks/calls.ts';
import { isObject } from '../../../schemas/json.ts';
import type { ReplyPart, Usage } from '../../../schemas/model.ts';
import { hasNote, NOTES } from '../../../schemas/notes.ts';
import { APPROVAL_TOOL_NAME, UNANSWERED } from '../../../schemas/tools.ts';
import type { ModelCallEvent, ToolCallEvent, Trace, TraceEvent } from '../../../schemas/trace.ts';
import { asText, decoded, pick } from './loose.ts';
import { type SeenCall, type SeenResult, type Turn, UNNAMED_TOOL } from './turns.ts';

/** What a production record tells of a trace. The rest comes from the run that it joins. */
export type Observed = Pick<Trace, 'time_seconds' | 'events' | 'answer' | 'stop_reason' | 'stop_message'> & {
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

/** Gathers a trace's events. A tool call is one event, whether it is seen in a reply, at the tool, or both. */
export class TraceBuilder {
  readonly events: TraceEvent[] = [];
  readonly #whole: Timing;
  /** Calls that a reply has announced, and that have no result yet. */
  readonly #open = new Set<ToolCallEvent>();
  /** Calls seen in a reply and not at a tool, and the reverse. Coarse clocks can put either first. */
  readonly #onlyAnnounced = new Set<ToolCallEvent>();
  readonly #onlyRun = new Set<ToolCallEvent>();
  #steps = 0;
  #answer: string | null = null;

  constructor(whole: Timing = {}) {
    this.#whole = whole;
  }

  /** Takes a message of any role. */
  turn(turn: Turn, details: Timing & Metering = {}): void {
    if (turn.role === 'assistant') {
      this.reply(turn, details);
      return;
    }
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

  /** A result as the model was told it. Providers reuse ids, so the latest call that lacks one gets it. */
  result(result: SeenResult): void {
    const call =
      result.id === undefined
        ? [...this.#open].find((open) => result.name === undefined || isNamed(open, result.name))
        : this.events.findLast(
            (event): event is ToolCallEvent =>
              event.type === 'tool_call' && event.id === result.id && event.result === null,
          );
    if (call) this.#settle(call, { ...result, isError: result.isError || call.outcome === 'tool_error' });
  }

  note(text: string): void {
    if (!this.events.some((event) => event.type === 'note' && event.text === text)) {
      this.events.push({ type: 'note', text, at: null });
    }
  }

  /** For a trace in which a model may have called tools that no span shows. */
  noteUnseenCalls(): void {
    if (hasNote(this, 'calls_unseen')) return;
    this.events.push({ type: 'note', code: 'calls_unseen', text: NOTES.calls_unseen, at: null });
  }

  get answer(): string | null {
    return this.#answer;
  }

  finish(crash?: string): Observed {
    const { start, end } = this.#whole;
    return {
      started_at: start === undefined ? undefined : new Date(start).toISOString(),
      time_seconds: secondsBetween(start, end),
      events: this.events,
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
