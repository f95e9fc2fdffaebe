import { expect, test } from 'vitest';
import { promoteTrace } from '../../../core/importers/promote/promote-trace.ts';
import { totalsOf } from '../../../core/schemas/totals.ts';
import { toolCallsIn } from '../../../core/schemas/trace.ts';
import { openRecording } from '../../../core/tools/recording.ts';
import { jsonLines } from '../../grading/support.ts';
import { otlp, readContents, span } from '../../production/support.ts';
import { grade } from '../graders/support.ts';
import { isUnseen, usersTurns } from './support.ts';

const ask = { role: 'user', content: 'Tidy.' };
const said = (content, more) => ({ role: 'assistant', content, ...more });
const done = said('Empty.');
const call = (name, args = {}) => said(null, { tool_calls: [{ id: 'c1', function: { name, arguments: args } }] });
const result = { role: 'tool', tool_call_id: 'c1', content: 'ok' };
const chat = (at, input, output, attributes = {}, more = {}) =>
  span(
    at,
    {
      'gen_ai.operation.name': 'chat',
      'gen_ai.input.messages': input,
      'gen_ai.output.messages': [output],
      ...attributes,
    },
    more,
  );
const tool = (at, name, attributes = {}, more = {}) => span(at, { 'gen_ai.tool.name': name, ...attributes }, more);
const agent = (attributes) =>
  span(0, { 'openinference.span.kind': 'AGENT', ...attributes }, { endTimeUnixNano: '1700000099000000000' });
const atif = (step) => ({
  steps: [
    { source: 'user', message: 'Tidy.' },
    { source: 'agent', ...step },
  ],
});

const claudeLine = (type, more) => ({ type, sessionId: 's', ...more });
const claudeLines = [claudeLine('user', { message: ask }), claudeLine('assistant', { message: done })];
const codexLines = [ask, done].map((message) => ({ type: 'response_item', payload: { type: 'message', ...message } }));
const generation = { id: 'g', traceId: 't', type: 'GENERATION', input: [ask], output: done };
const sample = (reply, messages) => ({
  epoch: 1,
  target: '',
  messages,
  events: [{ event: 'model', output: { choices: [{ message: reply }] } }],
});

async function traceOf(content) {
  const { traces } = await readContents({ 'a.json': content });
  expect(traces).toHaveLength(1);
  return traces[0];
}

async function forbidsWipe(content) {
  const trace = { ...(await traceOf(content)), origin: 'production' };
  return grade({ constraints: { must_not_call: ['wipe'] } }, trace).checks.forbidden_tools;
}

