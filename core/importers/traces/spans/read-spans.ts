import { isNamed } from '../../../graders/checks/calls.ts';
import { toolCallsIn } from '../../../schemas/trace.ts';
import { looksLikeCall } from '../messages/text-calls.ts';
import type { SeenResult, Turn } from '../messages/turns.ts';
import { type Metering, type Observed, TraceBuilder } from '../trace-builder.ts';
import { conversationOf, endedInToolCalls, exchangeOf, inputOf, meteringOf, replyOf, toolsOf } from './model-spans.ts';
import type { Span } from './span.ts';
import { kindOf, toolsNamedBy } from './span-kinds.ts';
import { type Node, nodesOf, withoutDoubles } from './span-tree.ts';
import { callIn, definitionIn, resultIn } from './tool-spans.ts';

export function showsAgent(span: Span): boolean {
  const kind = kindOf(span);
  return kind === 'model' || kind === 'tool' || (kind === 'agent' && exchangeOf(span).answer !== undefined);
}

/** One trace's spans, in any order, and with any repeats. */
export function readSpans(spans: readonly Span[]): Observed {
  const nodes = nodesOf(spans);
  const relevant = nodes.filter(({ kind }) => kind !== 'other');
  const ends = relevant.flatMap(({ end }) => end ?? []).sort((a, b) => b - a);
  const builder = new TraceBuilder({ start: relevant.find(({ start }) => start)?.start, end: ends[0] });
  const activity = withoutDoubles(relevant.filter(({ kind }) => kind !== 'agent'));
  const agents = relevant
    .filter(({ kind, within }) => kind === 'agent' && !within)
    .sort((a, b) => (b.end ?? 0) - (a.end ?? 0));
  const exchanges = agents.map(exchangeOf);
  const said = (role: Turn['role'], text: string): Turn => ({ role, text, reasoning: '', calls: [], results: [] });

  const showsNoStep = activity.every(({ kind }) => kind === 'embedding');
  const conversation = (showsNoStep && agents.map(conversationOf).find((turns) => turns.length > 1)) || [];
  const hasPrompt = activity.some((node) => node.kind === 'model' && inputOf(node).some(({ text }) => text));
  if (!hasPrompt && conversation[0]?.role !== 'user') {
    builder.turn(said('user', exchanges.find(({ prompt }) => prompt)?.prompt ?? ''), agents[0]);
  }
  for (const turn of conversation) builder.turn(turn);
  addActivity(builder, activity);
  const hidesCall = hidesHandoff(nodes, builder) || namesUncalledTool(nodes, builder);
  if (showsNoStep || hidesCall || nodes.some((node) => node.isOfUnknownKind)) builder.noteUnseenCalls();
  const answer = exchanges.find((exchange) => exchange.answer)?.answer;
  if (answer && conversation.length === 0 && !activity.some(({ kind }) => kind === 'model')) {
    builder.turn(said('assistant', answer), { start: ends[0] });
  }
  builder.totals(totalsOf(agents));

  const ownSteps = activity.filter(({ kind, within }) => kind !== 'embedding' && within?.kind !== 'tool');
  const crash = agents[0]?.error ?? activity.findLast(({ kind, within }) => kind === 'model' && !within)?.error;
  // An agent that ends on a tool, such as `final_answer`, does not answer in its model's words.
  const endsOnTool = ownSteps.at(-1)?.kind === 'tool';
  return { ...builder.finish(crash), answer: (endsOnTool ? answer : undefined) ?? builder.answer ?? answer ?? null };
}

/** What agents' spans say that they used, but for those whose time is part of another's. */
function totalsOf(agents: readonly Node[]): Metering[] {
  const totals: Metering[] = [];
  let earliest = Infinity;
  // The agents come by their ends, the latest first.
  for (const agent of agents) {
    const metering = meteringOf(agent);
    if (!metering.usage || (agent.start ?? 0) >= earliest) continue;
    totals.push(metering);
    earliest = agent.start ?? 0;
  }
  return totals;
}

