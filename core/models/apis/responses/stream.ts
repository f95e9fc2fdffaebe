import type { JsonObject } from '../../../schemas/json.ts';
import { type ApiError, asObject, asObjects, unlessEmpty, type Written } from '../wire.ts';

export function joinEvents(events: JsonObject[]): JsonObject | undefined {
  const last = events.findLast(({ type }) => type === 'response.completed' || type === 'response.incomplete');
  if (!last) return undefined;
  const response = asObject(last.response);
  const streamed = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => asObject(item));
  return { ...response, output: unlessEmpty(asObjects(response.output)) ?? streamed };
}

export function splitReply(response: Written): Written[] {
  const started = { ...response, status: 'in_progress', output: [], usage: null };
  const events = [
    { type: 'response.created', response: started },
    { type: 'response.in_progress', response: started },
    ...asObjects(response.output).flatMap((item, output_index) => {
      const { empty, steps } = splitItem(item);
      return [
        { type: 'response.output_item.added', output_index, item: { ...item, ...empty } },
        ...steps.map((step) => ({ ...step, output_index, item_id: item.id })),
        { type: 'response.output_item.done', output_index, item },
      ];
    }),
    { type: `response.${response.status}`, response },
  ];
  return events.map((event, sequence_number) => ({ ...event, sequence_number }));
}

function splitItem(item: JsonObject): { empty: Written; steps: Written[] } {
  const status = 'in_progress';
  if (item.type === 'message')
    return { empty: { status, content: [] }, steps: asObjects(item.content).flatMap(splitText) };
  if (item.type !== 'function_call' && item.type !== 'custom_tool_call') return { empty: {}, steps: [] };
  const field = item.type === 'function_call' ? 'arguments' : 'input';
  const steps = [
    { type: `response.${item.type}_${field}.delta`, delta: item[field] },
    { type: `response.${item.type}_${field}.done`, name: item.name, [field]: item[field] },
  ];
  return { empty: { status, [field]: '' }, steps };
}

function splitText(part: JsonObject, content_index: number): Written[] {
  return [
    { type: 'response.content_part.added', content_index, part: { ...part, text: '' } },
    { type: 'response.output_text.delta', content_index, delta: part.text, logprobs: [] },
    { type: 'response.output_text.done', content_index, text: part.text, logprobs: [] },
    { type: 'response.content_part.done', content_index, part },
  ];
}

export function errorEvent({ message, code }: ApiError): Written {
  const error = { code: code ?? 'invalid_prompt', message };
  return {
    type: 'response.failed',
    sequence_number: 0,
    response: { object: 'response', status: 'failed', output: [], error },
  };
}
