import { isObject, type Json, type JsonObject, tryParseJson } from '../../../schemas/json.ts';
import { DONE, readEvents } from '../events.ts';
import { asBlocks, asObject, asObjects, asText, readArguments, unlessEmpty } from '../wire.ts';

const TEXT_FIELDS = ['refusal', 'reasoning', 'reasoning_content'];

export function joinEvents(events: JsonObject[]): JsonObject | undefined {
  const choices = events.flatMap((event) => asObjects(event.choices)).filter((choice) => !choice.index);
  const reason = choices.findLast((choice) => choice.finish_reason)?.finish_reason ?? null;
  const usage = events.findLast((event) => isObject(event.usage))?.usage ?? null;
  const whole = events.includes(DONE) || (reason !== null && usage !== null);
  if (!whole || choices.length === 0) return undefined;

  const deltas = choices.map((choice) => asObject(choice.delta));
  // `function_call` is the API's older form of a tool call.
  const pieces = deltas.flatMap((delta) => [
    ...asObjects(delta.tool_calls),
    ...(isObject(delta.function_call) ? [{ function: delta.function_call }] : []),
  ]);
  const message: JsonObject = { tool_calls: joinToolCalls(pieces) };
  message.content = joinContent(deltas);
  for (const field of TEXT_FIELDS) {
    if (deltas.some((delta) => typeof delta[field] === 'string')) message[field] = joinField(deltas, field);
  }
  message.reasoning_details = joinReasoningDetails(deltas.flatMap((delta) => asObjects(delta.reasoning_details)));
  const service_tier = events.findLast((event) => event.service_tier)?.service_tier ?? null;
  const model = events.findLast((event) => event.model)?.model ?? null;
  return { choices: [{ message, finish_reason: reason }], usage, service_tier, model };
}

/** Mistral streams lists of blocks, with its reasoning among them, where other providers stream text. */
function joinContent(deltas: JsonObject[]): Json {
  if (!deltas.some((delta) => Array.isArray(delta.content))) return joinField(deltas, 'content');
  const blocks = deltas.flatMap((delta) => asBlocks(delta.content));
  const thinking = joinField(
    blocks.flatMap((block) => asBlocks(block.thinking)),
    'text',
  );
  const text = { type: 'text', text: joinField(blocks, 'text') };
  return thinking ? [{ type: 'thinking', thinking: [{ type: 'text', text: thinking }] }, text] : [text];
}

/** OpenRouter streams the text of each detail in pieces, and its signature last. */
function joinReasoningDetails(pieces: JsonObject[]): Json {
  const details: JsonObject[] = [];
  for (const piece of pieces) {
    const last = details.at(-1);
    const field = piece.type === 'reasoning.summary' ? 'summary' : 'text';
    if (last && last.type === piece.type && last.index === piece.index && !piece.data) {
      Object.assign(last, piece, { [field]: asText(last[field]) + asText(piece[field]) });
    } else details.push({ ...piece });
  }
  return unlessEmpty(details) ?? null;
}

interface StreamedCall {
  id: string;
  name: string;
  /** The arguments of a function, or the input of a custom tool. */
  text: string;
  custom: boolean;
  signature: Json | undefined;
}

/** Some servers give every call the same `index` or the same `id`, and some leave either out. */
function joinToolCalls(pieces: JsonObject[]): JsonObject[] {
  const calls: StreamedCall[] = [];
  const latest = new Map<string, StreamedCall>();
  for (const raw of pieces) {
    const piece = readPiece(raw);
    const [byIndex, byId] = [`${raw.index}`, `${raw.index} ${piece.id}`];
    const open = (piece.id && latest.get(byId)) || latest.get(byIndex);
    const call = open && !startsNewCall(piece, open) ? open : { ...piece, text: '' };
    if (call !== open) calls.push(call);
    call.id ||= piece.id;
    call.name = piece.name || call.name || (piece.text && open?.name) || '';
    call.text += piece.text;
    call.signature ??= piece.signature;
    latest.set(byIndex, call).set(byId, call);
  }
  return calls.map(
    ({ id, name, text, custom, signature }): JsonObject => ({
      id,
      [custom ? 'custom' : 'function']: { name, [custom ? 'input' : 'arguments']: text },
      extra_content: signature ?? null,
    }),
  );
}

function readPiece({ id, custom, function: called, extra_content }: JsonObject): StreamedCall {
  const target = asObject(custom ?? called);
  const args = target.input ?? target.arguments;
  const text = args === '' || args === undefined || args === null ? '' : readArguments(args);
  return { id: asText(id), name: asText(target.name), text, custom: Boolean(custom), signature: extra_content };
}

function startsNewCall(piece: StreamedCall, open: StreamedCall): boolean {
  const differs = (field: 'id' | 'name'): boolean =>
    Boolean(piece[field] && open[field] && piece[field] !== open[field]);
  // A few servers make up a new id for each piece of the arguments.
  if (differs('name') || (differs('id') && (piece.name !== '' || piece.text === ''))) return true;
  const mayFollow = !open.custom && piece.text.trimStart().startsWith('{') && open.text.trimEnd().endsWith('}');
  return mayFollow && tryParseJson(open.text) !== undefined;
}

function joinField(pieces: JsonObject[], field: string): string {
  return pieces.map((piece) => asText(piece[field])).join('');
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
