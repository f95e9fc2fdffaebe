import { UsageError } from '../schemas/errors.ts';
import { findCredentials } from '../util/credentials.ts';
import { PROVIDER_NAMES, registrationOf, splitModelName } from './providers.ts';
import type { Environment } from './types.ts';

/** Where and how to reach a provider, as the environment configures it. */
export interface Endpoint {
  origin: string;
  /** The full path for one below the base URL, such as `/messages`. */
  pathTo(path: string): string;
  headers: Record<string, string>;
  keyVariable: string;
  urlVariable: string;
  /** Removes the key, the address's credentials and the values of custom headers from a text. */
  redact(text: string): string;
}

/** A shorter secret is a placeholder, and would be found in ordinary words. */
const MIN_SECRET_LENGTH = 6;

/** Throws a UsageError that names the variable to set or correct. */
export function findEndpoint(model: string, env: Environment): Endpoint {
  const { provider, url: defaultUrl, needsKey } = registrationOf(model);
  const prefix = splitModelName(model).provider.toUpperCase().replaceAll('-', '_');
  const keyVariable = `${prefix}_API_KEY`;
  const urlVariable = `${prefix}_BASE_URL`;
  const headersVariable = `${prefix}_CUSTOM_HEADERS`;
  const key = env[keyVariable]?.trim() ?? '';
  const address = env[urlVariable]?.trim() || defaultUrl;

  if (address === undefined) {
    throw new UsageError(
      `The model ${model} needs ${urlVariable}: set it to the address of a Chat Completions API, such as ` +
        `http://localhost:8080/v1. These providers have a default address: ${PROVIDER_NAMES.join(', ')}.`,
    );
  }
  if (key === '' && (needsKey === 'always' || (needsKey !== 'never' && address === defaultUrl))) {
    throw new UsageError(`The model ${model} needs a key: set ${keyVariable}.`);
  }
  if (/[^\x21-\x7e]/.test(key)) {
    throw new UsageError(`${keyVariable} holds a space or another character that no key has. Copy the key again.`);
  }

  const url = parseAddress(address, urlVariable);
  const root = rootPath(provider.api, url);
  const custom = parseHeaders(env[headersVariable] ?? '', headersVariable);
  const secrets = [
    { value: key, variable: keyVariable },
    ...findCredentials(url.href, 'url').map(({ secret }) => ({ value: secret, variable: urlVariable })),
    ...Object.values(custom).map((value) => ({ value: value.replace(/^Bearer /i, ''), variable: headersVariable })),
  ].filter(({ value }) => value.length >= MIN_SECRET_LENGTH);
  return {
    origin: url.origin,
    pathTo: (path) => `${root}${path}${url.search}`,
    headers: {
      'content-type': 'application/json',
      'user-agent': 'passk',
      ...provider.authenticate(key, env),
      ...custom,
    },
    keyVariable,
    urlVariable,
    redact: (text) => secrets.reduce((rest, { value, variable }) => rest.replaceAll(value, `[${variable}]`), text),
  };
}

function parseAddress(address: string, variable: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new UsageError(`${variable} must be a URL that starts with http:// or https://, with no password in it.`);
  }
  return url;
}

/** OpenAI's SDKs take an address with `/v1`, and Anthropic's take one without. passk accepts either form for both. */
function rootPath(api: string, url: URL): string {
  const path = url.pathname.replace(/\/+$/, '');
  const lacksVersion = api === 'anthropic-messages' ? !path.endsWith('/v1') : path === '';
  return lacksVersion ? `${path}/v1` : path;
}

/** The error does not quote the line, which may hold a secret. */
function parseHeaders(text: string, variable: string): Record<string, string> {
  const headers = text.split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    const [, name, value] = /^([\w!#$%&'*+.^`|~-]+)\s*:([\t\x20-\x7e]*)$/.exec(line.trim()) ?? [];
    if (name && value !== undefined) return [[name.toLowerCase(), value.trim()]];
    throw new UsageError(
      `Line ${index + 1} of ${variable} is not a header. Write one "Name: value" on each line, in ASCII.`,
    );
  });
  return Object.fromEntries(headers);
}
