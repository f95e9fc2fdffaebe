import { UsageError } from '../schemas/errors.ts';
import type { Api } from '../schemas/model.ts';
import type { Environment } from './types.ts';

export interface Provider {
  name: string;
  origin: string;
  /** The path of an endpoint, such as `/messages`, at this provider. */
  pathTo(endpoint: string): string;
  headers: Record<string, string>;
  keyVariable: string;
  urlVariable: string;
  /** Takes this provider's key out of a text. */
  redact(text: string): string;
}

const DEFAULT_URLS = new Map([
  ['openai', 'https://api.openai.com/v1'],
  ['anthropic', 'https://api.anthropic.com'],
]);

export function splitModelName(model: string): { provider: string; id: string } {
  const slash = model.indexOf('/');
  return { provider: model.slice(0, slash).toLowerCase(), id: model.slice(slash + 1) };
}

/** The APIs that a model's provider speaks. Requests in neutral form try the first. */
export function apisOf(model: string): [Api, ...Api[]] {
  const { provider } = splitModelName(model);
  if (provider === 'anthropic') return ['anthropic-messages'];
  return provider === 'openai' ? ['openai-chat', 'openai-responses'] : ['openai-chat'];
}

/** In Chat Completions, OpenAI's reasoning models refuse `max_tokens`, and many other servers know nothing else. */
export function chatLimitFieldOf(model: string): 'max_tokens' | 'max_completion_tokens' {
  return splitModelName(model).provider === 'openai' ? 'max_completion_tokens' : 'max_tokens';
}

/** Throws a UsageError that names the variable to set or mend. */
export function findProvider(model: string, env: Environment): Provider {
  const name = splitModelName(model).provider;
  const prefix = name.toUpperCase().replaceAll('-', '_');
  const keyVariable = `${prefix}_API_KEY`;
  const urlVariable = `${prefix}_BASE_URL`;
  const key = env[keyVariable]?.trim() ?? '';
  const address = env[urlVariable]?.trim() || DEFAULT_URLS.get(name);

  if (address === undefined) {
    throw new UsageError(
      `The model ${model} needs ${urlVariable}: set it to the address of a Chat Completions API, such as ` +
        'http://localhost:11434/v1. Only openai and anthropic have an address of their own.',
    );
  }
  if (key === '' && DEFAULT_URLS.has(name)) throw new UsageError(`The model ${model} needs a key: set ${keyVariable}.`);
  if (/[^\x21-\x7e]/.test(key)) {
    throw new UsageError(`${keyVariable} holds a space or another character that no key has. Copy the key again.`);
  }

  const url = parseAddress(address, urlVariable);
  const root = rootPath(name, url);
  return {
    name,
    origin: url.origin,
    pathTo: (endpoint) => `${root}${endpoint}${url.search}`,
    headers: { 'content-type': 'application/json', 'user-agent': 'passk', ...keyHeaders(name, key) },
    keyVariable,
    urlVariable,
    // A key of a few letters is a placeholder, and would be found in ordinary words.
    redact: (text) => (key.length < 6 ? text : text.replaceAll(key, `[${keyVariable}]`)),
  };
}

function parseAddress(address: string, variable: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new UsageError(`${variable} must be a URL that starts with http:// or https://, with no password in it.`);
  }
  return url;
}

/** OpenAI's SDKs take an address with `/v1`, and Anthropic's one without. Either form serves for both. */
function rootPath(name: string, url: URL): string {
  const path = url.pathname.replace(/\/+$/, '');
  const lacksVersion = name === 'anthropic' ? !path.endsWith('/v1') : path === '';
  return lacksVersion ? `${path}/v1` : path;
}

function keyHeaders(name: string, key: string): Record<string, string> {
  if (name === 'anthropic') return { 'x-api-key': key, 'anthropic-version': '2023-06-01' };
  return key === '' ? {} : { authorization: `Bearer ${key}` };
}
