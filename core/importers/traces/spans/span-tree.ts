import { canonicalJson } from '../../../schemas/json.ts';
import { replyOf } from './model-spans.ts';
import type { Span } from './span.ts';
import { kindOf, type SpanKind } from './span-kinds.ts';
import { callIn } from './tool-spans.ts';

export interface Node extends Span {
  kind: SpanKind;
  /** The nearest span above that is a model's or a tool's. */
  within?: Node;
}

/** In order of time, with each log record joined to its span. Of two that start together, the shorter came first. */
export function nodesOf(spans: readonly Span[]): Node[] {
  const byId = new Map<string, Node>();
  for (const span of spans.filter(({ name }) => name !== undefined)) {
    // An export can hold a span twice, once without its content.
    const filled = Object.entries(span.attributes).filter(([, value]) => value !== null);
    const whole = { ...span, attributes: { ...byId.get(span.id)?.attributes, ...Object.fromEntries(filled) } };
    byId.set(span.id, { ...whole, kind: kindOf(whole) });
  }
  const logs = new Map(spans.filter(({ name }) => name === undefined).map((log) => [canonicalJson(log), log]));
  for (const { id, events } of logs.values()) byId.get(id)?.events.push(...events);
  adoptSubagents([...byId.values()]);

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

/** A subagent in another thread or process can lose its parent. One that ran wholly during a tool's span is that tool's. */
function adoptSubagents(nodes: readonly Node[]): void {
  const tools = nodes.filter(({ kind }) => kind === 'tool');
  for (const agent of nodes.filter(({ kind, parent }) => kind === 'agent' && parent === undefined)) {
    const { start = -Infinity, end = Infinity } = agent;
    agent.parent = tools.findLast((tool) => (tool.start ?? Infinity) < start && end <= (tool.end ?? -Infinity))?.id;
  }
}

/** Two layers of instrumentation show one call as a span within a span. Counted twice, it would read as a repeat. */
export function withoutDoubles(activity: readonly Node[]): Node[] {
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
