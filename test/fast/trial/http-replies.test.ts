import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readAnswer } from '../../../core/agents/own/http/reply.ts';
import { buildRequest } from '../../../core/agents/own/http/request.ts';

const SSE = 'text/event-stream; charset=utf-8';
const NDJSON = 'application/x-ndjson';
const JSON_TYPE = 'application/json';
const read = (type, body, wanted = {}) =>
  readAnswer({ headers: { 'content-type': type }, body: Buffer.from(body) }, wanted);
const events = (...all) => all.map((data) => `data: ${JSON.stringify(data)}\n\n`).join('');
const uiText = (...deltas) => [
  { type: 'start-step' },
  { type: 'text-start', id: '0' },
  ...deltas.map((delta) => ({ type: 'text-delta', id: '0', delta })),
  { type: 'text-end', id: '0' },
];

test.each([
  ['a plain body', 'text/plain', 'Hello', {}, 'Hello'],
  ['JSON with no path', JSON_TYPE, '{"a": 1}', {}, '{"a": 1}'],
  ['JSON with a BOM', JSON_TYPE, '\ufeff{"a": [{"b": "Hello"}]}', { answer: 'a[0].b' }, 'Hello'],
  [
    'the last of a list',
    JSON_TYPE,
    '{"m": ["Hi", {"n": 12345678901234567890}]}',
    { answer: 'm.-1' },
    '{"n":12345678901234567890}',
  ],
  ['text events', SSE, ': ping\r\n\r\ndata: 4\r\n\r\ndata: 9  left\r\n\r\ndata: [DONE]', {}, '49  left'],
  ['events that are JSON strings', SSE, events('Hel', 'lo\n!'), {}, 'Hello\n!'],
  ['JSON events', SSE, events({ id: 1 }, { d: 'Hel' }, { d: null }, { d: 'lo' }), { answer: 'd' }, 'Hello'],
  ['one named event', SSE, 'data: Hel\n\nevent: final\ndata: Hello\n\n', { event: 'final' }, 'Hello'],
  ['one type of line', NDJSON, '{"type":"a","t":"x"}\r\n\r\n{"type":"b","t":"y"}', { answer: 't', event: 'b' }, 'y'],
  ['JSON lines sent as text', 'text/plain', '{"t":"Hel"}\n{"t":"lo"}\n', { answer: 't' }, 'Hello'],
  [
    'a UI message stream',
    SSE,
    `${events({ type: 'reasoning-delta', delta: 'Hm' }, ...uiText('Looking.'), { type: 'tool-output-error' }, ...uiText('Hel', 'lo'))}data: [DONE]\n\n`,
    {},
    'Looking.\n\nHello',
  ],
])('reads %s', (_what, type, body, wanted, answer) => {
  expect(read(type, body, wanted).answer.trim()).toBe(answer);
});

test.each([
  ['an error event', SSE, events(...uiText('Hel'), { type: 'error', errorText: 'Boom' }), /error in its stream.*Boom/],
  ['deep JSON', JSON_TYPE, '['.repeat(100_000), /nests over 200 deep/],
  ['a deep event', NDJSON, '['.repeat(100_000), /nests over 200 deep/],
  ['a flood of events', NDJSON, '1\n'.repeat(200_000), /over 100000 events/],
])('blames the agent for %s', (_what, type, body, failure) => {
  expect(read(type, body, { answer: 'a' })).toEqual({ failure: expect.stringMatching(failure) });
});

test.each([
  ['HTML', 'text/html', '<p>Hello', 'a'],
  ['an inherited key', JSON_TYPE, '{}', 'constructor'],
  ['a cut line', NDJSON, '{"a":"Hel"}\n{"a":"l', 'a'],
  ['a cut event', SSE, 'data: {"a":"Hel"}\n\ndata: {"a":"l', 'a'],
  ['a stream without the path', SSE, events({ b: 'Hello' }), 'a'],
])('finds no answer in %s', (_what, type, body, answer) => {
  expect(read(type, body, { answer }).advice).toContain('cannot be read');
});

test('any text survives a request, and a stream that echoes it in pieces', () => {
  const property = fc.property(fc.array(fc.string({ unit: 'grapheme' }), { minLength: 1 }), (pieces) => {
    const turn = { session: 's', text: pieces.join(''), earlier: [] };
    const sent = buildRequest({ path: '/é?q={{input}}', body: { messages: '{{ui_messages}}' } }, turn);
    expect(new URL(sent.path, 'http://host').searchParams.get('q')).toBe(turn.text);
    expect(JSON.parse(sent.body).messages[0].parts).toEqual([{ type: 'text', text: turn.text }]);
    const headers = { 'Content-Type': 'application/x-www-form-urlencoded' };
    const form = buildRequest({ path: '/', headers, body: { q: '{{input}}' } }, turn);
    expect(new URLSearchParams(form.body).get('q')).toBe(turn.text);
    expect(read(SSE, events(...pieces.map((t) => ({ t }))), { answer: 't' })).toEqual({ answer: turn.text });
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
