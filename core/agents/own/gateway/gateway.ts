import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { type NativeRequest, type NativeResponse, RequestRefused } from '../../../models/types.ts';
import type { Site } from '../../../sandbox/intercept/interceptor.ts';
import { isObject } from '../../../schemas/json.ts';
import type { Api, ModelReply } from '../../../schemas/model.ts';
import { portOf } from '../../../schemas/routes.ts';
import type { Version } from '../../../schemas/suite.ts';
import { clip } from '../../../util/text.ts';
import { noteUntrusted } from '../../routes/untrusted.ts';
import type { Referee } from '../../types.ts';
import { countTokens, embed, listModels } from './asides.ts';
import { BodyReader, parseBody } from './body.ts';
import { Deliveries } from './delivery.ts';
import { errorResponse, forwardedHeaders, jsonResponse, NotServed, Refusal, send } from './http.ts';
import { createMcpEndpoint, type McpEndpoint } from './mcp.ts';
import { findModelRoute, type ModelRoute, pathOf } from './model-routes.ts';
import { atGateway, PROVIDER_ORIGINS } from './provider-hosts.ts';
import { type GatewayContext, Turns } from './turns.ts';

const MAX_REQUESTS_AT_ONCE = 256;
const MAX_NOTES = 30;

/** What an agent of the user's own finds on its loopback: the model APIs, and the task's tools over MCP. */
export class Gateway {
  readonly #context: GatewayContext;
  readonly #turns: Turns;
  readonly #bodies = new BodyReader();
  readonly #deliveries = new Deliveries();
  readonly #notes = new Set<string>();
  readonly #connections = new Set<Duplex>();
  readonly #underWay = new Set<Promise<void>>();
  readonly #server = createServer({ keepAliveTimeout: 0 }, (request, response) => this.#receive(request, response));
  #mcp: McpEndpoint | undefined;
  /** The provider's refusal of the latest model call, where passk may have caused it. */
  #ownRefusal: string | undefined;
  #unserved: NotServed | undefined;
  #wasContacted = false;

  constructor(referee: Referee, version: Version) {
    this.#context = { referee, version, note: (text) => this.#note(text) };
    this.#turns = new Turns(this.#context);
  }

  get mcpWasUsed(): boolean {
    return this.#mcp !== undefined;
  }

  get lastReply(): ModelReply | undefined {
    return this.#turns.lastReply;
  }

  get wasContacted(): boolean {
    return this.#wasContacted;
  }

  /** Names a model that the agent was refused, or an API that it was refused and found no way around. */
  get unserved(): string | undefined {
    return this.#unserved?.message;
  }

  /** Whether passk may have caused the provider to refuse the agent's latest model call. */
  get causedRefusal(): boolean {
    return this.#ownRefusal !== undefined;
  }

  accept(connection: Duplex): void {
    this.#track(connection);
    this.#server.emit('connection', connection);
  }

