import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import type { Usage } from '../../../schemas/model.ts';
import { listOf, numberOf, objectOf, stringOf, timeOf } from '../loose.ts';
import { replyMessagesIn } from '../messages/payloads.ts';
import { resultText, turnsOf } from '../messages/turns.ts';
import { usageIn } from '../messages/usage.ts';
import { type Observed, TraceBuilder, timingOf } from '../trace-builder.ts';
import type { Part, Reader } from './reader.ts';

const ATTACHMENT = 'attachment://';

/** Inspect's logs. Each epoch of each sample is a trace. */
export const inspect: Reader<JsonObject> = {
  partsIn(value) {
    const record = objectOf(value);
    if (isObject(record.eval) && 'version' in record) return listOf(record.samples).map(objectOf).map(partOf);
    return 'epoch' in record && 'target' in record && Array.isArray(record.messages) ? [partOf(record)] : undefined;
  },
  read: ([sample = {}]) => read(sample),
};

function partOf(sample: JsonObject): Part<JsonObject> {
  const replies = [...listOf(sample.messages), ...listOf(sample.events)].map(objectOf);
  return {
    name: Number(sample.epoch) > 1 ? `${sample.id}-epoch-${sample.epoch}` : stringOf(sample.id),
    showsAgent: replies.some(({ role, event }) => role === 'assistant' || event === 'model'),
    value: sample,
  };
}

/** Events show every call, also those of subagents and those compacted away. Messages show what the user said. */
function read(sample: JsonObject): Observed {
  const resolved = (value: Json = null): Json => withAttachments(value, objectOf(sample.attachments));
  const events = agentEventsOf(sample).filter(({ event }) => event === 'model' || event === 'tool');
  const hasEvents = events.some(({ event }) => event === 'model');
  const messages = listOf(resolved(sample.messages)).map(objectOf);
  const builder = new TraceBuilder(timingOf(events.flatMap((event) => [event.timestamp, event.completed].map(timeOf))));
  const places = new Map(messages.map(({ id }, index) => [id, index]));
  let told = 0;
  function tellUpTo(end: number): void {
    for (; told < end; told++) {
      const message = messages[told] ?? {};
      // The task's author wrote the replies and results of a sample's input.
      const isExample = message.source === 'input' && (message.role === 'assistant' || message.role === 'tool');
      if (isExample || (hasEvents && message.role === 'assistant')) continue;
      for (const turn of turnsOf(message, 'user')) builder.turn(turn, { model: stringOf(message.model) });
    }
  }

  tellUpTo(messages.findIndex(({ role, source }) => role === 'assistant' && source !== 'input'));
  for (const event of hasEvents ? events : []) {
    const timing = { start: timeOf(event.timestamp), end: timeOf(event.completed) };
    if (event.event === 'tool') {
      const error = stringOf(objectOf(event.error).message);
      const call = { id: stringOf(event.id), name: String(event.function), arguments: resolved(event.arguments) };
      builder.toolRun(
        call,
        { text: error ?? resultText(resolved(event.result)), isError: Boolean(event.error) },
        timing,
      );
      continue;
    }
    if (event.error) continue;
    const [reply] = replyMessagesIn(resolved(event.output));
    tellUpTo((objectOf(reply).id && places.get(objectOf(reply).id)) || 0);
    builder.offer(resolved(event.tools));
    const usage = usageOf(objectOf(objectOf(event.output).usage));
    const [turn] = turnsOf(reply, 'assistant');
    const details = { ...timing, model: stringOf(event.model), usage };
    if (turn) builder.turn(turn, details);
    else builder.reply(undefined, details);
  }
  tellUpTo(messages.length);
  const calls = messages.filter(({ source }) => source !== 'input').flatMap(({ tool_calls }) => listOf(tool_calls));
  builder.expectCalls(calls.flatMap((call) => stringOf(objectOf(call).id) ?? []));
  builder.totals(
    Object.entries(objectOf(sample.model_usage)).map(([model, usage]) => ({ model, usage: usageOf(objectOf(usage)) })),
  );
  const observed = builder.finish(stringOf(objectOf(sample.error).message));
  return { ...observed, answer: stringOf(resolved(objectOf(sample.output).completion)) ?? observed.answer };
}

/** Those before scoring, which may ask a model too. Older logs nest a subagent's events in its tool's. */
function agentEventsOf(parent: JsonObject): JsonObject[] {
  const events = listOf(parent.events).map(objectOf);
  const scoring = events.findIndex(({ type }) => type === 'scorers' || type === 'scorer');
  return events.slice(0, scoring < 0 ? undefined : scoring).flatMap((event) => [event, ...agentEventsOf(event)]);
}

/** Inspect stores a long text once, and refers to it by its hash. */
function withAttachments(value: Json, attachments: JsonObject): Json {
  if (typeof value === 'string')
    return (value.startsWith(ATTACHMENT) && attachments[value.slice(ATTACHMENT.length)]) || value;
  if (Array.isArray(value)) return value.map((item) => withAttachments(item, attachments));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withAttachments(item, attachments)]));
}

/** Like Anthropic, Inspect leaves cached tokens out of the input. */
function usageOf(usage: JsonObject): Usage | undefined {
  return usageIn({
    ...usage,
    cache_read_input_tokens: numberOf(usage.input_tokens_cache_read) ?? 0,
    cache_creation_input_tokens: numberOf(usage.input_tokens_cache_write) ?? 0,
  });
}
