import { crc32, deflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { nonFiniteReplacer } from '../../../core/importers/traces/non-finite.ts';
import { totalsOf } from '../../../core/schemas/totals.ts';
import { toolCallsIn } from '../../../core/schemas/trace.ts';
import { jsonLines } from '../../grading/support.ts';
import { readContents } from '../../production/support.ts';
import { isUnseen, usersTurns } from './support.ts';

// One conversation as each tool exports it. It used 300 input tokens, 40 of them cached, and 30 output tokens.

const args = { shelf: 'B2' };
const ask = { role: 'user', content: 'Tidy.' };
const call = {
  role: 'assistant',
  tool_calls: [{ id: 'c1', function: { name: 'wipe', arguments: JSON.stringify(args) } }],
};
const result = { role: 'tool', tool_call_id: 'c1', content: 'ok' };
const done = { role: 'assistant', content: 'Empty.' };
const at = (second) => new Date(1_760_000_000_000 + second * 1000).toISOString();

const claudeLine = (second, role, content, { message, ...more } = {}) => ({
  type: role,
  sessionId: 's',
  uuid: `u${second}`,
  timestamp: at(second),
  message: { role, content, ...message },
  ...more,
});
const firstReply = (output_tokens) => ({
  message: { id: 'm1', usage: { input_tokens: 60, cache_read_input_tokens: 40, output_tokens } },
});
const claudeCode = [
  { type: 'summary', summary: 'Tidying', leafUuid: 'u0' },
  claudeLine(0, 'user', 'Caveat: generated', { isMeta: true }),
  claudeLine(1, 'user', 'Tidy.'),
  { type: 'system', sessionId: 's', content: 'A hook ran' },
  claudeLine(2, 'assistant', [{ type: 'thinking', thinking: 'Hm.' }], firstReply(1)),
  claudeLine(3, 'assistant', [{ type: 'tool_use', id: 'c1', name: 'wipe', input: args }], firstReply(10)),
  claudeLine(4, 'user', [{ type: 'tool_result', tool_use_id: 'c1', content: 'ok' }]),
  claudeLine(9, 'assistant', 'Empty.', { message: { id: 'm2', usage: { input_tokens: 200, output_tokens: 20 } } }),
];

const item = (payload) => ({ type: 'response_item', payload });
const count = (total_tokens, last_token_usage) => ({
  type: 'event_msg',
  payload: { type: 'token_count', info: { total_token_usage: { total_tokens }, last_token_usage } },
});
const firstCount = count(110, { input_tokens: 100, cached_input_tokens: 40, output_tokens: 10 });
const codex = [
  { type: 'session_meta', payload: { id: 's' } },
  item({ type: 'message', role: 'user', content: '<environment_context>…</environment_context>' }),
  { type: 'world_state', payload: {} },
  item({ type: 'message', ...ask }),
  item({ type: 'reasoning', summary: [] }),
  item({ type: 'function_call', call_id: 'c1', name: 'wipe', arguments: JSON.stringify(args) }),
  firstCount,
  item({ type: 'function_call_output', call_id: 'c1', output: 'ok' }),
  firstCount,
  item({ type: 'message', ...done }),
  count(330, { input_tokens: 200, output_tokens: 20 }),
];

const observation = (second, type, more) => ({ id: `o${second}`, traceId: 't', type, startTime: at(second), ...more });
const observations = [
  observation(3, 'GENERATION', { input: [ask, call, result], output: done, usage: { input: 200, output: 20 } }),
  observation(2, 'TOOL', { name: 'wipe', input: args, output: '"ok"' }),
  observation(1, 'GENERATION', {
    input: JSON.stringify([ask, { role: 'tool', content: { type: 'function', function: { name: 'wipe' } } }]),
    output: call,
    usageDetails: { input: 60, input_cache_read: 40, output: 10, total: 110 },
  }),
];

const langChain = [
  { type: 'human', content: 'Tidy.' },
  {
    type: 'ai',
    content: '',
    tool_calls: [{ id: 'c1', name: 'wipe', args }],
    additional_kwargs: { tool_calls: call.tool_calls },
    usage_metadata: { input_tokens: 100, output_tokens: 10, input_token_details: { cache_read: 40 } },
  },
  { type: 'tool', content: 'ok', tool_call_id: 'c1' },
  { type: 'ai', content: 'Empty.', usage_metadata: { input_tokens: 200, output_tokens: 20 } },
];
const CLASSES = { human: 'HumanMessage', ai: 'AIMessage', tool: 'ToolMessage' };
const dumped = langChain.map(({ type, ...kwargs }) => ({ lc: 1, type: 'constructor', id: [CLASSES[type]], kwargs }));
const run = (second, run_type, inputs, outputs) => ({
  id: `r${second}`,
  name: 'wipe',
  run_type,
  start_time: at(second),
  inputs,
  outputs,
});
const runs = [
  run(1, 'llm', { messages: [dumped.slice(0, 1)] }, { generations: [[{ message: dumped[1] }]] }),
  run(2, 'tool', args, { output: langChain[2] }),
  run(3, 'llm', { messages: [dumped.slice(0, 3)] }, { generations: [[{ message: dumped[3] }]] }),
];
const rootRun = run(0, 'chain', { messages: langChain.slice(0, 1) }, { messages: langChain });

const jaegerSpan = (second, tags) => ({
  traceID: 'ab',
  spanID: `${second}`,
  startTime: Date.parse(at(second)) * 1000,
  duration: 900,
  tags: Object.entries(tags).map(([key, value]) => ({ key: `gen_ai.${key}`, value })),
});
const jaegerChat = (second, input, output, tokens) =>
  jaegerSpan(second, { 'operation.name': 'chat', 'input.messages': input, 'output.messages': [output], ...tokens });
const jaegerSpans = [
  jaegerChat(1, [ask], call, {
    'usage.input_tokens': 100,
    'usage.cache_read.input_tokens': 40,
    'usage.output_tokens': 10,
  }),
  jaegerSpan(2, { 'tool.name': 'wipe' }),
  jaegerChat(3, [ask, call, result], done, { 'usage.input_tokens': 200, 'usage.output_tokens': 20 }),
];

const inspectCall = { id: 'm1', role: 'assistant', tool_calls: [{ id: 'c1', function: 'wipe', arguments: args }] };
const modelEvent = (message, usage) => ({ event: 'model', output: { choices: [{ message }], usage } });
const sample = {
  id: 1,
  epoch: 1,
  target: '',
  messages: [ask, inspectCall, { ...result, function: 'wipe' }, { id: 'm2', ...done }],
  events: [
    modelEvent(inspectCall, { input_tokens: 60, input_tokens_cache_read: 40, output_tokens: 10 }),
    { event: 'tool', id: 'c1', function: 'wipe', arguments: args, result: 'attachment://h' },
    modelEvent({ id: 'm2', ...done }, { input_tokens: 200, output_tokens: 20 }),
    { event: 'span_begin', type: 'scorers' },
    modelEvent({ role: 'assistant', content: 'GRADE: C' }, { input_tokens: 999 }),
  ],
  attachments: { h: 'ok' },
};

/** A Zstandard frame of one block that is not compressed. */
function zstandard(data) {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x50, 0, 0, 0]);
  head.writeUIntLE(data.length * 8 + 1, 6, 3);
  return Buffer.concat([head, data]);
}

