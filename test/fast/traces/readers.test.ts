import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mask } from '../../../core/importers/promote/mask.ts';
import { promoteTrace } from '../../../core/importers/promote/promote-trace.ts';
import { totalsOf } from '../../../core/schemas/totals.ts';
import { toolCallsIn } from '../../../core/schemas/trace.ts';
import { jsonLines } from '../../grading/support.ts';
import { otlp, readContents, readFiles, span } from '../../production/support.ts';
import { dataFolder } from '../../support/cli.ts';
import { isUnseen } from './support.ts';

const city = '{"city":"Oslo"}';
const ask = { role: 'user', content: 'Weather?' };
const chatCall = { id: 'c1', type: 'function', function: { name: 'weather', arguments: city } };
const chat = [
  ask,
  { role: 'assistant', tool_calls: [chatCall] },
  { role: 'tool', tool_call_id: 'c1', content: 'Rain' },
  { role: 'assistant', content: 'Wet.' },
];
const model = { 'gen_ai.operation.name': 'chat' };
const tool = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'weather' };
const parts = (role, part) => [{ role, parts: [part] }];
const genAi = [
  span(0, {
    ...model,
    'gen_ai.input.messages': parts('user', { type: 'text', content: 'Weather?' }),
    'gen_ai.output.messages': parts('assistant', {
      type: 'tool_call',
      id: 'c1',
      name: 'weather',
      arguments: { city: 'Oslo' },
    }),
  }),
  span(1, { ...tool, 'gen_ai.tool.call.id': 'c1', 'gen_ai.tool.call.result': 'Rain' }),
  span(2, { ...model, 'gen_ai.output.messages': parts('assistant', { type: 'text', content: 'Wet.' }) }),
];
const logOf = (at, eventName, body) => ({ traceId: genAi[0].traceId, spanId: span(at, {}).spanId, eventName, body });

/** One conversation, as each producer writes it. */
const DIALECTS = {
  'chat messages': chat,
  'a logged request and response': {
    request: { messages: chat.slice(0, 3) },
    response: { choices: [{ message: chat[3] }] },
  },
  "a logged request and Anthropic's response": {
    request: { messages: chat.slice(0, 3) },
    response: { type: 'message', role: 'assistant', content: [{ type: 'text', text: 'Wet.' }] },
  },
  'a message a line': jsonLines(chat),
  'legacy function calls': [
    ask,
    { role: 'assistant', function_call: chatCall.function },
    { role: 'function', name: 'weather', content: 'Rain' },
    chat[3],
  ],
  'Responses items': [
    ask,
    { type: 'reasoning', summary: [] },
    { type: 'function_call', id: 'fc', call_id: 'c1', ...chatCall.function },
    { type: 'function_call_output', call_id: 'c1', output: 'Rain' },
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Wet.' }] },
  ],
  'Anthropic blocks': [
    ask,
    { role: 'assistant', content: [{ type: 'tool_use', id: 'c1', name: 'weather', input: { city: 'Oslo' } }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: [{ type: 'text', text: 'Rain' }] }] },
    chat[3],
  ],
  ATIF: {
    agent: {},
    steps: [
      { source: 'user', message: 'Weather?' },
      {
        source: 'agent',
        message: '',
        tool_calls: [{ tool_call_id: 'c1', function_name: 'weather', arguments: { city: 'Oslo' } }],
        observation: { results: [{ source_call_id: 'c1', content: 'Rain' }] },
      },
      { source: 'agent', message: [{ type: 'text', text: 'Wet.' }] },
    ],
  },
  'GenAI messages': otlp(genAi),
  'GenAI spans seen by two instruments': otlp([
    ...genAi,
    ...genAi.map((outer) => ({ ...outer, spanId: outer.spanId.replace('0', 'f'), parentSpanId: outer.spanId })),
  ]),
  'GenAI indexed attributes': otlp([
    span(0, {
      'gen_ai.request.model': 'm',
      'gen_ai.prompt.0.role': 'user',
      'gen_ai.prompt.0.content': 'Weather?',
      'gen_ai.completion.0.tool_calls.0.id': 'c1',
      'gen_ai.completion.0.tool_calls.0.name': 'weather',
      'gen_ai.completion.0.tool_calls.0.arguments': city,
    }),
    span(2, { 'gen_ai.request.model': 'm', 'gen_ai.prompt': chat.slice(0, 3), 'gen_ai.completion.0.content': 'Wet.' }),
  ]),
  'GenAI span events': otlp([
    span(0, model, {
      events: {
        'gen_ai.user.message': { content: [{ text: 'Weather?' }] },
        'gen_ai.choice': { message: [{ toolUse: { toolUseId: 'c1', name: 'weather', input: { city: 'Oslo' } } }] },
      },
    }),
    span(2, model, {
      events: {
        'gen_ai.tool.message': { id: 'c1', content: 'Rain' },
        'gen_ai.choice': { message: { content: 'Wet.' } },
      },
    }),
  ]),
  'GenAI log records': [
    {
      resourceLogs: [
        {
          scopeLogs: [
            {
              logRecords: [
                logOf(0, 'gen_ai.user.message', ask),
                logOf(0, 'gen_ai.choice', { message: chat[1] }),
                logOf(2, 'gen_ai.choice', { stringValue: JSON.stringify({ message: chat[3] }) }),
                { body: 'A line outside any trace' },
              ],
            },
          ],
        },
      ],
    },
    otlp([span(0, model), genAi[1], span(2, model)]),
  ],
  OpenLLMetry: otlp([
    span(0, {
      'gen_ai.operation.name': 'acompletion',
      'gen_ai.prompt.0.content': 'Weather?',
      'gen_ai.completion.0.finish_reason': 'tool_calls',
    }),
    span(1, {
      'traceloop.span.kind': 'tool',
      'traceloop.entity.name': 'weather',
      'traceloop.entity.input': { input_str: "{'city': 'Oslo'}", inputs: { city: 'Oslo' }, kwargs: {} },
      'traceloop.entity.output': '"Rain"',
    }),
    span(2, { 'llm.request.type': 'chat', 'gen_ai.completion.0.content': 'Wet.' }),
  ]),
  OpenInference: otlp([
    span(0, {
      'openinference.span.kind': 'LLM',
      'llm.input_messages.0.message.role': 'user',
      'llm.input_messages.0.message.contents.0.message_content.text': 'Weather?',
      'llm.output_messages.0.message.tool_calls.0.tool_call.function.name': 'weather',
      'llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments': city,
    }),
    span(1, {
      'openinference.span.kind': 'TOOL',
      'tool.name': 'weather',
      'input.value': "{'city': 'Oslo'}",
      'output.value': 'Rain',
    }),
    span(2, { 'openinference.span.kind': 'LLM', 'llm.output_messages.0.message.content': 'Wet.' }),
  ]),
  'the AI SDK': otlp([
    span(0, {
      'ai.operationId': 'ai.streamText.doStream',
      'ai.prompt.messages': [ask],
      'ai.response.toolCalls': [{ toolCallId: 'c1', toolName: 'weather', args: city }],
    }),
    span(2, {
      'ai.operationId': 'ai.streamText.doStream',
      'ai.prompt.messages': [
        ask,
        chat[1],
        { role: 'tool', content: [{ type: 'tool-result', toolCallId: 'c1', output: { type: 'text', value: 'Rain' } }] },
      ],
      'ai.response.text': 'Wet.',
    }),
  ]),
};

