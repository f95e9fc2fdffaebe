import type { ReadBlob } from '../../core/schemas/files.ts';
import { isObject, type Json } from '../../core/schemas/json.ts';
import { reasoningOf, textOf } from '../../core/schemas/model.ts';
import { sumUsd } from '../../core/schemas/totals.ts';
import {
  type ModelCallEvent,
  type NestedEvent,
  nestRequests,
  requestLineOf,
  type ToolCallEvent,
  type TraceEvent,
} from '../../core/schemas/trace.ts';
import { hashJson } from '../../core/util/hash.ts';
import { printable } from '../../core/util/text.ts';
import type { Attachment, Call, Moment } from '../api.ts';
import { imageUrlOf } from './images.ts';

const BLANK = { step: null, seconds: null, text: '', reasoning: '', usage: null, cost_usd: null, call: null };

export async function momentsOf(events: readonly TraceEvent[], readBlob: ReadBlob): Promise<Moment[]> {
  const moments: Moment[] = [];
  for (const event of nestRequests(events)) {
    const last = moments.at(-1);
    const announced = event.type === 'tool_call' && last?.kind === 'reply' && last.step === null;
    if (announced) moments[moments.length - 1] = joined(last, callMoment(event));
    else if (event.type === 'message') moments.push(...(await messageMoments(event, readBlob)));
    else moments.push(momentOf(event));
  }
  return moments;
}

type MessageEvent = Extract<TraceEvent, { type: 'message' }>;

async function messageMoments(event: MessageEvent, readBlob: ReadBlob): Promise<Moment[]> {
  const { role, at, text, in_reply_to } = event;
  const attachments: Attachment[] = await Promise.all(
    (event.attachments ?? []).map(async ({ name, media_type, blob }) => ({
      name: printable(name),
      image: media_type.startsWith('image/') ? imageUrlOf(await readBlob(blob)) : null,
    })),
  );
  const said: Moment[] = in_reply_to ? [{ ...BLANK, kind: 'reply', at, text: in_reply_to }] : [];
  return [...said, { ...BLANK, kind: role, at, text, attachments }];
}

function momentOf(event: Exclude<NestedEvent, MessageEvent>): Moment {
  const { at } = event;
  switch (event.type) {
    case 'history':
      return { ...BLANK, kind: 'history', role: event.role, at, text: event.text };
    case 'note':
      return { ...BLANK, kind: 'note', at, text: event.text };
    case 'side_call': {
      const { seconds, usage, cost_usd, model } = event;
      return { ...BLANK, kind: 'side_call', at, seconds, usage, cost_usd, text: model };
    }
    case 'model_call':
      return replyMoment(event);
    case 'tool_call':
      return callMoment(event);
  }
}

function replyMoment({ step, at, seconds, usage, cost_usd, reply }: ModelCallEvent): Moment {
  const words = { text: textOf(reply.parts), reasoning: reasoningOf(reply.parts) };
  return { kind: 'reply', step, at, seconds, usage, cost_usd, call: null, ...words };
}

function callMoment(event: Extract<NestedEvent, ToolCallEvent>): Moment {
  const { step, at, requests } = event;
  const seconds = event.seconds_shared ? null : event.seconds;
  const cost = sumUsd([event, ...requests].map(({ cost_usd }) => cost_usd));
  const call = callOf(event, requests);
  return { kind: 'call', step, at, seconds, text: '', reasoning: '', usage: null, cost_usd: cost || null, call };
}

function callOf(event: ToolCallEvent, requests: ToolCallEvent[] = []): Call {
  const { outcome, effect, applied, approved, fault } = event;
  const http = requestLineOf(event);
  return {
    tool: printable(event.tool),
    arguments: argumentRows(event.arguments),
    arguments_hash: hashJson(event.arguments).slice(0, 16),
    result: event.result,
    shared_seconds: event.seconds_shared ? event.seconds : null,
    deduplicated: event.deduplicated ?? false,
    outcome,
    effect,
    applied,
    approved,
    fault,
    http: http && printable(http),
    requests: requests.map((request) => callOf(request)),
  };
}

function joined(reply: Moment, call: Moment): Moment {
  return {
    ...reply,
    kind: 'call',
    step: call.step,
    call: call.call,
    seconds: reply.seconds === null ? call.seconds : reply.seconds + (call.seconds ?? 0),
    cost_usd: reply.cost_usd === null ? null : sumUsd([reply.cost_usd, call.cost_usd]),
  };
}

function argumentRows(args: Json): Call['arguments'] {
  const entries: [string, Json][] = isObject(args) ? Object.entries(args) : [['(not an object)', args]];
  return entries.map(([name, value]) => [printable(name), argumentText(value)]);
}

/** Long text, such as a command or a file, reads best bare. A short one keeps its quotes, so that "5" is not 5. */
function argumentText(value: Json): string {
  return typeof value === 'string' && /\s/.test(value.trim()) ? value : JSON.stringify(value);
}