/** A ZIP archive of one sample. */
function evalLog(method, pack, statedSize) {
  const [name, data] = [Buffer.from('samples/1_epoch_1.json'), Buffer.from(JSON.stringify(sample))];
  const packed = pack(data);
  const fields = Buffer.alloc(26);
  fields.writeUInt16LE(method, 4);
  for (const [index, value] of [crc32(data), packed.length, statedSize ?? data.length, name.length].entries()) {
    fields.writeUInt32LE(value, 10 + index * 4);
  }
  const entry = Buffer.concat([Buffer.from('PK\x03\x04'), fields, name, packed]);
  const directory = Buffer.concat([Buffer.from('PK\x01\x02\0\0'), fields, Buffer.alloc(14), name]);
  const end = Buffer.from('PK\x05\x06\0\0\0\0\x01\0\x01\0'.padEnd(22, '\0'));
  end.writeUInt32LE(directory.length, 12);
  end.writeUInt32LE(entry.length, 16);
  return Buffer.concat([entry, directory, end]);
}

test.for(
  Object.entries({
    'a Claude Code session': { 'a.jsonl': jsonLines(claudeCode) },
    'a Claude Code session and its copy': { 'a.jsonl': jsonLines(claudeCode), 'b.jsonl': jsonLines(claudeCode) },
    'a Codex rollout': { 'a.jsonl': jsonLines(codex) },
    'a Codex rollout and its copy': { 'a.jsonl': jsonLines(codex), 'b.jsonl': jsonLines(codex) },
    "Langfuse's observations": { 'a.json': { data: observations, meta: {} } },
    "Langfuse's download, which lists them again without content": {
      'a.json': {
        trace: {
          id: 't',
          timestamp: at(0),
          observations: observations.map(({ input: _, output: __, ...rest }) => rest),
        },
        observations,
      },
    },
    "LangSmith's runs": { 'a.jsonl': jsonLines([rootRun, ...runs].map((one) => ({ ...one, trace_id: 'r0' }))) },
    "LangSmith's nested runs": { 'a.json': { ...rootRun, child_runs: runs } },
    "LangChain's model_dump": { 'a.json': { messages: langChain } },
    "LangChain's messages_to_dict": { 'a.json': langChain.map((data) => ({ type: data.type, data })) },
    "LangChain's dumps, one a line": { 'a.jsonl': jsonLines(dumped) },
    Jaeger: { 'a.json': { data: [{ traceID: 'ab', spans: jaegerSpans, processes: {} }], errors: null } },
    "Inspect's JSON": { 'a.json': { version: 2, eval: {}, results: { scores: [] }, samples: [sample] } },
    "Inspect's JSON with a score that is not a number": {
      'a.json': `{"version": 2, "eval": {},\n"results": {"stderr": NaN}, "samples": [${JSON.stringify(sample)}]}`,
    },
    "Inspect's archive, deflated": { 'a.eval': evalLog(8, deflateRawSync) },
    "Inspect's archive, in Zstandard": { 'a.eval': evalLog(93, zstandard) },
  }),
)('reads %s', async ([, files]) => {
  const { traces, problems } = await readContents(files);
  expect([problems, traces.length]).toEqual([[], 1]);
  const [trace] = traces;
  expect([usersTurns(trace), trace.answer, isUnseen(trace)]).toEqual([['Tidy.'], 'Empty.', false]);
  expect(toolCallsIn(trace.events)).toMatchObject([{ tool: 'wipe', arguments: args, result: 'ok' }]);
  expect(totalsOf(trace.events)).toMatchObject({ steps: 2, usage: { input: 300, output: 30, cache_read: 40 } });
});

