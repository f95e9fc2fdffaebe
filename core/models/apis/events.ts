import { createParser } from 'eventsource-parser';
import { isObject, type JsonObject, tryParseJson } from '../../schemas/json.ts';
import type { Written } from './wire.ts';

/** Stands for the `[DONE]` that ends a Chat Completions stream. */
export const DONE: JsonObject = Object.freeze({});

export function isEventStream(headers: Record<string, string>): boolean {
  return /^text\/event-stream/i.test(headers['content-type'] ?? '');
}

/** Undefined where an event is not JSON, as when the stream was cut inside it. */
export function readEvents(text: string): JsonObject[] | undefined {
  const events: unknown[] = [];
  const parser = createParser({
    onEvent({ event, data }) {
      if (data.trim() === '') return;
      const value = data.trim() === '[DONE]' ? DONE : tryParseJson(data);
      events.push(event && isObject(value) && value !== DONE ? { type: event, ...value } : value);
    },
  });
  parser.feed(`${text}\n\n`);
  return events.every(isObject) ? events : undefined;
}

export function writeEvents(events: Written[]): string {
  return events
    .map((event) => {
      const name = typeof event.type === 'string' ? `event: ${event.type}\n` : '';
      return `${name}data: ${event === DONE ? '[DONE]' : JSON.stringify(event)}\n\n`;
    })
    .join('');
}
