import { randomBytes } from 'node:crypto';
import { isObject, type JsonObject } from '../../schemas/json.ts';
import type { ContentPart, Message, ModelRequest } from '../../schemas/model.ts';
import { PDF } from '../../util/media-type.ts';

// Bodies are read field by field, and a field of the wrong type reads as absent. A schema would turn away what the
// many near-copies of these APIs send, and what the provider itself would have accepted from an agent.

/** An outgoing JSON body. JSON.stringify drops its undefined fields. */
export type Written = Record<string, unknown>;

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asObjects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
}

export function asCount(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

export function asStrings(value: unknown): string[] | undefined {
  return unlessEmpty([value].flat().filter((item) => typeof item === 'string'));
}

/** Every API lets a plain string stand for one text block. */
export function asBlocks(content: unknown): JsonObject[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : asObjects(content);
}

export function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

export function newId(prefix: string): string {
  return `${prefix}${randomBytes(12).toString('hex')}`;
}

export function unixTime(): number {
  return Math.floor(Date.now() / 1000);
}

/** OpenAI's APIs require a file to have a name. */
export const UNNAMED_DOCUMENT = 'document.pdf';

/** Called for each part of a request that cannot be translated. */
export type OnLoss = (what: string) => void;

export function lostPart(type: unknown, onLoss: OnLoss): ContentPart {
  const what = `${asText(type)} content`;
  onLoss(what);
  return { type: 'text', text: `[${what} left out]` };
}

export function readDataUrl(url: unknown, onLoss: OnLoss): ContentPart {
  const [head, mediaType] = /^data:([^;,]{1,100})[^,]{0,100};base64,/i.exec(asText(url)) ?? [];
  if (head === undefined || mediaType === undefined) return lostPart('image', onLoss);
  return { type: 'image', media_type: mediaType, base64: asText(url).slice(head.length) };
}

/** A file that a request to one of OpenAI's APIs holds in place. One given by id or by URL cannot be translated. */
export function readFilePart({ filename, file_data }: JsonObject, type: unknown, onLoss: OnLoss): ContentPart {
  const part = readDataUrl(file_data, () => {});
  if (part.type !== 'image' || part.media_type !== PDF) return lostPart(type, onLoss);
  return { ...part, type: 'document', name: asText(filename) || UNNAMED_DOCUMENT };
}

export function writeDataUrl({ media_type, base64 }: Exclude<ContentPart, { type: 'text' }>): string {
  return `data:${media_type};base64,${base64}`;
}

/** Joins consecutive messages of the same role. */
export function appendMessage(messages: Message[], message: Message): void {
  const last = messages.at(-1);
  if (last?.role !== message.role) messages.push(message);
  else for (const part of message.parts) (last.parts as Message['parts'][number][]).push(part);
}

export function readToolChoice(mode: unknown, name: string): ModelRequest['tool_choice'] {
  if (name !== '') return { name };
  return mode === 'auto' || mode === 'none' || mode === 'required' ? mode : undefined;
}

/** Not every API has a thinking budget, so a budget becomes the nearest effort. */
export function effortOfBudget(tokens: number): string {
  return tokens < 4096 ? 'low' : tokens < 16_384 ? 'medium' : 'high';
}

export function readParameters(schema: unknown): JsonObject {
  return isObject(schema) ? schema : { type: 'object', properties: {} };
}

/** OpenAI's custom tools take free text. In neutral form they are functions of one string, `input`. */
export function readCustomTool(name: string, tool: JsonObject): ModelRequest['tools'][number] {
  const format = asObject(tool.format);
  const grammar = asText(format.definition ?? asObject(format.grammar).definition);
  const description = `The tool's raw input.${grammar && ` It must follow this grammar:\n${grammar}`}`;
  return {
    name,
    description: asText(tool.description),
    parameters: { type: 'object', properties: { input: { type: 'string', description } }, required: ['input'] },
  };
}

export function customArguments(input: unknown): string {
  return JSON.stringify({ input: asText(input) });
}

/** Some servers send an object where the API has JSON text, and nothing for a call without arguments. */
export function readArguments(value: unknown): string {
  return typeof value === 'string' ? value || '{}' : JSON.stringify(value ?? {});
}

/** Merges nested objects field by field. Any other value replaces the body's, unless it is undefined. */
export function mergeFields(body: Written, fields: Written): Written {
  const merged = Object.entries(fields).flatMap(([name, value]) => {
    if (value === undefined) return [];
    const old = body[name];
    return [[name, isObject(value) && isObject(old) ? mergeFields(old, value) : value]];
  });
  return { ...body, ...Object.fromEntries(merged) };
}

export function bearerToken(key: string): Record<string, string> {
  return key === '' ? {} : { authorization: `Bearer ${key}` };
}

/** The error that a body or a stream event holds, if any. */
export function errorIn(body: JsonObject): JsonObject | undefined {
  const error = body.error ?? asObject(body.response).error ?? (body.type === 'error' ? body : undefined);
  if (!error) return undefined;
  return isObject(error) ? error : { message: String(error) };
}

export function writeOpenAiError({ status, message, code }: ApiError): Written {
  return {
    error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code: code ?? null },
  };
}

export interface ApiError {
  status: number;
  message: string;
  code?: 'context_length_exceeded';
}