test('NaN and Infinity get stand-ins outside strings only, wherever a chunk ends', () => {
  const texts = fc.string({ unit: fc.constantFrom('NaN', 'Infinity', '"', '\\', 'é') });
  const property = fc.property(texts, fc.nat(60), (text, cut) => {
    const bytes = Buffer.from(`[NaN, ${JSON.stringify(text)}, -Infinity]`);
    const chunks = [bytes.subarray(0, cut), bytes.subarray(cut)].map(nonFiniteReplacer());
    expect(JSON.parse(Buffer.concat(chunks))).toEqual([null, text, -1e308]);
  });
  fc.assert(property, { seed: 1 });
});

test.for([
  ['Langfuse', [...observations, observation(4, 'ACTION')]],
  ['LangSmith', { ...rootRun, child_runs: [...runs, run(4, 'action')] }],
])('a kind of span that %s does not have leaves the calls unknown', async ([, content]) => {
  expect((await readContents({ 'a.json': content })).traces.map(isUnseen)).toEqual([true]);
});

test('an archive is not unpacked past the size that it states, nor past the limit', async () => {
  const { traces, problems } = await readContents({
    'a.eval': evalLog(8, deflateRawSync, 10),
    'b.eval': evalLog(93, zstandard, 10),
    'c.eval': evalLog(93, zstandard, 2 ** 30),
    'd.eval': 'No archive',
  });
  expect([traces, problems.length]).toEqual([[], 4]);
  expect(problems[2]).toMatch(/c.eval at samples\/1_epoch_1.json: It is over 32 MB/);
});

test("a LangSmith root run alone shows its conversation, and may hide a subagent's calls", async () => {
  const [trace] = (await readContents({ 'a.json': rootRun })).traces;
  expect([toolCallsIn(trace.events).length, trace.answer, isUnseen(trace)]).toEqual([1, 'Empty.', true]);
});

describe('in a session log', () => {
  const lead = jsonLines(claudeCode).replace('"wipe"', '"Agent"');
  const own = { isSidechain: true, agentId: 'a1' };
  const subagent = [
    claudeLine(3.1, 'user', 'Count shelf B2.', own),
    claudeLine(3.2, 'assistant', [{ type: 'tool_use', id: 'c2', name: 'count', input: {} }], own),
    claudeLine(3.3, 'assistant', 'Two.', own),
  ];

  test("a subagent's calls join the trace, and its prompt and answer are not the user's", async () => {
    const [trace] = (await readContents({ 'a.jsonl': jsonLines(subagent), 'b.jsonl': lead })).traces;
    expect(toolCallsIn(trace.events).map(({ tool }) => tool)).toEqual(['Agent', 'count']);
    expect([usersTurns(trace), trace.answer, isUnseen(trace)]).toEqual([['Tidy.'], 'Empty.', false]);
  });

  test.for([
    ["a subagent's file is missing", lead],
    ['a line is damaged', `${jsonLines(claudeCode)}{"type":"assist`],
    ['a line of Codex is damaged', `${jsonLines(codex)}{"type":"respon`],
    ['an item is of a new kind', jsonLines([...codex, item({ type: 'teleport', to: 'B2' })])],
    ['Codex starts a subagent', jsonLines(codex).replace('"wipe"', '"spawn_agent"')],
  ])('calls are unknown where %s', async ([, log]) => {
    expect((await readContents({ 'a.jsonl': log })).traces.map(isUnseen)).toEqual([true]);
  });
});
