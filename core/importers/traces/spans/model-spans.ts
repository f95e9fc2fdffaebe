import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { decoded, type Loose, listOf, numberOf, objectOf, pick, stringOf } from '../loose.ts';
import { messagesIn, replyMessagesIn } from '../messages/payloads.ts';
import { isMessage, joined, type Turn, turnsOf } from '../messages/turns.ts';
import { usageIn } from '../messages/usage.ts';
import type { Metering } from '../trace-builder.ts';
import { type Span, unflattened } from './span.ts';
import { MODEL_KEYS } from './span-kinds.ts';

/** Attributes, with those that some producers put on an event to keep content apart. */
function fieldsOf({ attributes, events }: Span): JsonObject {
  const content = events.filter(({ name }) => /^gen_ai\.(content|client)\./.test(name));
  return Object.assign({}, ...content.map(({ fields }) => fields), attributes);
}

export function meteringOf(span: Span): Metering {
  const fields = fieldsOf(span);
  const model = stringOf(pick(fields, ...MODEL_KEYS));
  const provider = stringOf(pick(fields, 'gen_ai.provider.name', 'gen_ai.system', 'llm.provider', 'llm.system'));
  return {
    model: model && provider ? `${provider.toLowerCase().replace(/\.(chat|responses|messages)$/, '')}/${model}` : model,
    usage: usageIn(fields),
    cost_usd: numberOf(pick(fields, 'gen_ai.usage.cost', 'operation.cost', 'llm.cost.total')),
  };
}

/** One message to an event: on the span, or as a list in an attribute. */
function messageEvents(span: Span, names: RegExp): Json[] {
  const listed = listOf(decoded(span.attributes.events)).map(objectOf);
  return [...span.events, ...listed.map((fields) => ({ name: String(fields['event.name']), fields }))]
    .filter(({ name }) => names.test(name))
    .map(({ name, fields }) => {
      const body = objectOf(decoded(fields['gen_ai.event.content']) ?? fields);
      const message = decoded(body.message);
      const role = name.split('.')[1]?.replace('choice', 'assistant') ?? 'user';
      return {
        role,
        ...body,
        ...(isObject(message) ? message : { content: body.content ?? body.message ?? null }),
        message: null,
      };
    });
}

function firstOf(...sources: Loose[]): Json[] {
  return sources.map((source) => listOf(decoded(source))).find((list) => list.length > 0) ?? [];
}

/** The whole request, where the span holds it. */
function requestOf(fields: JsonObject): Loose {
  const adkRequest = decoded(fields['gcp.vertex.agent.llm_request']);
  return messagesIn(adkRequest) ? adkRequest : decoded(fields['input.value']);
}

/** The lists of tools that the span says were on offer. */
export function toolsOf(span: Span): Loose[] {
  const fields = fieldsOf(span);
  const request = objectOf(requestOf(fields));
  return [
    pick(fields, 'gen_ai.tool.definitions', 'ai.prompt.tools'),
    unflattened(fields, 'llm.tools'),
    unflattened(fields, 'llm.request.functions'),
    request.tools ?? objectOf(request.config).tools,
  ];
}

export function inputOf(span: Span): Turn[] {
  const fields = fieldsOf(span);
  const messages = firstOf(
    pick(fields, 'gen_ai.input.messages', 'ai.prompt.messages'),
    unflattened(fields, 'llm.input_messages'),
    unflattened(fields, 'gen_ai.prompt'),
    messageEvents(span, /^gen_ai\.\w+\.message$/),
    messagesIn(decoded(fields['gen_ai.prompt']) ?? null) ?? fields['gen_ai.prompt'],
    messagesIn(requestOf(fields)) ?? (isMessage(requestOf(fields)) ? requestOf(fields) : undefined),
  );
  const instructions =
    fields['gen_ai.system_instructions'] ?? objectOf(objectOf(requestOf(fields)).config).system_instruction;
  return turnsOf([...(instructions ? [{ role: 'system', content: instructions }] : []), ...messages], 'user');
}

/** Undefined where the reply's content was not recorded. */
export function replyOf(span: Span): Turn | undefined {
  const fields = fieldsOf(span);
  const messages = firstOf(
    fields['gen_ai.output.messages'],
    aiSdkReply(fields),
    unflattened(fields, 'llm.output_messages'),
    unflattened(fields, 'gen_ai.completion'),
    messageEvents(span, /^gen_ai\.choice$/),
    ...['gen_ai.completion', 'gcp.vertex.agent.llm_response', 'output.value'].map((key) =>
      replyMessagesIn(fields[key]),
    ),
  );
  const empty: Turn = { role: 'assistant', text: '', reasoning: '', calls: [], results: [] };
  // A tool that the provider ran has its result in the same reply.
  const reply = turnsOf(messages, 'assistant').reduce(joined, empty);
  return reply.calls.length > 0 || reply.text || reply.hasUnreadPart ? reply : undefined;
}

function aiSdkReply(fields: JsonObject): Loose {
  const content = pick(fields, 'ai.response.text', 'ai.response.object', 'ai.result.text') ?? null;
  const tool_calls = pick(fields, 'ai.response.toolCalls', 'ai.result.toolCalls') ?? null;
  const reasoning_content = fields['ai.response.reasoning'] ?? null;
  return content || tool_calls ? { content, tool_calls, reasoning_content } : null;
}

/** Undefined where the span does not say why the reply ended. */
export function endedInToolCalls(span: Span): boolean | undefined {
  const keys = ['gen_ai.response.finish_reasons', 'ai.response.finishReason', 'gen_ai.completion.0.finish_reason'];
  const reason = pick(fieldsOf(span), ...keys);
  return reason === undefined ? undefined : /tool|function/i.test(JSON.stringify(reason));
}

/** The last exchange of the conversation that an agent's span returned, from the user's message on. */
export function conversationOf({ attributes }: Span): Turn[] {
  const turns = turnsOf(messagesIn(decoded(attributes['output.value'])), 'user');
  return turns.slice(
    Math.max(
      0,
      turns.findLastIndex(({ role, text }) => role === 'user' && text),
    ),
  );
}

/** What an agent's span was asked and what it answered. */
export function exchangeOf({ attributes }: Span): { prompt?: string; answer?: string } {
  const input = decoded(pick(attributes, 'input.value', 'ai.prompt'));
  const output = decoded(pick(attributes, 'output.value', 'ai.response.text', 'final_result'));
  const lastText = (messages: Loose, role: Turn['role']): string | undefined =>
    turnsOf(messages, role).findLast((turn) => turn.role === role && turn.text)?.text;
  return {
    prompt:
      stringOf(isObject(input) ? pick(input, 'prompt', 'input', 'query', 'question') : input) ??
      stringOf(objectOf(output).description) ??
      lastText(attributes['gen_ai.input.messages'] ?? messagesIn(input), 'user'),
    answer:
      stringOf(isObject(output) ? pick(output, 'raw', 'answer', 'output', 'result') : output) ??
      lastText(
        attributes['gen_ai.output.messages'] ?? messagesIn(output) ?? (isMessage(output) ? output : []),
        'assistant',
      ),
  };
}
