import { LRUCache } from 'lru-cache';
import { inputItems } from '../../../models/apis/responses/server.ts';
import { asObjects, asText } from '../../../models/apis/wire.ts';
import { argumentsOf } from '../../../schemas/arguments.ts';
import { parseJson } from '../../../schemas/exact-number.ts';
import { canonicalJson, type JsonObject } from '../../../schemas/json.ts';
import {
  type Api,
  type Message,
  type ModelReply,
  type ReplyPart,
  textOf,
  toolCallsOf,
} from '../../../schemas/model.ts';
import { Refusal } from './http.ts';

const MAX_CHARACTERS = 64 * 2 ** 20;

/**
 * The Responses API lets a request name an earlier response or item in place of repeating it. The gateway fills those
 * in itself, so that they work with any model and on a replay, and so that no other trial's can be named.
 */
export class StoredResponses {
  /** Items as JSON, by the id of the response that ended with them, or of the one item. */
  readonly #items = new LRUCache<string, string>({ maxSize: MAX_CHARACTERS, sizeCalculation: (json) => json.length });

  fillIn(body: JsonObject): void {
    const previous = body.previous_response_id;
    const items = inputItems(body);
    if (!previous && !items.some(isReference)) return;

    let characters = 0;
    const recall = (id: unknown): JsonObject[] => {
      const json = this.#items.get(asText(id));
      if (json === undefined)
        throw new Refusal(400, 'A request named a response or an item that this trial did not store.');
      characters += json.length;
      if (characters > MAX_CHARACTERS) throw new Refusal(413, 'A request named more stored items than it may hold.');
      return parseJson(json);
    };
    const earlier = previous ? recall(previous) : [];
    body.input = [...earlier, ...items.flatMap((item) => (isReference(item) ? recall(item.id) : item))];
    delete body.previous_response_id;
  }

  store(request: JsonObject, response: Record<string, unknown>): void {
    const output = asObjects(response.output);
    this.#items.set(asText(response.id), JSON.stringify([...inputItems(request), ...output]));
    for (const item of output) this.#items.set(asText(item.id), JSON.stringify([item]));
  }
}

function isReference(item: JsonObject): boolean {
  return item.type === 'item_reference' || (!item.type && !item.role && Boolean(item.id));
}

/**
 * Some models want their signed reasoning back beside each tool call. An agent that speaks another API never sees it,
 * so the gateway puts it back.
 */
export class HiddenReasoning {
  readonly #byCallId = new Map<string, ReplyPart[]>();

  store(reply: ModelReply, agentApi: Api): void {
    const [first] = toolCallsOf(reply);
    if (!first) return;
    if (isForeign(reply, agentApi)) this.#byCallId.set(first.id, reply.parts);
    else this.#byCallId.delete(first.id);
  }

  restore(message: Message): Message {
    if (message.role !== 'assistant') return message;
    const first = message.parts.find((part) => part.type === 'tool_call');
    const original = first && this.#byCallId.get(first.id);
    if (!original) return message;
    if (visibleIn(original) === visibleIn(message.parts)) return { role: 'assistant', parts: original };

    const signed = message.parts.flatMap((part): ReplyPart[] => {
      if (part.type !== 'tool_call') return part.type === 'text' ? [part] : [];
      return [
        { ...part, opaque: original.find((other) => other.type === 'tool_call' && other.id === part.id)?.opaque },
      ];
    });
    return { role: 'assistant', parts: [...original.filter((part) => part.type === 'reasoning'), ...signed] };
  }
}

/** Whether the reply holds fields of another API than the agent's. */
export function isForeign(reply: ModelReply, agentApi: Api): boolean {
  return reply.parts.some(({ opaque }) => opaque && opaque.api !== agentApi);
}

function visibleIn(parts: ReplyPart[]): string {
  const calls = parts.filter((part) => part.type === 'tool_call');
  return canonicalJson([textOf(parts), calls.map((call) => [call.id, call.name, argumentsOf(call)])]);
}
