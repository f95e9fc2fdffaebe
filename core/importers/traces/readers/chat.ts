import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { listOf, numberOf, objectOf, pick, stringOf, timeOf } from '../loose.ts';
import { messagesIn, replyMessagesIn } from '../messages/payloads.ts';
import { isMessage, joined, plainMessages, type Turn, turnsOf } from '../messages/turns.ts';
import { flattenedUsage, usageIn } from '../messages/usage.ts';
import { type Observed, TraceBuilder } from '../trace-builder.ts';
import type { Reader } from './reader.ts';

/** Keys under which a record may keep its calls apart from its messages. */
const CALLS_KEY = /^((tool|function)_?(calls?|uses?|invocations|results)|(intermediate_?)?steps|actions|calls)$/i;

/** A list of messages in any dialect: bare, in a record, or as a logged request and its response. */
export const chat: Reader<Json> = {
  partsIn(value) {
    if (!messagesIn(value)) return undefined;
    const turns = turnsOf(conversationIn(value).filter(isMessage), 'user');
    return [{ showsAgent: turns.some(({ role }) => role === 'assistant'), value }];
  },
  read: ([record = null]) => read(record),
};

function conversationIn(record: Json): Json[] {
  const response = responseIn(record);
  const reply = isMessage(response.output) ? listOf(response.output) : replyMessagesIn(response);
  // A record that only has a role of its own is no reply.
  return plainMessages([...(messagesIn(record) ?? []), ...reply.filter((message) => message !== record)]);
}

function responseIn(record: Json): JsonObject {
  return objectOf(objectOf(record).response ?? record);
}

/** Whether the record has calls beside messages that show none, or a response in which no reply was found. */
function hasUnreadField(fields: JsonObject, turns: readonly Turn[]): boolean {
  const listsCalls = Object.entries(fields).some(([key, value]) => CALLS_KEY.test(key) && listOf(value).some(isObject));
  const lacksReply = Boolean(fields.response) && turns.at(-1)?.role !== 'assistant';
  return lacksReply || (listsCalls && turns.every(({ calls }) => calls.length === 0));
}

function read(record: Json): Observed {
  const fields = objectOf(record);
  const conversation = conversationIn(record);
  const messages = conversation.filter(isMessage).map(objectOf);
  const times = messages.map((message) => timeOf(pick(message, 'timestamp', 'created_at')));
  const builder = new TraceBuilder({
    start: times[0] ?? timeOf(pick(fields, 'timestamp', 'created_at', 'created')),
    end: times[0] === undefined ? undefined : times.at(-1),
  });
  if (messages.length < conversation.length) builder.noteUnseenCalls();
  builder.offer(fields.tools ?? objectOf(fields.request).tools);
  const response = responseIn(record);
  const model = response.model ?? fields.model ?? objectOf(fields.request).model;
  const turns = turnsOf(messages, 'user');
  if (hasUnreadField(fields, turns)) builder.noteUnseenCalls();
  const isOnlyReply = turns.filter(({ role }) => role === 'assistant').length === 1;
  for (const [index, turn] of turns.entries()) {
    const message = messages[index] ?? {};
    // The Responses API spells one reply as several items.
    const next = turns[index + 1];
    if (turn.role === 'assistant' && next?.role === 'assistant' && message.type && messages[index + 1]?.type) {
      turns[index + 1] = joined(turn, next);
      continue;
    }
    // A record's own usage may be the last request's or the sum, which are the same only where there was one.
    const usage = objectOf(message.usage ?? (isOnlyReply ? response.usage : undefined));
    builder.turn(turn, {
      start: times[index],
      model: stringOf(message.model ?? model),
      usage: usageIn(flattenedUsage(usage)),
      cost_usd: numberOf(usage.cost),
    });
  }
  return builder.finish();
}
