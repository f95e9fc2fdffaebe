import { isObject, type Json } from '../../../schemas/json.ts';
import { decoded, type Loose, listOf, objectOf } from '../loose.ts';
import { isCall, isMessage } from './turns.ts';

const MESSAGE_KEYS = ['messages', 'traj', 'trajectory', 'conversation', 'history', 'input', 'contents'];

/** A list of messages: bare, or under one of the usual keys of a record or of its `request`. */
export function messagesIn(record: Loose): Json[] | undefined {
  const fields = objectOf(record);
  const keyed = MESSAGE_KEYS.flatMap((key) => [fields[key], objectOf(fields.request)[key]]);
  // LangChain hands a model a batch of one conversation.
  const unbatched = keyed.map((list) =>
    Array.isArray(list) && list.length === 1 && Array.isArray(list[0]) ? list[0] : list,
  );
  return [record, ...unbatched].find((list): list is Json[] => Array.isArray(list) && list.some(isMessage));
}

/** The reply in a model's output, which is text, messages, or a response of OpenAI, Gemini, ADK or LangChain. */
export function replyMessagesIn(output: Loose): Json[] {
  const value = decoded(output);
  if (Array.isArray(value) && value.some(isCall) && !value.some(isMessage))
    return [{ role: 'assistant', content: value }];
  if (!isObject(value) || isMessage(value)) return listOf(value);
  const choice = objectOf(listOf(value.choices ?? value.candidates ?? value.generations).flat()[0] ?? value);
  const reply = [choice.message, choice.content].find(isMessage) ?? (choice === value ? undefined : choice.text);
  if (reply) return [reply];
  return listOf(value.output).some(isMessage) ? listOf(value.output) : [];
}
