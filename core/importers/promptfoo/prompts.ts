import { resolve } from 'node:path';
import nunjucks from 'nunjucks';
import { z } from 'zod';
import { historySchema } from '../../schemas/conversation.ts';
import { messageOf, UsageError } from '../../schemas/errors.ts';
import { isObject, type Json, type JsonObject, tryParseJson } from '../../schemas/json.ts';
import { parseYaml } from '../../suite/parse-yaml.ts';
import { readText } from '../../suite/read-text.ts';
import { resolveScalars } from '../../suite/scalars.ts';
import { isTaken } from '../../suite/write-files.ts';
import { filesAt, isFileUrl, readData, SCRIPT_FILE } from './files.ts';

const promptObjectSchema = z.strictObject({
  id: z.string().optional(),
  raw: z.string().optional(),
  label: z.string().optional(),
});

const engine = new nunjucks.Environment([], { autoescape: false }).addFilter('load', JSON.parse);

/** The templates that one entry of `prompts` gives. */
export function readPrompts(written: Json, folder: string): string[] {
  if (typeof written !== 'string') {
    const { raw, id } = promptObjectSchema.safeParse(written).data ?? {};
    if (raw ?? id) return raw ? [raw] : readPrompts(id ?? '', folder);
    throw new UsageError('A prompt is carried over only as text, a file, or a map of id, raw and label.');
  }
  const isOneWord = /^\S+$/.test(written) && !written.includes('{{');
  const isPath =
    isFileUrl(written) ||
    (isOneWord && (/\.\w{2,5}$|:\/\//.test(written) || SCRIPT_FILE.test(written) || isTaken(resolve(folder, written))));
  return isPath ? filesAt(folder, written).flatMap(readPromptFile) : [written];
}

function readPromptFile(path: string): string[] {
  if (/\.csv$/i.test(path)) throw new UsageError(`${path} is a table of prompts. Put them in a .txt file.`);
  if (/\.ya?ml$/i.test(path) && !readText(path).includes('{%')) return [JSON.stringify(readData(path))];
  const separator = /\.txt$/i.test(path) ? /^[ \t]*---[ \t]*$/m : /\.jsonl$/i.test(path) && '\n';
  if (!separator) return [readText(path)];
  return readText(path)
    .split(separator)
    .map((prompt) => prompt.trim())
    .filter(Boolean);
}

/** Fills in a Nunjucks template, as promptfoo does. */
export function render(template: string, vars: JsonObject): string {
  if (/\{[{%][^}]*(?<![\w.])(env[.[]|_conversation)/.test(template)) {
    throw new UsageError('A template reads env or _conversation, which a suite does not have. Write the value in it.');
  }
  try {
    return template.includes('{') ? engine.renderString(template, vars) : template;
  } catch (cause) {
    throw new UsageError(`A template cannot be filled in: ${messageOf(cause).replace(/\s+/g, ' ')}`, { cause });
  }
}

/** Variables may refer to each other. Braces that name no variable stay as they are. */
export function resolveVariables(vars: JsonObject): JsonObject {
  const fill = (text: string, passes: number): string =>
    text.replace(/\{\{\s*(\w+)\s*\}\}/g, (placeholder, name: string) =>
      passes > 0 && Object.hasOwn(vars, name) ? fill(String(vars[name]), passes - 1) : placeholder,
    );
  return Object.fromEntries(
    Object.entries(vars).map(([name, value]) => [name, typeof value === 'string' ? fill(value, 3) : value]),
  );
}

/** A prompt that is JSON is filled in string by string, so that quotes in a variable do not break it. */
export function renderPrompt(template: string, vars: JsonObject): string {
  const json = tryParseJson(template);
  if (typeof json !== 'object' || json === null) return render(template, vars);
  return JSON.stringify(json, (_key, value) => (typeof value === 'string' ? render(value, vars) : value), 2);
}

/** A prompt that is a list of chat messages becomes a history and its last turn. */
export function conversationOf(prompt: string): { history?: Json; input: string } {
  const chat = prompt.trim().startsWith('- role:')
    ? resolveScalars(parseYaml(prompt)[0] ?? null)
    : tryParseJson(prompt);
  if (!Array.isArray(chat) || !chat.some(isObject)) return { input: prompt };
  const messages = historySchema.safeParse(chat).data;
  const last = messages?.pop();
  if (!messages || last?.role !== 'user') {
    throw new UsageError('A chat prompt is carried over only as text messages that end with one from the user.');
  }
  return { ...(messages.length > 0 && { history: messages }), input: last.content };
}
