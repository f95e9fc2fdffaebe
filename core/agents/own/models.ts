import { splitModelName } from '../../models/providers.ts';
import type { Api } from '../../schemas/model.ts';
import { AS_ASKED, type Version } from '../../schemas/suite.ts';

const OPENAI_EMBEDDINGS = ['text-embedding-3-small', 'text-embedding-3-large', 'text-embedding-ada-002'];

/** Any own agent may ask for these, so a run freezes their prices too. Their key is looked for only then. */
export const EMBEDDING_MODELS = OPENAI_EMBEDDINGS.map((id) => `openai/${id}`);

/** The provider whose API each of these is. */
const VENDORS: Record<Api, string> = {
  'openai-chat': 'openai',
  'openai-responses': 'openai',
  'anthropic-messages': 'anthropic',
  'google-genai': 'gemini',
};

/** The names of models that search the web or run code at the provider, even when they are given no tools. */
const RUNS_OWN_TOOLS = /search|:online\b|\b(sonar|compound)\b/i;

export interface ChosenModel {
  model: string;
  /** Whether the version's model_map chose it. */
  isMapped: boolean;
}

function mapped(version: Version, asked: string): string | undefined {
  return Object.entries(version.model_map ?? {}).find(([name]) => name === asked)?.[1];
}

/** The one model that a version names, if it does. */
export function fixedModelOf({ model }: Version): string | undefined {
  return model === AS_ASKED ? undefined : model;
}

/** The model that answers an agent's request, or why none does. `provider` is the one that the agent addressed. */
export function chooseChatModel(
  version: Version,
  api: Api,
  asked: string,
  provider = VENDORS[api],
): ChosenModel | { refusal: string } {
  const exception = mapped(version, asked);
  if (exception) return { model: exception, isMapped: true };
  if (!version.model) return { refusal: `The version ${version.name} has no model. Give it one, or a model_map.` };
  if (version.model !== AS_ASKED) return { model: version.model, isMapped: false };

  if (!/^[\x21-\x7e]{1,200}$/.test(asked)) return { refusal: `With model: ${AS_ASKED}, a request must name a model.` };
  if (RUNS_OWN_TOOLS.test(asked)) {
    return { refusal: `The model "${asked}" runs tools at the provider. To serve it anyway, add it to the model_map.` };
  }
  return { model: `${provider}/${asked}`, isMapped: false };
}

export function embeddingModelFor(version: Version, asked: string): string | undefined {
  return mapped(version, asked) ?? (version.model && EMBEDDING_MODELS.find((model) => model === `openai/${asked}`));
}

/** The names that an agent finds when it lists models. */
export function modelNamesOf(version: Version): string[] {
  const model = fixedModelOf(version);
  return [...(model ? [splitModelName(model).id] : []), ...Object.keys(version.model_map ?? {})];
}