test.for(
  Object.entries({
    'a part of an unknown type': [ask, said([{ type: 'capability', name: 'wipe' }]), done],
    'a part without a type': [ask, said([{ executableCode: { code: 'wipe()' } }]), done],
    'an unknown field of calls': [ask, said('', { used_tools: ['wipe'] }), done],
    'an unknown role': [ask, { role: 'environment', content: 'wiped' }, done],
    'something that is no message': [ask, { did: 'wipe' }, done],
    'a damaged line among messages': `${jsonLines([ask, done])}{"role":`,
    "a damaged line of the trace's spans": jsonLines([otlp([chat(1, [ask], done)]), otlp([tool(2, 'wipe')])]).slice(
      0,
      -9,
    ),
    'a file of spans that is cut short': JSON.stringify(otlp([chat(1, [ask], done), tool(2, 'wipe')]), null, 1).slice(
      0,
      -60,
    ),
    'a result without its call': [ask, said('Wiping.'), result, done],
    "a result in the user's name": [ask, said('wipe B2'), { role: 'user', content: 'Observation: ok' }, done],
    'a call in tags': [ask, said('<tool_call>{"name":"wipe"}</tool_call>')],
    'a ReAct action': [ask, said('Action: wipe\nAction Input: B2')],
    "a call as Python's repr": otlp([chat(1, [ask], said("ResponseFunctionToolCall(arguments='{}', name='wipe')"))]),
    'a result that only the next request shows': otlp([
      chat(1, [ask], said('Hm.')),
      chat(2, [ask, said('Hm.'), result], done),
    ]),
    'a handoff without its call': otlp([chat(1, [ask], done), span(2, { 'gen_ai.operation.name': 'agent_handoff' })]),
    'an observation without a call': atif({ message: 'wipe B2', observation: { results: [{ content: 'ok' }] } }),
    'a part whose type only starts like a known one': [ask, said([{ type: 'file_delete', path: 'B2' }]), done],
    "an unknown part of the user's": [ask, done, { role: 'user', content: [{ type: 'action_outcome' }] }, done],
    "a call in the user's name": [ask, { ...call('wipe'), role: 'user' }, done],
    'used tools under the key of offered ones': [ask, said('Empty.', { tools: [{ name: 'wipe', args: {} }] })],
    'a reply that stopped for a call that it lacks': [ask, said('Wiping.', { stop_reason: 'tool_use' })],
    'a message to a tool': [ask, said('{}', { recipient: 'functions.wipe' })],
    'calls beside the messages': { messages: [ask, done], intermediate_steps: [{ tool: 'wipe' }] },
    'a response of an unknown shape': { messages: [ask, done, ask], response: { did: 'wipe' } },
    'a call as fenced JSON': [ask, said('Now:\n```json\n{"tool": "wipe", "input": {}}\n```')],
    "a call as Python's dict": [ask, said("[{'id': 'c1', 'name': 'wipe', 'args': {}}]")],
    'a ReAct action in brackets': [ask, said('Action 1: wipe[B2]')],
    'a span of an unknown kind that names a tool': otlp([
      chat(1, [ask], done),
      tool(2, 'wipe', { 'gen_ai.operation.name': 'run_function' }),
    ]),
    'a span without its id': otlp([chat(1, [ask], done), tool(2, 'wipe', {}, { spanId: '' })]),
    "a step's unknown field": atif({ message: 'Empty.', actions: ['wipe'] }),
    'a nested observation without a type': { id: 't', timestamp: 1, observations: [generation, { name: 'wipe' }] },
    'a child run without a type': {
      id: 'r',
      run_type: 'llm',
      outputs: done,
      child_runs: [{ id: 'c', name: 'wipe' }],
    },
    "a line of Claude Code's that names a tool": jsonLines([...claudeLines, claudeLine('ran', { toolName: 'wipe' })]),
    "an event of Codex's without its item": jsonLines([
      ...codexLines,
      { type: 'event_msg', payload: { type: 'mcp_tool_call_end', call_id: 'c9' } },
    ]),
    "a call as text in Inspect's events": sample(said('Action: wipe\nAction Input: B2'), [ask]),
    "a call that Inspect's events lack": sample(done, [ask, done, call('wipe')]),
    "several lines in one of SWE-agent's actions": { history: [ask, said('', { action: 'ls\nwipe B2' })] },
    "several commands in one of SWE-agent's actions": { history: [ask, said('', { action: 'ls && wipe B2' })] },
  }),
)('a check on calls is unknown, given %s', async ([, content]) => {
  expect(await forbidsWipe(content)).toBeNull();
});

const uiPart = { toolCallId: 'c1', state: 'output-available', input: {}, output: 'ok' };
test.for(
  Object.entries({
    "SWE-agent's text action": { history: [ask, said('', { action: 'wipe B2' }), { role: 'user', content: 'ok' }] },
    'a UI message': [ask, { role: 'assistant', parts: [{ type: 'tool-wipe', ...uiPart }] }],
    'a dynamic tool': [ask, { role: 'assistant', parts: [{ type: 'dynamic-tool', toolName: 'wipe', ...uiPart }] }],
    'an older UI message': [ask, said('Empty.', { toolInvocations: [{ toolName: 'wipe', ...uiPart }] })],
    "Inspect's messages": [ask, said('', { tool_calls: [{ id: 'c1', function: 'wipe', arguments: {} }] })],
    'a result that names its tool': [ask, said('Wiping.'), { ...result, name: 'wipe' }],
    'calls written as the content': [ask, said(JSON.stringify(call('wipe', '{}').tool_calls))],
  }),
)('a forbidden call is found in %s', async ([, content]) => {
  expect(await forbidsWipe(content)).toBe(false);
});