function expectTheConversation({ traces, problems }) {
  expect(problems).toEqual([]);
  expect(traces).toMatchObject([{ answer: 'Wet.', stop_reason: 'finished' }]);
  expect(traces[0].events).toMatchObject([
    { type: 'message', role: 'user', text: 'Weather?' },
    { type: 'model_call', step: null },
    { type: 'tool_call', step: 1, tool: 'weather', arguments: { city: 'Oslo' }, result: 'Rain', outcome: 'ok' },
    { type: 'model_call', step: 2 },
  ]);
}

test.for(Object.entries(DIALECTS))('reads %s', async ([, content]) => {
  expectTheConversation(await readContents({ 'trace.json': content }));
});

test.for([
  { choices: [{ message: chat[3] }], usage: { prompt_tokens: 1_000, prompt_tokens_details: { cached_tokens: 300 } } },
  { choices: [{ message: chat[3] }], usage: { prompt_tokens: 1_000, cache_read_input_tokens: 300 } },
  { ...chat[3], usage: { input_tokens: 600, cache_read_input_tokens: 300, cache_creation_input_tokens: 100 } },
])('a logged response gives its model, and cached tokens count once: %#', async (response) => {
  const { traces } = await readContents({ 'log.json': { request: { model: 'm', messages: [ask] }, response } });
  expect(traces[0].events[1]).toMatchObject({ model: 'm', usage: { input: 1_000, cache_read: 300 } });
});

test("a span's cache writes are read under their newer name", async () => {
  const usage = { 'gen_ai.usage.input_tokens': 1_000, 'gen_ai.usage.cache_write.input_tokens': 100 };
  const { traces } = await readContents({ 'a.json': otlp([span(0, { ...model, ...usage })]) });
  expect(totalsOf(traces[0].events).usage).toMatchObject({ input: 1_000, cache_write: 100 });
});