  /** The providers' own hosts, for an agent that does not read a base URL from its environment. */
  get providerSite(): Site {
    return {
      origins: PROVIDER_ORIGINS.filter((origin) => portOf(new URL(origin)) !== this.#context.version.serve?.port),
      optional: true,
      handle: (request, response, url) => {
        const { provider, target } = atGateway(url);
        this.#track(request.socket);
        this.#receive(Object.assign(request, { url: target }), response, provider);
        return true;
      },
      onUntrusted: () => noteUntrusted(this.#context.referee),
    };
  }

  #track(connection: Duplex): void {
    this.#wasContacted = true;
    if (this.#connections.has(connection)) return;
    this.#connections.add(connection);
    connection.once('close', () => this.#connections.delete(connection));
  }

  /** Says why the agent's ending is not its own doing, if it is not. Only a call's end shows whose fault its delay was, so this waits for it. */
  async excuseFor(ending: 'answer' | 'crash'): Promise<string | undefined> {
    if (ending === 'crash') {
      this.close();
      await Promise.all(this.#underWay);
      if (this.#ownRefusal) return this.#ownRefusal;
    }
    return (await this.#deliveries.gaveUpOnProvider())
      ? 'The agent gave up on a call that the provider, or a wait for a core, was holding up.'
      : undefined;
  }

  close(): void {
    for (const connection of this.#connections) connection.destroy();
  }

  /** `provider` is the one whose own host the agent called. */
  #receive(request: IncomingMessage, response: ServerResponse, provider?: string): void {
    const route = findModelRoute(request.url ?? '');
    const work = this.#route(route, request, response, provider)
      .catch((error: unknown) => {
        const answer = this.#answerTo(error, route?.api ?? 'openai-chat');
        if (response.headersSent) response.destroy();
        else send(response, answer);
      })
      .finally(() => this.#underWay.delete(work));
    this.#underWay.add(work);
  }

  async #route(
    route: ModelRoute | undefined,
    request: IncomingMessage,
    response: ServerResponse,
    provider?: string,
  ): Promise<void> {
    const path = pathOf(request.url ?? '');
    if (this.#underWay.size >= MAX_REQUESTS_AT_ONCE) {
      throw new Refusal(429, `An agent may have at most ${MAX_REQUESTS_AT_ONCE} requests under way.`);
    }
    if (path === '/mcp') return send(response, await this.#serveMcp(request));
    if (path === '/models' && request.method === 'GET') return send(response, listModels(this.#context.version));
    // Clients send these to warm up a connection.
    if (request.method === 'HEAD') return send(response, jsonResponse({}));

    if (!route || request.method !== 'POST') {
      const message = `${request.method} ${clip(request.url ?? '', 200)} is not served.`;
      // Clients probe with other methods for what they can do without. Work is asked for with POST.
      // A provider's host also takes telemetry, outside its versioned API.
      const isWork = request.method === 'POST' && (!provider || request.url?.startsWith('/v1'));
      throw isWork ? new NotServed('api', message, 404) : new Refusal(404, message);
    }
    await this.#bodies.read(request, async (bytes) => {
      const body = parseBody(bytes);
      if (!isObject(body)) throw new Refusal(400, 'A request was not a JSON object.');
      const native: NativeRequest = {
        api: route.api,
        headers: forwardedHeaders(request),
        body: Object.assign(body, route.fields),
      };

      if (route.kind === 'embeddings') return send(response, await embed(this.#context, native));
      if (route.kind === 'token-count') {
        return send(response, await countTokens(this.#context, this.#turns.admit(native, provider).model, native));
      }
      await this.#deliveries.deliver(response, native, bytes, (onDelay) => this.#takeTurn(native, onDelay, provider));
    });
  }

  async #takeTurn(native: NativeRequest, onDelay: () => void, provider?: string): Promise<NativeResponse> {
    this.#ownRefusal = undefined;
    try {
      const response = await this.#turns.take(native, onDelay, provider);
      // A client that goes on to call a model has found a way around the missing API.
      if (this.#unserved?.what === 'api') this.#unserved = undefined;
      return response;
    } catch (error) {
      if (error instanceof RequestRefused && error.causedByPassk) {
        const change =
          error.api === native.api ? "with the version's model and settings" : 'as passk had translated it';
        this.#ownRefusal = `The provider refused a request ${change}: ${error.message}`;
      }
      return this.#answerTo(error, native.api);
    }
  }

  async #serveMcp(request: IncomingMessage): Promise<NativeResponse> {
    if (request.method !== 'POST') return jsonResponse({ error: 'There are no sessions and no event stream.' }, 405);
    this.#mcp ??= createMcpEndpoint(this.#context.referee);
    const endpoint = this.#mcp;
    return this.#bodies.read(request, (bytes) => endpoint(request, parseBody(bytes)));
  }

  #answerTo(error: unknown, api: Api): NativeResponse {
    if (error instanceof NotServed && this.#unserved?.what !== 'model') this.#unserved = error;
    if (error instanceof Refusal) {
      this.#note(`Refused: ${error.message}`);
      return errorResponse(api, { status: error.status, message: `passk: ${error.message}` });
    }
    if (error instanceof RequestRefused) {
      this.#note(`The provider refused a request: ${error.message}`);
      // Agents recover by the provider's own words, so those go unchanged where they can.
      if (error.api === api) return error.response;
      const code = error.contextTooLong ? 'context_length_exceeded' : undefined;
      return errorResponse(api, { status: 400, message: error.message, code });
    }
    this.#context.referee.stop(error);
    return errorResponse(api, { status: 400, message: 'passk: The trial has ended.' });
  }

  #note(text: string): void {
    const note = clip(text, 600);
    if (this.#notes.has(note) || this.#notes.size >= MAX_NOTES) return;
    this.#notes.add(note);
    this.#context.referee.note(note);
  }
}
