import { anthropicMessages } from './apis/anthropic/client.ts';
import { chatCompletions } from './apis/chat/client.ts';
import { responses } from './apis/responses/client.ts';
import type { Provider } from './provider.ts';

interface Registration {
  provider: Provider;
  /** Another API that the same address serves, to which an agent's requests can pass through. */
  also?: Provider;
  /** The default for NAME_BASE_URL. */
  url?: string;
  /** When NAME_API_KEY is required. By default it is required only at the default address. */
  needsKey?: 'always' | 'never';
}

const chat = chatCompletions('max_tokens');

/** By the name before the slash in PROVIDER/MODEL. Any other name speaks Chat Completions at NAME_BASE_URL. */
const PROVIDERS: Record<string, Registration> = {
  openai: {
    provider: chatCompletions('max_completion_tokens'),
    also: responses,
    url: 'https://api.openai.com/v1',
    needsKey: 'always',
  },
  anthropic: { provider: anthropicMessages, url: 'https://api.anthropic.com', needsKey: 'always' },
  gemini: { provider: chat, url: 'https://generativelanguage.googleapis.com/v1beta/openai' },
  openrouter: { provider: chat, url: 'https://openrouter.ai/api/v1' },
  groq: { provider: chat, url: 'https://api.groq.com/openai/v1' },
  deepseek: { provider: chat, url: 'https://api.deepseek.com/v1' },
  mistral: { provider: chat, url: 'https://api.mistral.ai/v1' },
  xai: { provider: chat, url: 'https://api.x.ai/v1' },
  ollama: { provider: chat, url: 'http://localhost:11434/v1', needsKey: 'never' },
};

export const PROVIDER_NAMES = Object.keys(PROVIDERS);

/** By provider. */
export const DEFAULT_ADDRESSES: Record<string, string> = Object.fromEntries(
  Object.entries(PROVIDERS).flatMap(([name, { url }]) => (url ? [[name, url]] : [])),
);

export function splitModelName(model: string): { provider: string; id: string } {
  const slash = model.indexOf('/');
  return { provider: model.slice(0, slash).toLowerCase(), id: model.slice(slash + 1) };
}

export function registrationOf(model: string): Registration {
  const name = splitModelName(model).provider;
  return (Object.hasOwn(PROVIDERS, name) && PROVIDERS[name]) || { provider: chat };
}

/** The APIs that a model's provider is known to serve. */
export function apisOf(model: string): string[] {
  const { provider, also } = registrationOf(model);
  return also ? [provider.api, also.api] : [provider.api];
}
