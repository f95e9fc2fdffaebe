import { API_SERVERS } from '../../../models/apis/servers.ts';
import { asText } from '../../../models/apis/wire.ts';
import { estimateInputTokens } from '../../../models/estimate.ts';
import { apisOf } from '../../../models/providers.ts';
import type { Models, NativeRequest, NativeResponse } from '../../../models/types.ts';
import { Fault, messageOf } from '../../../schemas/errors.ts';
import { NO_USAGE } from '../../../schemas/model.ts';
import type { Version } from '../../../schemas/suite.ts';
import { embeddingModelFor, modelNamesOf } from '../models.ts';
import { jsonResponse, NotServed } from './http.ts';
import type { GatewayContext } from './turns.ts';

export async function embed({ referee, version }: GatewayContext, native: NativeRequest): Promise<NativeResponse> {
  const asked = asText(native.body.model);
  const model = embeddingModelFor(version, asked);
  if (!model)
    throw new NotServed('model', `The embedding model "${asked}" is not served. Add it to the version's model_map.`);
  const response = await referee.callAside(model, (models, options) => {
    requireKey(models, model);
    return models.callAside({ model, kind: 'embeddings', native }, options);
  });
  return response.native;
}

/** No check could be made up front, since only the agent knows that it will ask. */
function requireKey(models: Models, model: string): void {
  try {
    models.check(model);
  } catch (error) {
    throw new Fault(messageOf(error), { source: 'setup', remedy: 'give_up' });
  }
}

/** The provider's count where it speaks the agent's API and gives one. Otherwise an estimate. */
export async function countTokens(
  { referee }: GatewayContext,
  model: string,
  native: NativeRequest,
): Promise<NativeResponse> {
  const estimate = (): NativeResponse => {
    const server = API_SERVERS[native.api];
    return jsonResponse(server.writeTokenCount?.(estimateInputTokens(server.readRequest(native.body, () => {}))));
  };
  if (!apisOf(model).includes(native.api)) return estimate();

  const response = await referee.callAside(model, (models, options) =>
    models
      .callAside({ model, kind: 'token-count', native }, { ...options, retries: 0 })
      .catch(() => ({ native: estimate(), usage: NO_USAGE, raw_usage: null, cost_usd: 0 })),
  );
  return response.native;
}

/** With the fields of both vendors' lists. */
export function listModels(version: Version): NativeResponse {
  const data = modelNamesOf(version).map((id) => ({
    id,
    object: 'model',
    type: 'model',
    display_name: id,
    owned_by: 'passk',
  }));
  return jsonResponse({ object: 'list', data, has_more: false });
}
