import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { DONE, readEvents } from '../events.ts';
import { asObject, asObjects, asText, unlessEmpty, type Written } from '../wire.ts';

export { writeOpenAiError as errorEvent } from '../wire.ts';

const TEXT_FIELDS = ['content', 'refusal', 'reasoning', 'reasoning_content'];

export function joinEvents(events: JsonObject[]): JsonObject | undefined {
  const choices = events.flatMap((event) => asObjects(event.choices)).filter((choice) => !choice.index);
  const reason = choices.findLast((choice) => choice.finish_reason)?.finish_reason ?? null;
  const usage = events.findLast((event) => isObject(event.usage))?.usage ?? null;
  const whole = events.includes(DONE) || (reason !== null && usage !== null);
  if (!whole || choices.length === 0) return undefined;

  const deltas = choices.map((choice) => asObject(choice.delta));
  const message: JsonObject = { tool_calls: joinToolCalls(deltas.flatMap((delta) => asObjects(delta.tool_calls))) };
  for (const field of TEXT_FIELDS) message[field] = joinField(deltas, field);
  const oldStyleCall = deltas.map((delta) => delta.function_call).filter(isObject);
  if (oldStyleCall.length > 0) message.function_call = joinTarget(oldStyleCall);
  const service_tier = events.findLast((event) => event.service_tier)?.service_tier ?? null;
  return { choices: [{ message, finish_reason: reason }], usage, service_tier };
}

/** Some servers leave out `index`, or give each call the same one, so a new id also starts a new call. */
function joinToolCalls(pieces: JsonObject[]): JsonObject[] {
  const calls: JsonObject[][] = [];
  const open = new Map<Json | undefined, JsonObject[]>();
  for (const piece of pieces) {
    const call = open.get(piece.index);
    if (call && (!piece.id || piece.id === call[0]?.id)) {
      call.push(piece);
    } else {
      const started = [piece];
      calls.push(started);
      open.set(piece.index, started);
    }
  }
  return calls.map((call) => {
    const kind = call[0]?.custom ? 'custom' : 'function';
    return { ...call[0], [kind]: joinTarget(call.map((piece) => asObject(piece[kind]))) };
  });
}

function joinTarget(pieces: JsonObject[]): JsonObject {
  const name = pieces.find((piece) => piece.name)?.name ?? '';
  return { name, arguments: joinField(pieces, 'arguments'), input: joinField(pieces, 'input') };
}

function joinField(pieces: JsonObject[], field: string): string {
  return pieces.map((piece) => asText(piece[field])).join('');
}

export function splitReply({ choices, usage, ...rest }: Written, request: JsonObject): Written[] {
  const head = { ...rest, object: 'chat.completion.chunk' };
  const { message, finish_reason } = asObjects(choices)[0] ?? {};
  const calls = asObjects(asObject(message).tool_calls).map((call, index) => ({ index, ...call }));
  const delta = { ...asObject(message), tool_calls: unlessEmpty(calls) };
  return [
    { ...head, choices: [{ index: 0, delta, finish_reason: null }] },
    { ...head, choices: [{ index: 0, delta: {}, finish_reason }] },
    ...(usage && asksForUsage(request) ? [{ ...head, choices: [], usage }] : []),
    DONE,
  ];
}

export function asksForUsage(request: JsonObject): boolean {
  return asObject(request.stream_options).include_usage === true;
}

/** For a client that did not ask for usage, and so may take it that every chunk has a choice. */
export function withoutUsageChunk(stream: Buffer): Buffer {
  const kept = stream
    .toString()
    .split(/(?<=\n\r?\n)/)
    .filter((text) => !text.includes('"prompt_tokens"') || readEvents(text)?.some(hasChoices));
  return Buffer.from(kept.join(''));
}

function hasChoices(event: JsonObject): boolean {
  return asObjects(event.choices).length > 0;
}
