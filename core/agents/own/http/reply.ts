import { createParser } from 'eventsource-parser';
import type { TurnRequest } from '../../../schemas/http-agent.ts';
import { asText, isObject, type Json, tryParseJson } from '../../../schemas/json.ts';
import { clip } from '../../../util/text.ts';
import type { TurnFailure } from '../driver.ts';
import { excessOf, MAX_DEPTH, MAX_VALUES } from '../gateway/body.ts';
import type { HttpReply } from './exchange.ts';

const MAX_EVENTS = 100_000;
const EVENT_STREAM = /^text\/event-stream/i;
const JSON_LINES = /^application\/(x-)?(ndjson|jsonl|json-?lines|stream\+json)/i;
const EXCESS = { depth: `nests over ${MAX_DEPTH} deep`, values: `holds over ${MAX_VALUES} JSON values` };

type Reading = { answer: string } | TurnFailure;
type Wanted = Pick<TurnRequest, 'answer' | 'event'>;

interface StreamEvent {
  /** A server-sent event's own name. */
  name?: string;
  data: string;
}

/** Finds the answer in a reply whose status is a success. */
export function readAnswer({ headers, body }: Omit<HttpReply, 'status'>, wanted: Wanted): Reading {
  const encoding = headers['content-encoding'] ?? 'identity';
  if (encoding !== 'identity') {
    return unreadable(`a reply compressed with ${clip(encoding, 40)}`, 'Remove Accept-Encoding from request.headers.');
  }
  const text = new TextDecoder().decode(body);
  const type = headers['content-type'] ?? '';
  if (EVENT_STREAM.test(type)) return readStream(serverSentEvents(text), wanted, false);
  if (JSON_LINES.test(type)) return readStream(lines(text), wanted, true);
  if (wanted.answer === undefined) return { answer: text };

  const excess = excessOf(text);
  if (excess) return { failure: `sent a reply that ${EXCESS[excess]}` };
  const json = tryParseJson(text);
  // Many servers send JSON lines as plain JSON or text.
  if (json === undefined && /^\s*\{.*\}\r?\n\{/.test(text)) return readStream(lines(text), wanted, true);
  if (json === undefined) {
    return unreadable(
      `a reply that is not JSON: ${clip(text, 600)}`,
      'Without request.answer, the body is the answer.',
    );
  }
  const value = valueAt(json, wanted.answer);
  return value === undefined ? lacksAnswer(wanted, text) : { answer: asText(value ?? '') };
}

function readStream(events: StreamEvent[], wanted: Wanted, mustBeJson: boolean): Reading {
  if (events.length > MAX_EVENTS) return { failure: `sent a stream of over ${MAX_EVENTS} events` };
  const pieces: string[] = [];
  const uiPieces: string[] = [];
  let isUiStream = false;
  let hasObjects = false;
  let hasOnlyStrings = true;
  for (const { name, data } of events) {
    if (data.trim() === '[DONE]') continue;
    const excess = excessOf(data);
    if (excess) return { failure: `sent an event that ${EXCESS[excess]}` };
    const json = tryParseJson(data);
    if (json === undefined && (mustBeJson || (wanted.answer !== undefined && data.startsWith('{')))) {
      return unreadable(`an event that is not JSON: ${clip(data, 600)}`, 'Each event must be whole JSON.');
    }
    const fields = isObject(json) ? json : {};
    const kinds = [name, fields.type, fields.event];
    if (kinds.includes('error')) return { failure: `sent an error in its stream: ${clip(data, 600)}` };
    if (wanted.event !== undefined && !kinds.includes(wanted.event)) continue;

    isUiStream ||= fields.type === 'start-step' || (fields.type === 'text-delta' && typeof fields.delta === 'string');
    if (fields.type === 'text-start') uiPieces.push('\n\n');
    if (fields.type === 'text-delta') uiPieces.push(asText(fields.delta ?? ''));
    hasObjects ||= isObject(json);
    hasOnlyStrings &&= typeof json === 'string';
    const piece = wanted.answer === undefined ? data : valueAt(json, wanted.answer);
    if (piece !== undefined) pieces.push(asText(piece ?? ''));
  }
  if (pieces.length === 0 && (wanted.answer ?? wanted.event) !== undefined) {
    return lacksAnswer(wanted, events.map(({ data }) => data).join('\n'));
  }
  if (wanted.answer !== undefined) return { answer: pieces.join('') };
  if (isUiStream) return { answer: uiPieces.join('') };
  if (hasOnlyStrings) return { answer: pieces.map((piece) => JSON.parse(piece)).join('') };
  return { answer: pieces.join(hasObjects ? '\n' : '') };
}

/** Stops soon after the limit. */
function serverSentEvents(text: string): StreamEvent[] {
  const events: StreamEvent[] = [];
  const parser = createParser({ onEvent: ({ event, data }) => events.push({ name: event, data }) });
  const step = 2 ** 20;
  for (let at = 0; at < text.length && events.length <= MAX_EVENTS; at += step) parser.feed(text.slice(at, at + step));
  parser.feed('\n\n');
  return events;
}

/** Stops soon after the limit. */
function lines(text: string): StreamEvent[] {
  const events: StreamEvent[] = [];
  for (const [data] of text.matchAll(/\S[^\r\n]*/g)) if (events.push({ data }) > MAX_EVENTS) break;
  return events;
}

/** Follows a path such as `choices[0].text` or `messages.-1.content`. A negative index counts from the end. */
function valueAt(root: Json | undefined, path: string): Json | undefined {
  let value = root;
  for (const key of path.replace(/^\$(?=[.[])/, '').match(/[^.[\]]+/g) ?? []) {
    if (Array.isArray(value)) value = /^-?\d+$/.test(key) ? value.at(Number(key)) : undefined;
    else value = isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }
  return value;
}

function lacksAnswer({ answer, event }: Wanted, text: string): TurnFailure {
  const what = [answer && `"${answer}"`, event && `event "${event}"`].filter(Boolean).join(' in an ');
  return unreadable(`a reply with no ${what}: ${clip(text, 600)}`, `Check request.${answer ? 'answer' : 'event'}.`);
}

/** The agent may well have answered, so there is no evidence for a score. */
function unreadable(what: string, fix: string): TurnFailure {
  return { failure: `sent ${what}`, advice: `The agent's answer cannot be read. ${fix}` };
}
