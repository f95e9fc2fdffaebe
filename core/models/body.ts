import { isObject, type JsonObject, tryParseJson } from '../schemas/json.ts';
import type { Api } from '../schemas/model.ts';
import { CODECS } from './apis/codec.ts';
import { isEventStream, readEvents } from './apis/events.ts';
import { classify, errorIn, type Failure, type Refused } from './failures.ts';
import type { Provider } from './providers.ts';
import type { NativeResponse } from './types.ts';

/** A reply's body as it would be unstreamed, going by its content type and not by what was asked for. */
export function readBody(
  provider: Provider,
  api: Api,
  response: NativeResponse,
): { body: JsonObject } | Failure | Refused {
  if (response.status >= 300) return classify(provider, response);
  const text = new TextDecoder().decode(response.body);
  const streamed = isEventStream(response.headers);
  const pieces = streamed ? readEvents(text) : [tryParseJson(text)].filter(isObject);

  const error = pieces?.map(errorIn).find(Boolean);
  if (error) return classify(provider, response, error);
  const body = streamed ? pieces && CODECS[api].joinEvents(pieces) : pieces?.[0];
  if (body) return { body };
  return {
    kind: 'transient',
    message: streamed ? 'the stream ended early' : `${provider.origin} did not answer in JSON`,
  };
}