/** A model hands over to another agent by a call, so a span of a handoff without one shows that calls are missing. */
function hidesHandoff(nodes: readonly Node[], builder: TraceBuilder): boolean {
  const handsOff = nodes.some(({ attributes }) => /handoff/.test(String(attributes['gen_ai.operation.name'])));
  return handsOff && !toolCallsIn(builder.events).some(({ tool }) => /transfer|handoff/i.test(tool));
}

/** A span of no known kind that names a tool may be the only sign of its call. */
function namesUncalledTool(nodes: readonly Node[], builder: TraceBuilder): boolean {
  const calls = toolCallsIn(builder.events);
  const names = new Set(nodes.filter(({ kind }) => kind === 'other').flatMap(toolsNamedBy));
  return [...names].some((name) => !calls.some((call) => isNamed(call, name)));
}

function addActivity(builder: TraceBuilder, activity: readonly Node[]): void {
  const told = new Set<string>();
  const tracesTools = activity.some(({ kind }) => kind === 'tool');
  for (const [index, node] of activity.entries()) {
    const details = { start: node.start, end: node.end, ...meteringOf(node) };
    if (node.kind === 'tool') {
      builder.toolRun(callIn(node), resultIn(node), node);
      builder.offer(definitionIn(node));
      continue;
    }
    const reply = node.kind === 'model' ? replyOf(node) : undefined;
    for (const tools of toolsOf(node)) builder.offer(tools);
    const isInTool = node.within?.kind === 'tool';
    const mayCall = reply && (reply.calls.length > 0 || reply.hasUnreadPart || looksLikeCall(reply.text));
    if (node.kind === 'embedding' || (isInTool && !mayCall)) {
      builder.aside(details);
      continue;
    }
    const input = inputOf(node);
    addResults(builder, input);
    if (!isInTool) addMessages(builder, input, told, node);
    if (node.error !== undefined && !reply) {
      builder.note(`A model call failed: ${node.error}`);
      continue;
    }
    const toolFollows = activity[index + 1]?.kind === 'tool';
    const namesCalls = Boolean(reply?.calls.length);
    // Gemini says that it stopped even where it called a tool.
    const seemsToCall = reply ? reply.endsInCall || looksLikeCall(reply.text) : toolFollows;
    const callsTools =
      namesCalls || seemsToCall || (endedInToolCalls(node) ?? (reply || tracesTools ? false : undefined));
    if (callsTools !== false && !namesCalls && !toolFollows) builder.noteUnseenCalls();
    builder.reply(reply, details, callsTools ?? false);
  }
}

/** The results that a request brings. Those in a trace's first request answer calls of an earlier trace. */
function addResults(builder: TraceBuilder, input: readonly Turn[]): void {
  const lastReply = input.findLastIndex(({ role }) => role === 'assistant');
  const nameOf = ({ id, name }: SeenResult): string | undefined =>
    input[lastReply]?.calls.find((call) => call.id === id)?.name ?? name;
  for (const result of input.slice(lastReply + 1).flatMap(({ results }) => results)) {
    if (builder.resultOfKnownCall(result) || !builder.events.some(({ type }) => type === 'model_call')) continue;
    const name = nameOf(result);
    // A tool's span often lacks the id by which the model knows the call.
    const hasSpan = toolCallsIn(builder.events).some((call) => name === undefined || isNamed(call, name));
    if (!hasSpan) builder.result({ ...result, name });
  }
}

/** Each request repeats the conversation. Earlier replies in it are steps already, of this trace or of another. */
function addMessages(builder: TraceBuilder, input: readonly Turn[], told: Set<string>, { start }: Span): void {
  // A user's later turn follows a reply. A conversation that starts afresh is the agent's own, as with a subagent.
  const startsAfresh = input.every(({ role }) => role !== 'assistant');
  const isAgents = startsAfresh && builder.events.some((event) => event.type === 'message' && event.role === 'user');
  const times = new Map<string, number>();
  for (const turn of input) {
    if (turn.role === 'assistant') continue;
    const message = `${turn.role} ${turn.text}`;
    times.set(message, (times.get(message) ?? 0) + 1);
    const key = `${times.get(message)} ${message}`;
    if (!told.has(key))
      builder.turn({ ...turn, role: isAgents ? 'system' : turn.role, calls: [], results: [] }, { start });
    told.add(key);
  }
}
