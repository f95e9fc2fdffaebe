import { type Json, type JsonObject, tryParseJson } from '../../../schemas/json.ts';
import { asObject, asObjects, asText, type Written } from '../wire.ts';

export { writeError as errorEvent } from './reply.ts';

const GROWING_FIELDS = ['text', 'thinking', 'signature', 'partial_json', 'content'];

export function joinEvents(events: JsonObject[]): JsonObject | undefined {
  if (!events.some((event) => event.type === 'message_stop')) return undefined;
  let message: JsonObject = {};
  const blocks = new Map<Json | undefined, JsonObject>();
  for (const event of events) {
    if (event.type === 'message_start') message = asObject(event.message);
    if (event.type === 'content_block_start') blocks.set(event.index, { ...asObject(event.content_block) });
    if (event.type === 'content_block_delta') grow(blocks.get(event.index) ?? {}, asObject(event.delta));
    if (event.type === 'message_delta') {
      // These are running totals, which can also revise the input counts.
      const revised = Object.entries(asObject(event.usage)).filter(([, value]) => value !== null);
      const usage = { ...asObject(message.usage), ...Object.fromEntries(revised) };
      message = { ...message, ...asObject(event.delta), usage };
    }
  }
  return { ...message, content: [...asObjects(message.content), ...[...blocks.values()].map(closeBlock)] };
}

function grow(block: JsonObject, delta: JsonObject): void {
  for (const field of GROWING_FIELDS) {
    if (typeof delta[field] === 'string') block[field] = asText(block[field]) + delta[field];
  }
}

function closeBlock({ partial_json: json, ...block }: JsonObject): JsonObject {
  return json ? { ...block, input: tryParseJson(asText(json)) ?? json } : block;
}

export function splitReply({ content, stop_reason, usage, ...head }: Written): Written[] {
  const message = { ...head, content: [], stop_reason: null, usage: { ...asObject(usage), output_tokens: 0 } };
  return [
    { type: 'message_start', message },
    ...asObjects(content).flatMap((block, index) => {
      const { empty, deltas } = splitBlock(block);
      return [
        { type: 'content_block_start', index, content_block: { ...block, ...empty } },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
    { type: 'message_stop' },
  ];
}

function splitBlock({ type, text, thinking, signature, input }: JsonObject): { empty: Written; deltas: Written[] } {
  if (type === 'text') return { empty: { text: '' }, deltas: [{ type: 'text_delta', text }] };
  if (type === 'thinking') {
    const deltas = [
      { type: 'thinking_delta', thinking },
      { type: 'signature_delta', signature },
    ];
    return { empty: { thinking: '', signature: '' }, deltas };
  }
  if (input === undefined) return { empty: {}, deltas: [] };
  return { empty: { input: {} }, deltas: [{ type: 'input_json_delta', partial_json: JSON.stringify(input) }] };
}
