import { describe, expect, test } from 'vitest';
import { findEndpoint } from '../../../core/models/endpoint.ts';
import { userMessage } from '../../../core/schemas/model.ts';
import { modelsOn, question } from '../../models/support.ts';

const OK = { text: 'ok' };
const refusal = (error) => ({ status: 400, error });
const chatReply = (message) => ({ raw: JSON.stringify({ choices: [{ message, finish_reason: 'stop' }] }) });
const nativeIn = (api, fields) => ({ api, headers: {}, body: { model: 'm', messages: [], input: [], ...fields } });
const tools = [{ name: 'submit', description: '', parameters: {} }];

describe('settings', () => {
  const settings = { reasoning_effort: 'high', extra_body: { metadata: { team: 'a' } } };

  test.each([
    ['local/m', undefined, { reasoning_effort: 'high' }],
    ['anthropic/m', undefined, { output_config: { effort: 'high' } }],
    ['openai/m', nativeIn('openai-chat', { reasoning_effort: 'low' }), { reasoning_effort: 'high' }],
    [
      'openai/m',
      nativeIn('openai-responses', { reasoning: { summary: 'auto' } }),
      { reasoning: { effort: 'high', summary: 'auto' } },
    ],
    ['anthropic/m', nativeIn('anthropic-messages'), { output_config: { effort: 'high' } }],
    ['anthropic/m', nativeIn('openai-chat'), { output_config: { effort: 'high' } }],
  ])("%s gets the effort in its API's own field, and the extra body (%#)", async (model, native, fields) => {
    const { provider, call } = await modelsOn([OK]);
    await call(model, { native, settings });
    expect(provider.requests[0].body).toMatchObject({ ...fields, metadata: { team: 'a' } });
  });

  test('a refused effort is never dropped, because versions are compared by it', async () => {
    const { provider, call } = await modelsOn([refusal("Unsupported parameter: 'reasoning_effort'"), OK]);
    await expect(call('local/m', { settings })).rejects.toMatchObject({ causedByPassk: true });
    expect(provider.requests).toHaveLength(1);
  });

  test('the effort that an agent asked for is dropped where the swapped-in model has none', async () => {
    const { call } = await modelsOn([refusal('"m" does not support thinking'), OK]);
    const { adaptations } = await call('local/m', { request: { ...question, reasoning_effort: 'low' } });
    expect(adaptations).toEqual([expect.stringContaining('left out reasoning_effort')]);
  });

  test('custom headers are sent, and kept out of error messages', async () => {
    const env = { ANTHROPIC_CUSTOM_HEADERS: 'X-Team: secret-team\r\n\r\nX-B: 2', ANTHROPIC_WORKSPACE_ID: 'ws_1' };
    const { provider, call } = await modelsOn([refusal('Who is secret-team?')], env);
    await expect(call('anthropic/m')).rejects.toThrow('Who is [ANTHROPIC_CUSTOM_HEADERS]?');
    expect(provider.requests[0].headers).toMatchObject({
      'x-team': 'secret-team',
      'x-b': '2',
      'anthropic-workspace-id': 'ws_1',
    });
    expect(() => findEndpoint('ollama/m', { OLLAMA_CUSTOM_HEADERS: 'A: 1\nno colon' })).toThrow(
      'Line 2 of OLLAMA_CUSTOM_HEADERS',
    );
  });

  test.each([
    ['gemini', 'https://generativelanguage.googleapis.com/v1beta/openai'],
    ['groq', 'https://api.groq.com/openai/v1'],
    ['ollama', 'http://localhost:11434/v1'],
  ])('%s has a default address', (name, url) => {
    const endpoint = findEndpoint(`${name}/m`, { [`${name.toUpperCase()}_API_KEY`]: 'dummy' });
    expect(endpoint.origin + endpoint.pathTo('')).toBe(url);
  });
});

describe('adaptations', () => {
  test.each([
    ['anthropic/m', 'tool_choice', 'tool_choice: type "tool" and "any" are not supported for this model.'],
    ['anthropic/m', 'temperature', '`temperature` is deprecated for this model.'],
    ['openai/m', 'temperature', "Unsupported value: 'temperature' does not support 0 with this model."],
    [
      'local/m',
      'max_tokens',
      "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
    ],
  ])('%s refuses %s once, and every later reply notes the change', async (model, field, message) => {
    const { provider, call } = await modelsOn(({ body }) => (field in body ? refusal(message) : OK));
    const request = { ...question, tools, tool_choice: { name: 'submit' } };
    const options = { request, settings: { temperature: 0, max_output_tokens: 500 } };
    const replies = [await call(model, options), await call(model, options)];
    expect(replies.map(({ adaptations }) => adaptations)).toEqual(Array(2).fill([expect.stringContaining(field)]));
    expect(provider.requests.map(({ body }) => field in body)).toEqual([true, false, false]);
  });

  test("an agent's own request to its own model is not changed, and its refusal is the agent's", async () => {
    const { call } = await modelsOn(({ body }) =>
      'temperature' in body ? refusal('`temperature` is deprecated') : OK,
    );
    const own = nativeIn('anthropic-messages', { temperature: 0 });
    await expect(call('anthropic/m', { native: own })).rejects.toMatchObject({ causedByPassk: false });
    await expect(call('anthropic/other', { native: own })).resolves.toMatchObject({
      adaptations: [expect.any(String)],
    });
  });

  test('any provider that asks for Responses gets it from then on', async () => {
    const message = 'The chatCompletion operation does not work with the specified model';
    const { provider, call } = await modelsOn(({ api }) => (api === 'openai-chat' ? refusal(message) : OK));
    await call('local/m');
    await call('local/m');
    expect(provider.requests.map(({ api }) => api)).toEqual(['openai-chat', 'openai-responses', 'openai-responses']);
  });
});

describe('history', () => {
  async function resent(model, ...plays) {
    const { provider, call } = await modelsOn([...plays, OK]);
    const { reply } = await call(model);
    const messages = [...question.messages, { role: 'assistant', parts: reply.parts }, userMessage('More')];
    await call(model, { request: { messages, tools: [] } });
    return provider.requests.at(-1).body.messages[1];
  }

  test.each([
    { content: 'Hi', reasoning: 'Plan' },
    { content: 'Hi', reasoning_content: '' },
    { content: '<think>Plan</think>\nHi' },
  ])('%j goes back as it came', async (message) => {
    expect(await resent('local/m', chatReply(message))).toEqual({ role: 'assistant', ...message });
  });

  test('half an emoji is replaced', async () => {
    expect((await resent('local/m', chatReply({ content: 'Hi \ud83d' }))).content).toBe('Hi \ufffd');
  });

  test('signed thinking that is refused is left out', async () => {
    const content = [
      { type: 'thinking', thinking: 'Hm', signature: 'sig' },
      { type: 'text', text: 'Hi' },
    ];
    const refused = refusal('messages.1.content.0: Invalid `signature` in `thinking` block');
    expect((await resent('anthropic/m', { raw: JSON.stringify({ content }) }, refused)).content).toEqual([content[1]]);
  });
});
