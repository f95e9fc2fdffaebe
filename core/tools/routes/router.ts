import { unescape as decodeLeniently } from 'node:querystring';
import { isObject, type Json, type JsonObject } from '../../schemas/json.ts';
import { parseRoute, type Route, segmentsOf } from '../../schemas/routes.ts';
import type { ToolSpec } from '../../schemas/tools.ts';
import { coerce, readBody, readFields, UnreadableRequest } from './arguments.ts';

interface HttpRequest {
  method: string;
  url: URL;
  /** The content type, or the empty string. */
  type: string;
  body: Buffer;
}

/** What a request amounts to. Two requests with the same method, URL and body give equal calls. */
export interface RoutedCall {
  /** A tool's name. Where no route matches, the method and the URL without its query. */
  name: string;
  isRouted: boolean;
  args: JsonObject;
  /** Why the request gives no arguments, if it gives none. */
  problem?: { status: number; message: string };
  /** The request's `Idempotency-Key` header. */
  idempotencyKey?: string;
}

type RoutedTool = Route & { tool: ToolSpec };

/** Turns HTTP requests into calls of the suite's tools. */
export class Router {
  readonly #routes: RoutedTool[];

  constructor(tools: readonly ToolSpec[]) {
    // Fixed text comes before a parameter, so that /orders/search is not taken for /orders/:order.
    const rankOf = ({ segments }: Route): string =>
      segments.map(({ parameter, text }) => (parameter ? (text ? 'b' : 'c') : 'a')).join('');
    this.#routes = tools
      .flatMap((tool) => (tool.http ? { ...parseRoute(tool.http), tool } : []))
      .sort((first, second) => rankOf(first).localeCompare(rankOf(second)));
  }

  get origins(): string[] {
    return this.#routes.map(({ origin }) => origin);
  }

  match(method: string, url: URL): { tool: ToolSpec; parameters: JsonObject } | undefined {
    const segments = segmentsOf(url);
    for (const route of this.#routes) {
      const parameters = route.method === method && route.origin === url.origin && parametersIn(segments, route);
      if (parameters) return { tool: route.tool, parameters };
    }
    return undefined;
  }

  async read(request: HttpRequest): Promise<RoutedCall> {
    const { method, url } = request;
    const matched = this.match(method, url);
    const call = { name: matched?.tool.name ?? `${method} ${url.origin}${url.pathname}`, isRouted: Boolean(matched) };
    try {
      const query = readFields(url.search.slice(1));
      const { fields, json, text } = await readBody(request.type, request.body);
      const body = fields ?? json ?? text;
      if (!matched) return { ...call, args: { ...(url.search && { query }), ...(body !== undefined && { body }) } };

      const typed = (texts: Json): JsonObject => coerce(texts, matched.tool.parameters) as JsonObject;
      const inBody = fields ? typed(fields) : isObject(body) ? body : body !== undefined && { body };
      return { ...call, args: { ...typed(query), ...inBody, ...typed(matched.parameters) } };
    } catch (error) {
      if (!(error instanceof UnreadableRequest)) throw error;
      return { ...call, args: matched?.parameters ?? {}, problem: { status: 400, message: error.message } };
    }
  }
}

function parametersIn(path: readonly string[], { segments }: Route): JsonObject | undefined {
  if (path.length !== segments.length) return undefined;
  const found: [string, string][] = [];
  for (const [index, { parameter, text }] of segments.entries()) {
    const [given, fixed] = [decodeLeniently(path[index] ?? ''), decodeLeniently(text)];
    const value = given.slice(0, given.length - fixed.length);
    if (!given.endsWith(fixed) || Boolean(parameter) !== Boolean(value)) return undefined;
    if (parameter) found.push([parameter, value]);
  }
  return Object.fromEntries(found);
}
