import type { JsonObject } from '../../../schemas/json.ts';
import type { Api } from '../../../schemas/model.ts';

export interface ModelRoute {
  api: Api;
  kind: 'turn' | 'token-count' | 'embeddings';
  /** Fields that the other APIs have in the body, and this one in the URL. */
  fields?: JsonObject;
}

const FIXED_PATHS = new Map<string, ModelRoute>([
  ['/chat/completions', { api: 'openai-chat', kind: 'turn' }],
  ['/embeddings', { api: 'openai-chat', kind: 'embeddings' }],
  ['/responses', { api: 'openai-responses', kind: 'turn' }],
  ['/responses/input_tokens', { api: 'openai-responses', kind: 'token-count' }],
  ['/messages', { api: 'anthropic-messages', kind: 'turn' }],
  ['/messages/count_tokens', { api: 'anthropic-messages', kind: 'token-count' }],
]);

/** The prefix before `models` is that of Vertex AI. */
const GOOGLE_PATH =
  /^(?:\/projects\/[^/]+\/locations\/[^/]+)?(?:\/publishers\/google)?\/models\/(.+)(?::|%3A)(generateContent|streamGenerateContent|countTokens)$/;

/** Clients differ on whether their base URL has the API's version, and on whether they add it. */
export function pathOf(url: string): string {
  return url.replace(/\/?(\?.*)?$/s, '').replace(/^(\/v1(alpha|beta1?)?(?=\/))+/, '');
}

export function findModelRoute(url: string): ModelRoute | undefined {
  const path = pathOf(url);
  const [, model, method] = GOOGLE_PATH.exec(path) ?? [];
  if (!model) return FIXED_PATHS.get(path);
  // Without alt=sse, Google streams the items of a JSON list.
  const stream = method === 'streamGenerateContent' && (/[?&]alt=sse\b/.test(url) || 'list');
  return { api: 'google-genai', kind: method === 'countTokens' ? 'token-count' : 'turn', fields: { model, stream } };
}