test('a tool that the provider ran is a call like any other', async () => {
  const [search, found] = [{ query: 'Oslo' }, { hits: 3 }];
  const blocks = [
    { type: 'server_tool_use', id: 's', name: 'web_search', input: search },
    { type: 'web_search_tool_result', tool_use_id: 's', content: found },
    { type: 'text', text: 'Wet.' },
  ];
  const spanParts = [
    { type: 'server_tool_call', id: 's', name: 'web_search', server_tool_call: search },
    { type: 'server_tool_call_response', id: 's', server_tool_call_response: found },
    { type: 'text', content: 'Wet.' },
  ];
  const { traces } = await readContents({
    'a.json': [ask, { role: 'assistant', content: blocks }],
    'b.json': otlp([span(0, { ...model, 'gen_ai.output.messages': [{ role: 'assistant', parts: spanParts }] })]),
  });
  const seen = ['Wet.', [{ tool: 'web_search', arguments: search, result: '{"hits":3}', outcome: 'ok' }]];
  expect(traces.map(({ answer, events }) => [answer, toolCallsIn(events)])).toMatchObject([seen, seen]);

  const items = [ask, { type: 'web_search_call', id: 's', action: search }, chat[3]];
  const [{ events }] = (await readContents({ 'a.json': items })).traces;
  expect(toolCallsIn(events)).toMatchObject([{ tool: 'web_search', arguments: search }]);
});

test('spans may come in any order, over several files, and twice', async () => {
  const property = fc.asyncProperty(
    fc.shuffledSubarray([...genAi, ...genAi], { minLength: 6 }),
    fc.nat(6),
    async (spans, cut) => {
      const lines = jsonLines(spans.slice(0, cut).map((one) => otlp([one])));
      expectTheConversation(await readContents({ 'a.jsonl.gz': gzipSync(lines), 'b.json': otlp(spans.slice(cut)) }));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 10 });
});

test('a call counts once, in whatever order a coarse clock puts its spans', async () => {
  const { startTimeUnixNano, endTimeUnixNano } = genAi[0];
  for (const ids of ['123', '213', '132']) {
    const spans = genAi.map((one, at) => ({ ...one, startTimeUnixNano, endTimeUnixNano, spanId: ids[at] }));
    const [{ events }] = (await readContents({ 'a.json': otlp(spans) })).traces;
    expect(toolCallsIn(events)).toMatchObject([{ arguments: { city: 'Oslo' }, result: 'Rain' }]);
  }
});

test('a damaged record is located, and the rest are read', async () => {
  const other = JSON.stringify({ messages: chat.slice(2) });
  const { traces, problems, duplicates } = await readContents({
    'a.jsonl': `\ufeffof a line"}\r\n\r\n${JSON.stringify(chat)}\r\n{"x":1}\r\n${JSON.stringify(chat)}\r\n`,
    'b.json': `[\n${other},\n{"messages": [`,
  });
  expect({ traces: traces.length, duplicates }).toEqual({ traces: 2, duplicates: 1 });
  expect(problems).toEqual(
    [/a.jsonl:1: It is not valid JSON/, /a.jsonl:4: It is not OTLP/, /b.json: .*nothing after that/].map((text) =>
      expect.stringMatching(text),
    ),
  );
});

test('a line too long to parse whole is streamed', async () => {
  const padding = Array.from({ length: 50 }, (_, at) => span(10 + at, { 'http.body': 'x'.repeat(100_000) }));
  expectTheConversation(
    await readContents({ 'a.jsonl': jsonLines([otlp([genAi[0], ...padding, genAi[1]]), otlp([genAi[2]])]) }),
  );
});

test.for([
  ['a reply without content', [span(0, model)], true],
  ['a hidden reply', [span(0, { 'openinference.span.kind': 'LLM', 'output.value': '__REDACTED__' })], true],
  ['an agent with nothing under it', [span(0, { 'openinference.span.kind': 'AGENT', 'output.value': 'Hi' })], true],
  [
    'a call with no span',
    [span(0, tool), span(1, { ...model, 'gen_ai.response.finish_reasons': ['tool_calls'] })],
    true,
  ],
  ['a reply that says it stopped', [span(0, { ...model, 'gen_ai.response.finish_reasons': ['stop'] })], false],
  ['replies around the span of a tool', [span(0, model), span(1, tool), span(2, model)], false],
])('calls may be unseen, given %s', async ([, spans, unseen]) => {
  const [{ events }] = (await readContents({ 'a.json': otlp(spans) })).traces;
  expect(events.some(({ code }) => code === 'calls_unseen')).toBe(unseen);
});

