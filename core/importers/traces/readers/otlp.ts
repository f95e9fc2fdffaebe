import { canonicalJson } from '../../../schemas/json.ts';
import { endedInToolCalls, exchangeOf, inputOf, meteringOf, replyOf } from './model-spans.ts';
import { kindOf, type SpanKind } from './span-kinds.ts';
import type { Span } from './spans.ts';
import { callIn, resultIn } from './tool-spans.ts';
import { type Observed, TraceBuilder } from './trace-builder.ts';
import type { Turn } from './turns.ts';

interface Node extends Span {
  kind: SpanKind;
  /** The nearest span above that is a model's or a tool's. */
  within?: Node;
}

export function showsAgent(span: Span): boolean {
  const kind = kindOf(span);
  return kind === 'model' || kind === 'tool' || (kind === 'agent' && exchangeOf(span).answer !== undefined);
}

/** One trace's spans, in any order, and with any repeats. */
export function readSpans(spans: readonly Span[]): Observed {
  const nodes = nodesOf(spans);
  const relevant = nodes.filter(({ kind }) => kind !== 'other');
  const ends = relevant.flatMap(({ end }) => end ?? []).sort((a, b) => b - a);
  const builder = new TraceBuilder({ start: relevant[0]?.start, end: ends[0] });
  const activity = withoutDoubles(relevant.filter(({ kind }) => kind !== 'agent'));
  const agents = relevant
    .filter(({ kind, within }) => kind === 'agent' && !within)
    .sort((a, b) => (b.end ?? 0) - (a.end ?? 0));
  const exchanges = agents.map(exchangeOf);
  const said = (role: Turn['role'], text: string): Turn => ({ role, text, reasoning: '', calls: [], results: [] });

  const hasPrompt = activity.some((node) => node.kind === 'model' && inputOf(node).some(({ text }) => text));
  if (!hasPrompt) builder.turn(said('user', exchanges.find(({ prompt }) => prompt)?.prompt ?? ''), agents[0]);
  addActivity(builder, activity);
  if (activity.every(({ kind }) => kind === 'embedding')) builder.noteUnseenCalls();
  const answer = exchanges.find((exchange) => exchange.answer)?.answer;
  if (answer && !activity.some(({ kind }) => kind === 'model'))
    builder.turn(said('assistant', answer), { start: ends[0] });

  const crash = agents[0]?.error ?? activity.findLast(({ kind, within }) => kind === 'model' && !within)?.error;
  return { ...builder.finish(crash), answer: builder.answer ?? answer ?? null };
}

/** In order of time, with each log record joined to its span. Of two that start together, the shorter came first. */
function nodesOf(spans: readonly Span[]): Node[] {
  const byId = new Map<string, Node>();
  for (const span of spans) if (span.name !== undefined) byId.set(span.id, { ...span, kind: kindOf(span) });
  const logs = new Map(spans.filter(({ name }) => name === undefined).map((log) => [canonicalJson(log), log]));
  for (const { id, events } of logs.values()) byId.get(id)?.events.push(...events);

  for (const node of byId.values()) {
    const seen = new Set([node]);
    let above = byId.get(node.parent ?? '');
    while (above && !seen.has(above) && above.kind !== 'model' && above.kind !== 'tool') {
      seen.add(above);
      above = byId.get(above.parent ?? '');
    }
    if (above && !seen.has(above)) node.within = above;
  }
  return [...byId.values()].sort(
    (a, b) => (a.start ?? 0) - (b.start ?? 0) || (a.end ?? 0) - (b.end ?? 0) || (a.id < b.id ? -1 : 1),
  );
}

/** Two layers of instrumentation show one call as a span within a span. Counted twice, it would read as a repeat. */
function withoutDoubles(activity: readonly Node[]): Node[] {
  const doubles = new Map<Node, Node[]>();
  for (const node of activity) {
    const { within: outer, kind } = node;
    if (outer?.kind !== kind || (kind === 'tool' && callIn(outer).name !== callIn(node).name)) continue;
    doubles.set(outer, [...(doubles.get(outer) ?? []), node]);
  }
  const dropped = new Set<Node>();
  for (const [outer, inner] of doubles) {
    const innerSaysMore = inner.length > 1 || (outer.kind === 'model' && !replyOf(outer));
    for (const node of innerSaysMore ? [outer] : inner) dropped.add(node);
  }
  return activity.filter((node) => !dropped.has(node));
}

function addActivity(builder: TraceBuilder, activity: readonly Node[]): void {
  const told = new Set<string>();
  const tracesTools = activity.some(({ kind }) => kind === 'tool');
  for (const [index, node] of activity.entries()) {
    const details = { start: node.start, end: node.end, ...meteringOf(node) };
    if (node.kind === 'tool') {
      builder.toolRun(callIn(node), resultIn(node), node);
      continue;
    }
    const reply = node.kind === 'model' ? replyOf(node) : undefined;
    const isInTool = node.within?.kind === 'tool';
    if (node.kind === 'embedding' || (isInTool && !reply?.calls.length)) {
      builder.aside(details);
      continue;
    }
    addNews(builder, inputOf(node), isInTool ? undefined : told, node);
    if (node.error !== undefined && !reply) {
      builder.note(`A model call failed: ${node.error}`);
      continue;
    }
    const toolFollows = activity[index + 1]?.kind === 'tool';
    const namesCalls = Boolean(reply?.calls.length);
    const callsTools = namesCalls || (endedInToolCalls(node) ?? guessCalls(reply, toolFollows, tracesTools));
    if (callsTools !== false && !namesCalls && !toolFollows) builder.noteUnseenCalls();
    builder.reply(reply, details, callsTools ?? false);
  }
}

/** Whether a reply that names no call made one. Without its content, only spans of tools can tell. */
function guessCalls(reply: Turn | undefined, toolFollows: boolean, tracesTools: boolean): boolean | undefined {
  if (reply) return false;
  return tracesTools ? toolFollows : undefined;
}

/** Each request repeats the conversation. Earlier replies in it are steps already, of this trace or of another. */
function addNews(builder: TraceBuilder, input: readonly Turn[], told: Set<string> | undefined, { start }: Span): void {
  const lastReply = input.findLastIndex(({ role }) => role === 'assistant');
  const times = new Map<string, number>();
  for (const [index, turn] of input.entries()) {
    if (index > lastReply) for (const result of turn.results) builder.result(result);
    if (!told || turn.role === 'assistant') continue;
    const message = `${turn.role} ${turn.text}`;
    times.set(message, (times.get(message) ?? 0) + 1);
    const key = `${times.get(message)} ${message}`;
    if (!told.has(key)) builder.turn({ ...turn, results: [] }, { start });
    told.add(key);
  }
}
