import { GoogleGenAI } from '@google/genai';
import { describe, expect, test } from 'vitest';
import { toJsonSchema } from '../../../core/models/apis/google/fields.ts';
import { toolCallsIn } from '../../../core/schemas/trace.ts';
import { gatewayOn } from '../../own-agents/support.ts';
import { DONE, fakeTrial } from '../../support/fake-trial.ts';

const PATH = '/v1beta/models/gemini-x:generateContent';
const clientAt = (baseUrl) => new GoogleGenAI({ apiKey: 'none', vertexai: false, httpOptions: { baseUrl } });
const parameters = { type: 'OBJECT', properties: { city: { type: 'STRING' } } };
const config = { systemInstruction: 'Be brief', tools: [{ functionDeclarations: [{ name: 'weather', parameters }] }] };
const calls = ['Oslo', 'Rome'].map((city) => ({ name: 'weather', arguments: { city } }));

describe.each(['local/model', 'anthropic/model'])("Google's client on %s", (model) => {
  test.each([
    ['whole, with ids', false, true],
    ['streamed, from a client that drops ids', true, false],
  ])('finishes a task with its own tools: %s', async (_how, streamed, keepsIds) => {
    async function exec({ env }) {
      const { models } = clientAt(env.GOOGLE_GEMINI_BASE_URL);
      const contents = [{ role: 'user', parts: [{ text: 'Weather?' }] }];
      const request = { model: 'gemini-x', contents, config };
      const ask = async () =>
        streamed ? (await (await models.generateContentStream(request)).next()).value : models.generateContent(request);
      const { content } = (await ask()).candidates[0];
      if (!keepsIds) for (const part of content.parts) delete part.functionCall.id;
      const parts = content.parts.map(({ functionCall: { id, name, args } }) => ({
        functionResponse: { id, name, response: { output: `Sun in ${args.city}` } },
      }));
      contents.push(content, { role: 'user', parts: keepsIds ? parts.reverse() : parts });
      const { text, usageMetadata } = await ask();
      return usageMetadata.totalTokenCount === 110 ? text : 'wrong usage';
    }

    const { status, trace, requests } = await fakeTrial({
      version: { model, command: 'agent' },
      model: [{ calls }, DONE],
      exec,
    });

    expect(status).toBe('passed');
    expect(requests[0]).toMatchObject({ system: 'Be brief', prompt: 'Weather?', tools: ['weather'] });
    expect(toolCallsIn(trace.events).map((call) => [call.arguments.city, call.result])).toEqual([
      ['Oslo', 'Sun in Oslo'],
      ['Rome', 'Sun in Rome'],
    ]);
  });
});

test('settings, images and snake_case fields are translated', async () => {
  const { provider, post } = await gatewayOn(() => ({ text: 'Ha', finish: 'length' }), { model: 'local/m' });
  const response = await post(PATH, {
    system_instruction: { parts: { text: 'Be brief' } },
    contents: { parts: [{ inline_data: { mime_type: 'image/png', data: '-_8' } }] },
    tools: { function_declarations: [{ name: 'a' }, { name: 'b' }] },
    tool_config: { function_calling_config: { mode: 'ANY', allowed_function_names: ['b'] } },
    generation_config: {
      max_output_tokens: 9,
      thinking_config: { thinking_level: 'LOW' },
      response_schema: { type: 'STRING' },
    },
  });
  expect(await response.json()).toMatchObject({ candidates: [{ finishReason: 'MAX_TOKENS' }] });
  expect(provider.requests[0].body).toMatchObject({
    messages: [{ content: 'Be brief' }, { content: [{ image_url: { url: 'data:image/png;base64,+/8=' } }] }],
    tools: [{ function: { name: 'b' } }],
    tool_choice: 'required',
    max_tokens: 9,
    reasoning_effort: 'low',
    response_format: { json_schema: { schema: { type: 'string' } } },
  });
});

test("Google's schemas become JSON Schema, whatever their properties are named", () => {
  const list = { type: 'ARRAY', min_items: '1', items: { type: 'STRING', nullable: true } };
  expect(
    toJsonSchema({ type: 'OBJECT', properties: { my_list: list, type: { any_of: [{ type: 'INTEGER' }] } } }),
  ).toEqual({
    type: 'object',
    properties: {
      my_list: { type: 'array', minItems: 1, items: { type: ['string', 'null'] } },
      type: { anyOf: [{ type: 'integer' }] },
    },
  });
});

test('the provider runs no tool and fetches nothing', async () => {
  const { provider, url, notes } = await gatewayOn(() => DONE, { model: 'local/m' });
  const ask = (contents, config) => clientAt(url).models.generateContent({ model: 'gemini-x', contents, config });

  await ask('Hi', { tools: [{ googleSearch: {} }, { codeExecution: {}, ...config.tools[0] }] });
  await expect(ask([{ fileData: { fileUri: 'https://files.invalid/a.png' } }])).rejects.toThrow('given by URL');
  await expect(ask('Hi', { cachedContent: 'other' })).rejects.toMatchObject({ status: 400 });

  expect(provider.requests.map(({ tools }) => tools)).toEqual([['weather']]);
  expect(notes.join()).toMatch(/googleSearch.*codeExecution/);
});

test('tokens are counted, and a stream without alt=sse is a list', async () => {
  const { url, post } = await gatewayOn(() => DONE, { model: 'local/m' });
  const counted = await clientAt(url).models.countTokens({ model: 'gemini-x', contents: 'a'.repeat(400) });
  expect(counted.totalTokens).toBe(101);
  const listed = await post('/v1/models/gemini-x:streamGenerateContent', { contents: [{ parts: [{ text: 'Hi' }] }] });
  expect(await listed.json()).toMatchObject([{ candidates: [{ content: { parts: [{ text: 'done' }] } }] }]);
});
