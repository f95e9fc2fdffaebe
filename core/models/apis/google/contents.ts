import { isObject, type JsonObject, tryParseJson } from '../../../schemas/json.ts';
import type { ContentPart, Message, ReplyPart, ToolResultPart } from '../../../schemas/model.ts';
import { appendMessage, asObject, asText, lostPart, type OnLoss, readArguments, type Written } from '../wire.ts';
import { fieldsOf, listOf } from './fields.ts';

/**
 * Ids are optional in this API, and some clients drop or replace them. Clients must send a thought signature back, so
 * a call's id travels in that too.
 */
const SIGNATURE_PREFIX = 'passk-call:';

/** A call that has no result yet. `clientId` is its id in the request, which may differ from the model's. */
interface OpenCall {
  id: string;
  clientId: string;
}

export function readContents(contents: unknown, onLoss: OnLoss): Message[] {
  const messages: Message[] = [];
  const openByName = new Map<string, OpenCall[]>();
  let calls = 0;

  function readModelPart(part: JsonObject): ReplyPart[] {
    if (!part.functionCall) return part.text && !part.thought ? [{ type: 'text', text: asText(part.text) }] : [];
    const call = asObject(part.functionCall);
    const [name, clientId] = [asText(call.name), asText(call.id)];
    const id = idIn(part.thoughtSignature) || clientId || `call_${++calls}`;
    if (!openByName.has(name)) openByName.set(name, []);
    openByName.get(name)?.push({ id, clientId });
    return [{ type: 'tool_call', id, name, arguments: readArguments(call.args) }];
  }

  /** A result without an id answers the earliest open call of its name. */
  function readResult({ id, name, response, parts }: JsonObject): ToolResultPart {
    const open = openByName.get(asText(name)) ?? [];
    const [call] = open.splice(
      id
        ? Math.max(
            0,
            open.findIndex(({ clientId }) => clientId === id),
          )
        : 0,
      1,
    );
    const media = listOf(parts).map((part) => readUserPart(part, onLoss));
    const content: ContentPart[] = [{ type: 'text', text: resultText(asObject(response)) }, ...media];
    return { type: 'tool_result', id: call?.id ?? asText(id), content, is_error: Boolean(asObject(response).error) };
  }

  for (const content of listOf(contents)) {
    const parts = listOf(content.parts);
    if (content.role === 'model' && !parts.some((part) => part.functionResponse)) {
      if (messages.at(-1)?.role !== 'assistant') openByName.clear();
      appendMessage(messages, { role: 'assistant', parts: parts.flatMap(readModelPart) });
      continue;
    }
    const read = (part: JsonObject): ContentPart | ToolResultPart =>
      part.functionResponse ? readResult(asObject(part.functionResponse)) : readUserPart(part, onLoss);
    appendMessage(messages, { role: 'user', parts: parts.map(read) });
  }
  return messages;
}

export function readUserPart(part: JsonObject, onLoss: OnLoss): ContentPart {
  if (typeof part.text === 'string') return { type: 'text', text: part.text };
  const { mimeType, data } = fieldsOf(part.inlineData);
  // The Python client writes URL-safe base64, which other providers refuse.
  const bytes = Buffer.from(asText(data), 'base64');
  const type = asText(mimeType);
  if (type.startsWith('image/')) return { type: 'image', media_type: type, base64: bytes.toString('base64') };
  if (type.startsWith('text/')) return { type: 'text', text: bytes.toString() };
  return lostPart(type || Object.keys(part)[0], onLoss);
}

/** A result must be an object, so clients wrap a tool's text in one of these fields. */
function resultText(response: JsonObject): string {
  const text = response.output ?? response.result ?? response.error;
  return typeof text === 'string' && Object.keys(response).length === 1 ? text : JSON.stringify(response);
}

function idIn(signature: unknown): string {
  const text = Buffer.from(asText(signature), 'base64').toString();
  return text.startsWith(SIGNATURE_PREFIX) ? text.slice(SIGNATURE_PREFIX.length) : '';
}

export function writeModelParts(parts: ReplyPart[], includeThoughts: boolean): Written[] {
  return parts.flatMap((part): Written[] => {
    if (part.type === 'text') return [{ text: part.text }];
    if (part.type === 'reasoning') return includeThoughts && part.text ? [{ text: part.text, thought: true }] : [];
    const parsed = tryParseJson(part.arguments);
    const args = isObject(parsed) ? parsed : { invalid_json: part.arguments };
    const thoughtSignature = Buffer.from(SIGNATURE_PREFIX + part.id).toString('base64');
    return [{ functionCall: { id: part.id, name: part.name, args }, thoughtSignature }];
  });
}
