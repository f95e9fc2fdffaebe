import { canonicalJson, isObject, type JsonObject } from '../../../schemas/json.ts';
import { NO_USAGE, type Usage } from '../../../schemas/model.ts';
import { objectOf, stringOf, timeOf } from '../loose.ts';
import { isMessage, joined, type Turn, turnsOf } from '../messages/turns.ts';
import { usageIn } from '../messages/usage.ts';
import { type Observed, TraceBuilder, timingOf } from '../trace-builder.ts';
import type { Reader } from './reader.ts';

interface Line {
  /** Within its session, so that a second copy of the file adds nothing. */
  position: number;
  time?: number;
  type: string;
  payload: JsonObject;
}

interface Said {
  turn: Turn;
  time?: number;
  model?: string;
}

const LINE_TYPES = /^(session_meta|response_item|turn_context|event_msg|compacted)$/;
/** Items that Codex keeps for itself, which are neither a message nor a call. */
const BOOKKEEPING = /^(ghost_snapshot|\w*compaction\w*)$/;
/** Codex sends these to the model in the user's name. */
const CONTEXT = /^\s*(<(environment_context|user_instructions|turn_aborted|subagent_notification|skill)>|# AGENTS\.md)/;

/** The rollouts under `~/.codex/sessions`. Only a file's first line names its session. */
export const codex: Reader<Line> = {
  partsIn(value, file) {
    const { type, payload, timestamp } = objectOf(value);
    if (typeof type !== 'string' || !isObject(payload)) return undefined;
    // An event of a call repeats an item, unless the call was made from within another. A search's item has no id.
    const callId = /^web_search/.test(String(payload.type)) ? undefined : stringOf(payload.call_id);
    if (file.session && callId && type !== 'response_item') {
      const mention = { position: file.session.lines++, type, payload: { call_id: callId } };
      return [{ traceId: file.session.id, showsAgent: false, value: mention }];
    }
    if (!LINE_TYPES.test(type)) return isMessage(payload) ? undefined : file.session && [];
    const id = type === 'session_meta' ? stringOf(payload.id) : undefined;
    // A fork repeats the first line of the session that it came from.
    if (id && id !== file.session?.forkedFrom)
      file.session = { id, lines: 0, forkedFrom: stringOf(payload.forked_from_id) };
    file.session ??= { id: file.name, lines: 0 };
    const line = { position: file.session.lines++, time: timeOf(timestamp), type, payload };
    if (type === 'turn_context') line.payload = { model: payload.model ?? null };
    else if (type !== 'response_item' && payload.type !== 'token_count') return [];
    const showsAgent = type === 'response_item' && turnsOf(payload, 'user')[0]?.role === 'assistant';
    return [{ traceId: file.session.id, showsAgent, value: line }];
  },
  read,
};

function read(found: readonly Line[]): Observed {
  const lines = [...new Map(found.map((line) => [canonicalJson({ ...line, time: line.time ?? null }), line])).values()];
  const builder = new TraceBuilder(timingOf(lines.map(({ time }) => time)));
  const usages = usagesIn(lines);
  const lastCount = lines.findLastIndex(({ payload }) => isObject(payload.info));
  const isFullyCounted = lastCount > lines.findLastIndex(({ payload }) => payload.role === 'assistant' || payload.name);
  const said = saidIn(lines);
  for (const { turn, time, model } of said) {
    const usage = turn.role === 'assistant' ? (usages.shift() ?? (isFullyCounted ? NO_USAGE : undefined)) : undefined;
    builder.turn(CONTEXT.test(turn.text) && turn.role === 'user' ? { ...turn, role: 'system' } : turn, {
      start: time,
      model,
      usage,
    });
    // A subagent's calls are in a rollout of its own.
    if (turn.calls.some(({ name }) => name === 'spawn_agent')) builder.noteUnseenCalls();
  }
  for (const usage of usages) builder.aside({ usage, model: said.at(-1)?.model });
  const events = lines.filter(({ type }) => type !== 'response_item');
  builder.expectCalls(events.flatMap(({ payload }) => stringOf(payload.call_id) ?? []));
  return builder.finish();
}

/** A reply is several items in a row: its reasoning, its words and its calls. */
function saidIn(lines: readonly Line[]): Said[] {
  const said: Said[] = [];
  let model: string | undefined;
  for (const { type, payload, time } of lines) {
    if (type === 'turn_context') model = stringOf(payload.model);
    if (type !== 'response_item' || BOOKKEEPING.test(String(payload.type))) continue;
    for (const turn of turnsOf(payload, 'user')) {
      const last = said.at(-1);
      if (payload.type !== 'message' && turn.role === 'user') turn.hasUnreadPart = true;
      if (last?.turn.role === 'assistant' && turn.role === 'assistant') last.turn = joined(last.turn, turn);
      else said.push({ turn, time, model });
    }
  }
  return said;
}

/** One for each request. Codex repeats a count, and versions differ on whether it comes before or after its reply. */
function usagesIn(lines: readonly Line[]): Usage[] {
  const counts = lines.flatMap(({ payload }) => (isObject(payload.info) ? [payload.info] : []));
  const totalAt = (index: number): string => canonicalJson(counts[index]?.total_token_usage ?? index);
  return counts.flatMap((count, index) =>
    totalAt(index) === totalAt(index - 1) ? [] : (usageIn(objectOf(count.last_token_usage)) ?? []),
  );
}
