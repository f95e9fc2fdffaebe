import { CODECS } from '../../../models/apis/codec.ts';
import { isEventStream, readEvents, writeEvents } from '../../../models/apis/events.ts';
import { findOutsideInput, removeProviderWork } from '../../../models/apis/screen.ts';
import { asObject, asText, type Written } from '../../../models/apis/wire.ts';
import { apisOf, chatLimitFieldOf } from '../../../models/providers.ts';
import type { NativeRequest, NativeResponse } from '../../../models/types.ts';
import { parseJson } from '../../../schemas/exact-number.ts';
import type { JsonObject } from '../../../schemas/json.ts';
import type { Api } from '../../../schemas/model.ts';
import type { Version } from '../../../schemas/suite.ts';
import type { Referee } from '../../types.ts';
import { chatModelFor } from '../models.ts';
import { jsonResponse, Refusal } from './http.ts';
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

  constructor(context: GatewayContext) {
    this.#context = context;
  }

  /** Makes `body` fit to send, and gives the model that is to get it. Throws a Refusal where it cannot be. */
  admit({ api, body }: NativeRequest): string {
    const { version, note } = this.#context;
    const model = chatModelFor(version, asText(body.model));
    if (!model) throw new Refusal(400, `The version ${version.name} has no model. Give it one, or a model_map.`);

    if (api === 'openai-responses') this.#stored.fillIn(body);
    const outside = findOutsideInput(api, body);
    if (outside)
      throw new Refusal(400, `A request held ${outside}. A trial can use only content that it sends itself.`);
    for (const what of removeProviderWork(api, body))
      note(`Removed ${what} from a request: the provider would run it.`);
    return model;
  }

  async take(native: NativeRequest, onDelay: () => void): Promise<NativeResponse> {
    const { referee, version, note } = this.#context;
    const { api, body } = native;
    const model = this.admit(native);
    if (model === version.model) applySettings(version, model, native);

    const lost = new Set<string>();
    const request = CODECS[api].readRequest(body, (what) => lost.add(what));
    request.messages = request.messages.map((message) => this.#reasoning.restore(message));
    const noteLosses = (): void => {
      for (const what of lost) note(`Left ${what} out of a request: it has no form in the API of ${model}.`);
    };
    if (!apisOf(model).includes(api)) noteLosses();

    const response = await referee.callModel({ model, request, native, onDelay });
    // A provider may also have turned the request away to another of its APIs.
    if (isForeign(response.reply, api)) noteLosses();
    this.#reasoning.store(response.reply, api);

    const stores = api === 'openai-responses' && body.store !== false;
    if (response.native) {
      if (stores) this.#stored.store(body, wholeBody(api, response.native));
      return response.native;
    }
    const reply = CODECS[api].writeReply(response, body);
    if (stores) this.#stored.store(body, reply);
    return render(native, reply);
  }
}

/** Results record these as the version's configuration, so they must be what the model got. */
function applySettings(
  { temperature, seed, max_output_tokens }: Version,
  model: string,
  { api, body }: NativeRequest,
): void {
  if (temperature !== undefined) body.temperature = temperature;
  if (seed !== undefined && api === 'openai-chat') body.seed = seed;
  if (max_output_tokens === undefined) return;
  const fields = {
    'openai-chat': chatLimitFieldOf(model),
    'openai-responses': 'max_output_tokens',
    'anthropic-messages': 'max_tokens',
  };
  for (const field of ['max_tokens', 'max_completion_tokens']) delete body[field];
  body[fields[api]] = max_output_tokens;
}

function wholeBody(api: Api, { headers, body }: NativeResponse): JsonObject {
  const text = new TextDecoder().decode(body);
  return asObject(isEventStream(headers) ? CODECS[api].joinEvents(readEvents(text) ?? []) : parseJson(text));
}

function render({ api, body }: NativeRequest, reply: Written): NativeResponse {
  if (body.stream !== true) return jsonResponse(reply);
  const events = writeEvents(CODECS[api].splitReply(reply, body));
  return { status: 200, headers: { 'content-type': 'text/event-stream' }, body: Buffer.from(events) };
}