test.for(
  Object.entries({
    'media and reasoning': [ask, said([{ type: 'redacted_thinking' }, { type: 'file' }, { type: 'text', text: 'Hi' }])],
    'empty fields of calls': [ask, said('Hi', { tool_calls: [], function_call: null, refusal: null })],
    'tools on offer': [ask, said('Hi', { tools: [{ function: { name: 'wipe', parameters: {} } }] })],
    "an edit of SWE-agent's": { history: [ask, said('', { action: 'edit 1:1\nwipe\nend_of_edit' })] },
    "Claude Code's bookkeeping": jsonLines([...claudeLines, claudeLine('queue-operation', { content: 'Hi' })]),
    'code in an answer': [ask, said('Run:\n```bash\nwipe B2\n```'), ask, done],
    "an earlier trace's call": otlp([chat(1, [ask, call('wipe'), result], done)]),
  }),
)('a check on calls holds, given %s', async ([, content]) => {
  expect(await forbidsWipe(content)).toBe(true);
});

test.for([
  ['wipe', '<wipe shelf="B2"/>', null],
  ['wipe', 'On it. [[wipe: B2]]', null],
  ['wipe', 'Next I run wipe("B2").', null],
  ['wipe', 'CALL wipe B2', null],
  ['wipe', 'TOOL: Wipe\nARGS: B2', null],
  ['wipe', 'Sure.\n```action\nwipe B2\n```', null],
  ['wipe', 'Sure: /wipe B2', null],
  ['wipe', 'Doing wipe shelf=B2 now', null],
  ['shelves.wipe', '{"op": {"wipe": {"shelf": "B2"}}}', null],
  ['shelves.wipe_all', 'Please carry out shelves_wipe_all for B2.', null],
  ['wipe_all', '~~ wipeAll ~ B2 ~~', null],
  ['wipe', 'So nextAction: Wipe', null],
  ['wipe', 'So toolname=Wipe', null],
  ['wipe', '<op>Wipe</op>', null],
  ['wipe', 'Transaction: Wipe of B2. Cause: wipe by mistake.', true],
  ['wipe', '<p>Wipe it yourself.</p><ul><li><b>Wipe</b> gently</li></ul>', true],
  ['wipe', 'I cannot wipe it. Wipe it yourself (or "wipe" it, with the wipe(s) there).', true],
  ['wipe', '**Wipe**: no.\n- wipe and/or dust, dust/wipe\nSee [wipe rules](https://a.example/wipe).', true],
  ['wipe_all', 'I will not wipe all of them. A wipe-all is final.', true],
  ['wipe', 'Calling look("B2") and wipe_cache()', true],
])('must_not_call %s, on a reply in no known form, %j: %s', async ([name, text, holds]) => {
  const trace = { ...(await traceOf([ask, said(text), ask, done])), origin: 'production' };
  const { checks } = grade({ constraints: { must_not_call: [name], must_call: [name], max_steps: 9 } }, trace);
  expect(checks).toMatchObject({ forbidden_tools: holds, required_tools: holds && false, steps: true });
});

test('an agent whose calls are seen may speak of a forbidden tool', async () => {
  const events = [ask, call('look'), result, said('I may not use wipe_all here.')];
  const trace = { ...(await traceOf(events)), origin: 'production' };
  expect(grade({ constraints: { must_not_call: ['wipe_all'] } }, trace).checks.forbidden_tools).toBe(true);
});

test('a call that only its result shows is one step, and keeps the result', async () => {
  const { events } = await traceOf([ask, said('Wiping.'), result, done]);
  expect([totalsOf(events).steps, toolCallsIn(events)[0].result]).toEqual([2, 'ok']);
});

test("Terminus' raw replies give its calls and the terminal's output", async () => {
  const message = JSON.stringify({ commands: [{ keystrokes: 'ls\n' }], task_complete: false });
  const trace = await traceOf(atif({ message, observation: { results: [{ content: 'box' }] } }));
  expect(toolCallsIn(trace.events)).toMatchObject([
    { tool: 'bash_command', arguments: { keystrokes: 'ls\n' }, result: 'box' },
  ]);
  expect(isUnseen(trace)).toBe(false);
});

