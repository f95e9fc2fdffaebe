import { resolve } from 'node:path';
import { z } from 'zod';
import { historySchema } from '../../schemas/conversation.ts';
import { UsageError } from '../../schemas/errors.ts';
import { isObject, type Json, type JsonObject, tryParseJson } from '../../schemas/json.ts';
import { readText } from '../../suite/read-text.ts';
import { isTaken } from '../../suite/write-files.ts';
import { filesAt, isFileUrl, readData, SCRIPT_FILE, yamlIn } from './files.ts';
import { render } from './render.ts';

const promptObjectSchema = z.strictObject({
  id: z.string().optional(),
  raw: z.string().optional(),
  label: z.string().optional(),
});

const MAX_ADDED_CHARACTERS = 10_000_000;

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

/** Variables may refer to each other. Braces that name no variable stay as they are. */
export function resolveVariables(vars: JsonObject): JsonObject {
  let added = 0;
  const fill = (text: string, passes: number): string =>
    text.replace(/\{\{\s*(\w+)\s*\}\}/g, (placeholder, name: string) => {
      if (passes === 0 || !Object.hasOwn(vars, name)) return placeholder;
      const value = String(vars[name]);
      added += value.length;
      if (added > MAX_ADDED_CHARACTERS) throw new UsageError('Its variables expand too far. Write their values in.');
      return fill(value, passes - 1);
    });
  return Object.fromEntries(
    Object.entries(vars).map(([name, value]) => [name, typeof value === 'string' ? fill(value, 3) : value]),
  );
}

/** promptfoo runs a variable as a template too. Here it is data. */
export function notesOnVariables(vars: JsonObject): string[] {
  return Object.entries(vars)
    .filter(([, value]) => typeof value === 'string' && /\{[{%]/.test(value))
    .map(([name]) => `The variable ${name} holds a template, which stays as text. promptfoo may fill it in.`);
}

/** A prompt that is JSON is filled in string by string, so that quotes in a variable do not break it. */
export function renderPrompt(template: string, vars: JsonObject): string {
  const json = tryParseJson(template);
  if (typeof json !== 'object' || json === null) return render(template, vars);
  return JSON.stringify(json, (_key, value) => (typeof value === 'string' ? render(value, vars) : value), 2);
}

/** A prompt that is a list of chat messages becomes a history and its last turn. */
export function conversationOf(prompt: string): { history?: Json; input: string } {
  const chat = prompt.trim().startsWith('- role:') ? yamlIn(prompt) : tryParseJson(prompt);
  if (!Array.isArray(chat) || !chat.some(isObject)) return { input: prompt };
  const messages = historySchema.safeParse(chat).data;
  const last = messages?.pop();
  if (!messages || last?.role !== 'user') {
    throw new UsageError('A chat prompt is carried over only as text messages that end with one from the user.');
  }
  return { ...(messages.length > 0 && { history: messages }), input: last.content };
}
