import type { HistoryMessage } from '../../../schemas/conversation.ts';
import { contentTypeOf, PLACEHOLDER, type Placeholder, type TurnRequest } from '../../../schemas/http-agent.ts';
import { asText, isObject, type Json } from '../../../schemas/json.ts';

interface Turn {
  session: string;
  text: string;
  earlier: readonly HistoryMessage[];
}

export interface HttpRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string;
}

type Values = Record<Placeholder, Json>;

const ONLY_PLACEHOLDER = new RegExp(`^${PLACEHOLDER.source}$`);

/** Fills in a version's `request`. What is filled in is never searched for placeholders again. */
export function buildRequest(request: TurnRequest, { session, text, earlier }: Turn): HttpRequest {
  const messages = [...earlier, { role: 'user', content: text }];
  const values: Values = {
    session,
    input: text,
    messages,
    ui_messages: messages.map(({ role, content }, index) => ({
      id: `message-${index + 1}`,
      role,
      parts: [{ type: 'text', text: content }],
    })),
  };
  const { method = 'POST', headers = {}, body = '{{input}}' } = request;
  const written = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), fillText(value, values)]);
  // The round trip through UTF-8 replaces half a surrogate pair, which cannot be percent-encoded.
  const encode = (part: string): string => encodeURIComponent(Buffer.from(part).toString());
  const path = fillText(request.path, values, encode).replace(/[^\x21-\x7e]+/g, encode);
  if (method === 'GET') return { method, path, headers: Object.fromEntries(written) };

  const filled = fill(body, values);
  const type =
    contentTypeOf(request) ?? (typeof filled === 'string' ? 'text/plain; charset=utf-8' : 'application/json');
  return { method, path, headers: { 'content-type': type, ...Object.fromEntries(written) }, body: write(filled, type) };
}

function write(body: Json, contentType: string): string {
  if (!isObject(body) || !/^application\/x-www-form-urlencoded/i.test(contentType)) return asText(body);
  return new URLSearchParams(
    Object.entries(body).map(([name, value]): [string, string] => [name, asText(value)]),
  ).toString();
}

/** A string that is only a placeholder becomes its value, so that `{{messages}}` gives a list. */
function fill(template: Json, values: Values): Json {
  if (Array.isArray(template)) return template.map((item) => fill(item, values));
  if (isObject(template))
    return Object.fromEntries(Object.entries(template).map(([key, item]) => [key, fill(item, values)]));
  if (typeof template !== 'string') return template;
  const name = ONLY_PLACEHOLDER.exec(template)?.[1] as Placeholder | undefined;
  return name ? values[name] : fillText(template, values);
}

function fillText(template: string, values: Values, encode = (text: string): string => text): string {
  return template.replace(PLACEHOLDER, (_whole, name: Placeholder) => encode(asText(values[name])));
}