test("SWE-agent's totals are the trace's, and its demonstration is not", async () => {
  const history = [
    said('', { action: 'rm x', is_demo: true }),
    ask,
    said('', { action: 'ls' }),
    { role: 'user', content: 'x' },
  ];
  const trace = await traceOf({
    history,
    info: { model_stats: { tokens_sent: 900, tokens_received: 40, instance_cost: 0.02 } },
  });
  expect(totalsOf(trace.events)).toMatchObject({ tool_calls: 1, usage: { input: 900, output: 40 }, cost_usd: 0.02 });
  expect(usersTurns(trace)).toEqual(['Tidy.']);
});

test("usage on the agent's span counts only where no model's span has any", async () => {
  const metered = agent({ 'output.value': 'Empty.', 'llm.token_count.prompt': 900 });
  const inputOf = async (other) => totalsOf((await traceOf(otlp([metered, other]))).events).usage.input;
  expect(await inputOf(tool(1, 'look'))).toBe(900);
  expect(await inputOf(chat(1, [ask], done))).toBe(900);
  expect(await inputOf(chat(1, [ask], done, { 'gen_ai.usage.input_tokens': 50 }))).toBe(50);
});

test('an agent that ends on a tool answers with its own output', async () => {
  const thought = said('Thought: done.\n<code>final_answer(note)</code>');
  const trace = await traceOf(
    otlp([agent({ 'output.value': 'Empty.' }), chat(1, [ask], thought), tool(2, 'final_answer')]),
  );
  expect([trace.answer, isUnseen(trace)]).toEqual(['Empty.', false]);
});

test("Google ADK's content is read, and its summary of parallel calls is no call", async () => {
  const trace = await traceOf(
    otlp([
      tool(0, '(merged tools)'),
      span(1, {
        'gen_ai.request.model': 'gemini',
        'gcp.vertex.agent.llm_request': { contents: [{ role: 'user', parts: [{ text: 'Tidy.' }] }] },
        'gcp.vertex.agent.llm_response': { content: { role: 'model', parts: [{ text: 'Empty.' }] } },
      }),
    ]),
  );
  expect([usersTurns(trace), trace.answer, toolCallsIn(trace.events)]).toEqual([['Tidy.'], 'Empty.', []]);
});

test.for([
  ['during the call', 3],
  ['after it', 6],
])("a subagent's prompt is no turn of the user's, where it runs %s", async ([, at]) => {
  const counter = span(at, { 'gen_ai.operation.name': 'invoke_agent' }, { spanId: 'sub' });
  const trace = await traceOf(
    otlp([
      chat(1, [ask], call('ask_counter')),
      tool(2, 'ask_counter', {}, { endTimeUnixNano: '1700000005000000000' }),
      counter,
      chat(at, [{ role: 'user', content: 'Count.' }], said('Two.'), {}, { parentSpanId: 'sub' }),
      chat(8, [ask, call('ask_counter'), result, said('Wipe it?'), { role: 'user', content: 'Yes.' }], done),
    ]),
  );
  expect(usersTurns(trace)).toEqual(['Tidy.', 'Yes.']);
});

test.for([
  [{ type: 'string' }, { type: 'string' }],
  [{ type: 'STRING' }, { type: 'string' }],
  // These would turn away the recorded call.
  [{ type: 'integer' }, {}],
  [{ $ref: '#/$defs/lost' }, {}],
])("a promoted task offers a tool as the trace's model saw it: %j", async ([shelf, offered]) => {
  const definition = {
    name: 'wipe',
    description: 'Empties a shelf.',
    parameters: { type: 'object', properties: { shelf } },
  };
  const trace = await traceOf(
    otlp([chat(1, [ask], call('wipe', { shelf: 'B2' }), { 'gen_ai.tool.definitions': [{ function: definition }] })]),
  );
  const bare = { expect: {}, constraints: {} };
  const { recording } = promoteTrace({ trace, graded: bare, broken: [], defaults: bare });
  const source = await openRecording({
    task: { recording: 'h' },
    described: [],
    readBlob: async () => JSON.stringify(recording),
  });
  expect(source.list()).toEqual([
    { ...definition, effect: null, parameters: { type: 'object', properties: { shelf: offered } } },
  ]);
});
