import { isEventStream, readEvents, writeEvents } from '../../../models/apis/events.ts';
import { responses } from '../../../models/apis/responses/client.ts';
import { findOutsideInput, removeProviderWork } from '../../../models/apis/screen.ts';
import { API_SERVERS } from '../../../models/apis/servers.ts';
import { asObject, asText, type Written } from '../../../models/apis/wire.ts';
import { apisOf } from '../../../models/providers.ts';
import { restoreThinking } from '../../../models/think-tags.ts';
import type { NativeRequest, NativeResponse } from '../../../models/types.ts';
import { parseJson } from '../../../schemas/exact-number.ts';
import type { JsonObject } from '../../../schemas/json.ts';
import { type ModelReply, settingsOf } from '../../../schemas/model.ts';
import type { Version } from '../../../schemas/suite.ts';
import type { Referee } from '../../types.ts';
import { type ChosenModel, chooseChatModel } from '../models.ts';
import { jsonResponse, NotServed, Refusal } from './http.ts';
import { HiddenReasoning, isForeign, StoredResponses } from './memory.ts';

export interface GatewayContext {
  referee: Referee;
  version: Version;
  note(text: string): void;
}

/** One trial's model calls: screened, then passed through or translated. */
export class Turns {
  readonly #context: GatewayContext;
  readonly #stored = new StoredResponses();
  readonly #reasoning = new HiddenReasoning();
  lastReply: ModelReply | undefined;

  constructor(context: GatewayContext) {
    this.#context = context;
  }

  /** Makes `body` fit to send, and gives the model that is to get it. Throws a Refusal where it cannot be. */
  admit({ api, body }: NativeRequest, provider?: string): ChosenModel {
    const { version, note } = this.#context;
    const choice = chooseChatModel(version, api, asText(body.model), provider);
    if ('refusal' in choice) throw new NotServed('model', choice.refusal);

    if (api === 'openai-responses') this.#stored.fillIn(body);
    const outside = findOutsideInput(api, body);
    if (outside)
      throw new Refusal(400, `A request held ${outside}. A trial can use only content that it sends itself.`);
    for (const what of removeProviderWork(api, body))
      note(`Removed ${what} from a request: the provider would run it.`);
    return choice;
  }

  async take(native: NativeRequest, onDelay: () => void, provider?: string): Promise<NativeResponse> {
    const { referee, version, note } = this.#context;
    const { api, body } = native;
    const { model, isMapped } = this.admit(native, provider);
    // Results record the version's settings as its configuration, so they replace the agent's.
    const settings = isMapped && model !== version.model ? undefined : settingsOf(version);

    const lost = new Set<string>();
    const request = API_SERVERS[api].readRequest(body, (what) => lost.add(what));
    request.messages = request.messages.map((message) => this.#reasoning.restore(message));
    const noteLosses = (): void => {
      for (const what of lost) note(`Left ${what} out of a request: it has no form in the API of ${model}.`);
    };
    if (!apisOf(model).includes(api)) noteLosses();

    const answered = await referee.callModel({ model, request, settings, native, onDelay });
    this.lastReply = answered.reply;
    // The agent gets <think> text as the provider sent it, whether the reply is passed through, translated or replayed.
    const response = { ...answered, reply: { ...answered.reply, parts: restoreThinking(answered.reply.parts) } };
    // A provider may also have turned the request away to another of its APIs.
    if (isForeign(response.reply, api)) noteLosses();
    this.#reasoning.store(response.reply, api);

    const stores = api === 'openai-responses' && body.store !== false;
    if (response.native) {
      if (stores) this.#stored.store(body, wholeResponse(response.native));
      return response.native;
    }
    const reply = API_SERVERS[api].writeReply(response, body);
    if (stores) this.#stored.store(body, reply);
    return render(native, reply);
  }
}

function wholeResponse({ headers, body }: NativeResponse): JsonObject {
  const text = new TextDecoder().decode(body);
  return asObject(isEventStream(headers) ? responses.joinEvents(readEvents(text) ?? []) : parseJson(text));
}

function render({ api, body }: NativeRequest, reply: Written): NativeResponse {
  if (body.stream !== true) return jsonResponse(api === 'google-genai' && body.stream === 'list' ? [reply] : reply);
  const events = writeEvents(API_SERVERS[api].splitReply(reply, body));
  return { status: 200, headers: { 'content-type': 'text/event-stream' }, body: Buffer.from(events) };
}
