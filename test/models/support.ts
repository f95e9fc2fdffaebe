import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createModels } from '../../core/models/models.ts';
import { userMessage } from '../../core/schemas/model.ts';
import { dataFolder } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

export const question = { messages: [userMessage('Hello')], tools: [] };

/** Models that reach a scripted provider. A list of plays is answered in order, and its last play from then on. */
export async function modelsOn(script, env = {}) {
  let next = 0;
  const inOrder = () => script[Math.min(next++, script.length - 1)];
  const provider = await startProvider(Array.isArray(script) ? inOrder : script);
  const models = createModels({ ...provider.env, ...env });
  onTestFinished(() => Promise.all([models.close(), provider.close()]));
  const call = (model, { request = question, native, settings, ...options } = {}) =>
    models.call({ model, request, native, settings }, { signal: new AbortController().signal, retries: 0, ...options });
  return { provider, models, call };
}

export function readData(path) {
  return readFileSync(join(dataFolder, path), 'utf8');
}

export function readDataLines(path) {
  return readData(path)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}