test('no JSON makes a reader throw', async () => {
  const keys = fc.constantFrom(
    'role',
    'content',
    'parts',
    'tool_calls',
    'function',
    'type',
    'source',
    'steps',
    'message',
    'observation',
    'results',
    'timestamp',
    '__proto__',
  );
  const junk = fc.letrec((again) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1e300, 'agent', 'assistant', 'tool_call', true),
      fc.array(again('value'), { maxLength: 2 }),
      fc.dictionary(keys, again('value'), { maxKeys: 4 }),
    ),
  })).value;
  const records = fc
    .sample(junk, { seed: 1, numRuns: 200 })
    .flatMap((value, at) => [
      [chat[3], { role: 'assistant', content: value, tool_calls: value, timestamp: value }],
      { steps: [{ source: 'agent', message: value, observation: value, metrics: value, timestamp: value }] },
      otlp([
        span(0, { ...model, 'gen_ai.input.messages': value, 'gen_ai.output.messages': value }, { traceId: `t${at}` }),
      ]),
    ]);
  expect((await readContents({ 'a.jsonl': jsonLines(records) })).problems).toEqual([]);
});

test('a trial that passed is promoted with its answer check', async () => {
  const { traces } = await readContents({ 'trace.json': chat });
  const expected = { answer: { equals: 'Wet.' } };
  const graded = { expect: expected, constraints: {} };
  const { task } = promoteTrace({ trace: traces[0], graded, broken: [], defaults: { constraints: {} } });
  expect(task).toMatchObject({ input: 'Weather?', expect: expected });
});

test('masking gives a secret one stand-in wherever it is, and leaves the rest', () => {
  const key = `sk-${'a1'.repeat(12)}`;
  const { value, counts } = mask({
    prompt: `I am Ann.Lee@mail.test, card 4111 1111 1111 1111, key ${key}, password: hunter2222.`,
    calls: [{ 'ann.lee@mail.test': 4111111111111111, auth: 'hunter2222' }, JSON.stringify(`To:\nbo@mail.test ${key}`)],
    plain: ['order 4111111111111112', 1700000000004, 'risk-assessment-of-the-year', 'max_tokens: 12345678'],
  });
  expect(value).toEqual({
    prompt: 'I am masked-email-1@example.com, card masked-card-1, key masked-key-1, password: masked-key-2.',
    calls: [
      { 'masked-email-1@example.com': 'masked-card-1', auth: 'masked-key-2' },
      '"To:\\nmasked-email-2@example.com masked-key-1"',
    ],
    plain: ['order 4111111111111112', 1700000000004, 'risk-assessment-of-the-year', 'max_tokens: 12345678'],
  });
  expect(counts).toEqual({ key: 2, card: 1, email: 2 });
});

describe.runIf(dataFolder)('public traces', () => {
  const terminus = 'traces-atif/terminus_2_hello-world-context-summarization-linear-history.trajectory';
  test('the actions that mini-swe-agent writes as text leave its calls unknown', async () => {
    const [trace] = (await readFiles([join(dataFolder, 'traces-openai-chat/mini-swe-agent.json')])).traces;
    expect([totalsOf(trace.events).steps, isUnseen(trace)]).toEqual([10, true]);
  });

  // File, traces found, traces with an agent, steps, tool calls.
  test.for([
    ['traces-atif/openhands_hello-world.trajectory.json', 1, 1, 2, 2],
    [`${terminus}.json`, 1, 1, 3, 3],
    [`${terminus}.cont-1.json`, 1, 1, 4, 4],
    ['traces-atif/openagents-qa-runner.json', 1, 1, 6, 6],
    ['traces-atif/openagents-claude-code.json', 1, 1, 6, 5],
    ['traces-openai-chat/tau-bench-pass.json', 1, 1, 10, 5],
    ['traces-openai-chat/tau-bench-fail.json', 1, 1, 15, 8],
    ['traces-openai-chat/pydantic-ai.json', 1, 1, 4, 2],
    ['traces-otlp/vercel-ai-sdk.otlp.jsonl', 18, 12, 24, 12],
    ['traces-otlp/crewai-openinference.otlp.jsonl', 2, 1, 3, 2],
    ['traces-otlp/langchain-openinference.json', 1, 1, 1, 0],
    ['traces-otlp/pydantic-ai.converted.otlp.json', 1, 1, 2, 1],
  ])('%s', async ([file, ...counts]) => {
    const { traces, found, problems } = await readFiles([join(dataFolder, file)]);
    const events = traces.flatMap((trace) => trace.events);
    const { steps, tool_calls } = totalsOf(events);
    expect([problems, found, traces.length, steps, tool_calls]).toEqual([[], ...counts]);
    expect(traces.filter(({ answer }) => !answer)).toEqual([]);
    expect(
      toolCallsIn(events).filter((call) => call.arguments === null || (call.result === null && call.tool !== 'finish')),
    ).toEqual([]);
  });
});
