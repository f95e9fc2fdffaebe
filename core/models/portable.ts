import { isObject, tryParseShallowJson } from '../schemas/json.ts';
import type { Message, ModelReply, ModelRequest, ReplyPart } from '../schemas/model.ts';
import { wireName } from '../schemas/tools.ts';
import { hashBytes } from '../util/hash.ts';
import { restoreThinking } from './think-tags.ts';

// Providers refuse some of what models and agents write. A model's malformed call, sent back as it came, would turn
// its own mistake into an errored trial.

const MAX_NAME_LENGTH = 64;
const HASH_LENGTH = 8;

/** The request with tool names, schemas and earlier calls in forms that every provider takes. */
export function portable(request: ModelRequest): ModelRequest {
  const { tools, tool_choice: choice, messages } = request;
  return {
    ...request,
    tools: tools.map(({ name, description, parameters: { $schema: _dialect, ...schema } }) => ({
      name: portableName(name),
      description,
      parameters: { type: 'object', properties: {}, ...schema },
    })),
    tool_choice: typeof choice === 'object' ? { name: portableName(choice.name) } : choice,
    messages: messages.map(portableMessage),
  };
}

/** The reply to a portable request, with its tools named as `request` names them. */
export function withOwnNames(reply: ModelReply, request: ModelRequest): ModelReply {
  const names = new Map(request.tools.map(({ name }) => [portableName(name), name]));
  const parts = reply.parts.map((part) =>
    part.type === 'tool_call' ? { ...part, name: names.get(part.name) ?? part.name } : part,
  );
  return { ...reply, parts };
}

function portableMessage(message: Message): Message {
  return message.role === 'assistant'
    ? { role: 'assistant', parts: restoreThinking(message.parts).map(portablePart) }
    : message;
}

function portablePart(part: ReplyPart): ReplyPart {
  if (part.type !== 'tool_call') return part;
  const wellFormed = isObject(tryParseShallowJson(part.arguments));
  const args = wellFormed ? part.arguments : JSON.stringify({ invalid_json: part.arguments });
  return { ...part, name: portableName(part.name), arguments: args };
}

function portableName(name: string): string {
  const plain = wireName(name) || '_';
  if (plain.length <= MAX_NAME_LENGTH) return plain;
  return plain.slice(0, MAX_NAME_LENGTH - HASH_LENGTH) + hashBytes(name).slice(0, HASH_LENGTH);
}
