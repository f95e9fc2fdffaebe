import { PROVIDER_NAMES } from '../../models/providers.ts';
import { UsageError } from '../../schemas/errors.ts';
import { isObject, type Json, type JsonObject } from '../../schemas/json.ts';
import { contentOf } from './files.ts';
import { check, otherKeys, providerSchema } from './schemas.ts';

const SETTINGS: Record<string, string> = {
  temperature: 'temperature',
  seed: 'seed',
  reasoning_effort: 'reasoning_effort',
  max_tokens: 'max_output_tokens',
  max_completion_tokens: 'max_output_tokens',
  max_output_tokens: 'max_output_tokens',
  maxOutputTokens: 'max_output_tokens',
};
/** promptfoo sends these under the same names. */
const BODY_FIELDS = ['top_p', 'top_k', 'stop', 'frequency_penalty', 'presence_penalty', 'response_format', 'thinking'];
/** Kinds of endpoint that hold no conversation. */
const NOT_CHAT =
  /^(embeddings?|image|video|moderation|assistant|realtime|completion|agents|transcription|live|codex)\b/;

interface ConvertedProvider {
  name: string;
  version: JsonObject & { model: string };
  notes: string[];
}

/** Throws a UsageError where passk has no such provider. */
export function convertProvider(written: Json, folder: string): ConvertedProvider {
  const provider = check(providerSchema, asProviderObject(written), 'It');
  const { id, label, config = {} } = provider;
  const [, family = '', model = ''] = /^(\w+):(?:(?:chat|messages|responses):)?(.+)$/.exec(id) ?? [];
  const name = family === 'google' ? 'gemini' : family;
  if (!PROVIDER_NAMES.includes(name) || NOT_CHAT.test(model)) {
    throw new UsageError('Add a version with a `model`, or with a `command` that runs your own agent.');
  }
  if (
    /\{\{/.test(
      JSON.stringify([id, ...[...Object.keys(SETTINGS), ...BODY_FIELDS, 'passthrough'].map((key) => config[key])]),
    )
  ) {
    throw new UsageError(
      'Its id or a setting is a template, which a version would send as text. Write the value in it.',
    );
  }
  if (provider.transform) throw new UsageError('Its transform changes what is graded. Move it to defaultTest.options.');

  const version: ConvertedProvider['version'] = { model: `${name}/${model}` };
  const body: JsonObject = {};
  const notes = otherKeys(provider, providerSchema).map((key) => `${id}: ${key} is not carried over.`);
  for (const [key, value] of Object.entries(config)) {
    const setting = Object.hasOwn(SETTINGS, key) && SETTINGS[key];
    if (setting) version[setting] = value;
    else if (BODY_FIELDS.includes(key) && !id.includes(':responses:')) body[key] = contentOf(folder, value);
    else if (key === 'passthrough') Object.assign(body, value);
    else notes.push(`${id}: config.${key} is not carried over.${adviceFor(key, name.toUpperCase())}`);
  }
  if (Object.keys(body).length > 0) version.extra_body = body;
  return { name: (label ?? model).replace(/[\s,]+/g, '-'), version, notes };
}

/** A provider is an id, a map with an id, or a map from its id to its settings. */
function asProviderObject(written: Json): Json {
  if (!isObject(written)) return { id: written };
  const [[id, settings] = [], ...others] = Object.entries(written);
  return id !== undefined && others.length === 0 && isObject(settings) ? { ...settings, id } : written;
}

export function providerIdOf(written: Json): string {
  const provider = asProviderObject(written);
  return String(isObject(provider) ? provider.id : provider);
}

function adviceFor(key: string, prefix: string): string {
  if (/^api(BaseUrl|Host)$/.test(key)) return ` Set ${prefix}_BASE_URL before you run the suite.`;
  if (key.startsWith('apiKey')) return ` Set ${prefix}_API_KEY.`;
  if (key === 'headers') return ` Set ${prefix}_CUSTOM_HEADERS.`;
  return key === 'tools' || key === 'functions' ? ' Write them in tools.ts, and list them in tools_available.' : '';
}
