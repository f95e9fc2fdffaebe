import { splitModelName } from '../../models/providers.ts';
import type { Version } from '../../schemas/suite.ts';

const OPENAI_EMBEDDINGS = ['text-embedding-3-small', 'text-embedding-3-large', 'text-embedding-ada-002'];

/** Any own agent may ask for these, so a run freezes their prices too. Their key is looked for only then. */
export const EMBEDDING_MODELS = OPENAI_EMBEDDINGS.map((id) => `openai/${id}`);

function mapped(version: Version, asked: string): string | undefined {
  return Object.entries(version.model_map ?? {}).find(([name]) => name === asked)?.[1];
}

export function chatModelFor(version: Version, asked: string): string | undefined {
  return mapped(version, asked) ?? version.model;
}

export function embeddingModelFor(version: Version, asked: string): string | undefined {
  return mapped(version, asked) ?? (version.model && EMBEDDING_MODELS.find((model) => model === `openai/${asked}`));
}

/** The names that an agent finds when it lists models. */
export function modelNamesOf(version: Version): string[] {
  return [...(version.model ? [splitModelName(version.model).id] : []), ...Object.keys(version.model_map ?? {})];
}
