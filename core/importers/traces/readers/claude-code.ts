import type { Json, JsonObject } from '../../../schemas/json.ts';
import { toolCallsIn } from '../../../schemas/trace.ts';
import { listOf, numberOf, objectOf, pick, stringOf, timeOf } from '../loose.ts';
import { turnsOf } from '../messages/turns.ts';
import { usageIn } from '../messages/usage.ts';
import { type Observed, TraceBuilder, timingOf } from '../trace-builder.ts';
import type { Reader } from './reader.ts';

/** What is kept of a line that holds a message. */
interface Line {
  uuid?: string;
  time?: number;
  message: JsonObject;
  /** The id of the subagent that the line belongs to. */
  subagent?: string;
  /** The id of the subagent whose result the line holds. */
  started?: string;
  /** Claude Code wrote it in the user's or the model's name. */
  isGenerated: boolean;
  isApiError: boolean;
  cost?: number;
}

const WITHOUT_SESSION = /^(summary|file-history-\w+)$/;
const SUBAGENT_TOOL = /^(Task|Agent)$/;
const GENERATED_TEXT = /^(<(local-command-\w+|bash-std\w+|task-notification)>|\[Request interrupted)/;

/** Session logs under `~/.claude/projects`, with their subagents' files, and the output of `--output-format stream-json`. */
export const claudeCode: Reader<Line> = {
  partsIn(value, file) {
    const record = objectOf(value);
    if (typeof record.type !== 'string') return undefined;
    if (WITHOUT_SESSION.test(record.type) && ('leafUuid' in record || 'messageId' in record)) return [];
    const id = stringOf(record.sessionId ?? ('uuid' in record ? record.session_id : undefined));
    if (!id || 'messages' in record) return undefined;
    const isMessage = record.type === 'user' || record.type === 'assistant';
    file.session = { id, lines: 0 };
    if (!isMessage) return mayHoldCall(record) ? undefined : [];
    if (typeof objectOf(record.message).role !== 'string') return undefined;
    return [{ traceId: id, showsAgent: record.type === 'assistant', value: lineOf(record) }];
  },
  read,
};

/** Lines of other types are mostly bookkeeping, of which each release has new kinds. */
function mayHoldCall(record: JsonObject): boolean {
  const namesTool = pick(record, 'tool', 'toolName', 'tool_name') !== undefined && record.type !== 'tool_progress';
  return namesTool || turnsOf(record, 'user').some(({ calls }) => calls.length > 0);
}

function lineOf(record: JsonObject): Line {
  const message = objectOf(record.message);
  const isSubagent = record.isSidechain === true || Boolean(record.parent_tool_use_id);
  return {
    uuid: stringOf(record.uuid),
    time: timeOf(record.timestamp),
    message,
    subagent: isSubagent ? (stringOf(pick(record, 'agentId', 'parent_tool_use_id')) ?? '') : undefined,
    started: stringOf(objectOf(record.toolUseResult).agentId),
    isGenerated: record.isMeta === true || record.isCompactSummary === true || message.model === '<synthetic>',
    isApiError: record.isApiErrorMessage === true,
    cost: numberOf(record.costUSD),
  };
}

function read(found: readonly Line[]): Observed {
  const lines = withWholeReplies(inOrder(found));
  const builder = new TraceBuilder(timingOf(found.map(({ time }) => time)));
  let answer: string | null = null;
  let crash: string | undefined;
  for (const { message, time, subagent, isGenerated, isApiError, cost } of lines) {
    for (const turn of turnsOf(message, 'user')) {
      if (turn.role !== 'assistant') {
        const isUsers = subagent === undefined && !isGenerated && !GENERATED_TEXT.test(turn.text);
        builder.turn(isUsers ? turn : { ...turn, text: '' }, { start: time });
        continue;
      }
      if (subagent === undefined) crash = isApiError ? turn.text : undefined;
      if (isGenerated) continue;
      const usage = usageIn(objectOf(message.usage));
      const details = { start: time, model: stringOf(message.model), usage, cost_usd: cost };
      // A subagent's last words are its tool's result, and no reply to the user.
      if (subagent !== undefined && turn.calls.length === 0 && !turn.hasUnreadPart) builder.aside(details);
      else builder.turn(turn, details);
      if (subagent === undefined) answer = turn.text || answer;
    }
  }
  if (lacksSubagent(lines, builder)) builder.noteUnseenCalls();
  return { ...builder.finish(crash), answer };
}

/** Each line once. Subagents have files of their own, so only time puts their lines in place. */
function inOrder(lines: readonly Line[]): Line[] {
  const unique = [...new Map(lines.map((line, index) => [line.uuid ?? index, line])).values()];
  return unique.every(({ time }) => time) ? unique.sort((a, b) => (a.time ?? 0) - (b.time ?? 0)) : unique;
}

/** Each block of a reply has a line of its own, which repeats the reply's id and its usage so far. */
function withWholeReplies(lines: readonly Line[]): Line[] {
  const replies = new Map<Json, Line>();
  return lines.flatMap((line) => {
    const { id, role, content } = line.message;
    if (role !== 'assistant' || !id) return [line];
    const first = replies.get(id);
    if (!first) {
      replies.set(id, line);
      return [line];
    }
    first.message = { ...line.message, content: [...listOf(first.message.content), ...listOf(content)] };
    return [];
  });
}

function lacksSubagent(lines: readonly Line[], builder: TraceBuilder): boolean {
  const seen = new Set(lines.flatMap(({ subagent }) => subagent ?? []));
  if (seen.has('')) return false;
  const named = lines.flatMap(({ started }) => started ?? []);
  if (named.some((id) => !seen.has(id))) return true;
  // A call that was cut short names no subagent, so each such call needs one that no result names.
  const calls = toolCallsIn(builder.events).filter(({ tool }) => SUBAGENT_TOOL.test(tool));
  return calls.length - named.length > seen.size - new Set(named).size;
}
