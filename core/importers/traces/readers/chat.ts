import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { listOf, numberOf, objectOf, pick, stringOf, timeOf } from './loose.ts';
import { type Observed, TraceBuilder } from './trace-builder.ts';
import { isMessage, type Turn, turnsOf } from './turns.ts';
import { usageIn } from './usage.ts';

const MESSAGE_KEYS = ['messages', 'traj', 'trajectory', 'conversation', 'history', 'input'];

/** A list of messages: bare, under one of the usual keys, or as a logged request and its response. */
export function messagesIn(record: Json): Json[] | undefined {
  const fields = objectOf(record);
  const lists = [record, ...MESSAGE_KEYS.flatMap((key) => [fields[key], objectOf(fields.request)[key]])];
  const messages = lists.find((list) => Array.isArray(list) && list.some(isMessage));
  if (!Array.isArray(messages)) return undefined;
  const response = responseIn(record);
  // Anthropic's response is itself a message.
  const reply = isMessage(fields.response) ? response : objectOf(listOf(response.choices)[0]).message;
  return [...messages, ...(isObject(reply) ? [reply] : listOf(response.output).filter(isMessage))];
}

function responseIn(record: Json): JsonObject {
  return objectOf(objectOf(record).response ?? record);
}

export function readChat(record: Json): Observed {
  const fields = objectOf(record);
  const messages = (messagesIn(record) ?? []).filter(isMessage).map(objectOf);
  const times = messages.map((message) => timeOf(pick(message, 'timestamp', 'created_at')));
  const builder = new TraceBuilder({
    start: times[0] ?? timeOf(pick(fields, 'timestamp', 'created_at', 'created')),
    end: times[0] === undefined ? undefined : times.at(-1),
  });
  const response = responseIn(record);
  const model = response.model ?? fields.model ?? objectOf(fields.request).model;
  const turns = turnsOf(messages, 'user');
  const isOnlyReply = turns.filter(({ role }) => role === 'assistant').length === 1;
  for (const [index, turn] of turns.entries()) {
    const message = messages[index] ?? {};
    // The Responses API spells one reply as several items.
    const next = turns[index + 1];
    if (turn.role === 'assistant' && next?.role === 'assistant' && message.type && messages[index + 1]?.type) {
      prepend(turn, next);
      continue;
    }
    // A record's own usage may be the last request's or the sum, which are the same only where there was one.
    const usage = objectOf(message.usage ?? (isOnlyReply ? response.usage : undefined));
    builder.turn(turn, {
      start: times[index],
      model: stringOf(message.model ?? model),
      usage: usageIn(flattened(usage)),
      cost_usd: numberOf(usage.cost),
    });
  }
  return builder.finish();
}

function prepend(turn: Turn, next: Turn): void {
  next.text = [turn.text, next.text].filter(Boolean).join('\n');
  next.reasoning = [turn.reasoning, next.reasoning].filter(Boolean).join('\n');
  next.calls.unshift(...turn.calls);
}

function flattened(usage: JsonObject): JsonObject {
  return Object.assign({}, usage, ...Object.values(usage).filter(isObject));
}
