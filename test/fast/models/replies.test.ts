import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { chatCompletions } from '../../../core/models/apis/chat/client.ts';
import { DONE } from '../../../core/models/apis/events.ts';
import { findEndpoint } from '../../../core/models/endpoint.ts';
import { classify } from '../../../core/models/errors.ts';
import { restoreThinking, separateThinking, splitThinking } from '../../../core/models/think-tags.ts';
import { toolCallsOf } from '../../../core/schemas/model.ts';

const chat = chatCompletions('max_tokens');
const seeded = { seed: 1, numRuns: 100 };

describe('inline reasoning', () => {
  test.each([
    ['<think>Bergen?</think>\n\nOslo', 'Oslo'],
    ['<think>Bergen, or perhaps', ''],
    ['<think>Say "Oslo"</think>"Oslo"', '"Oslo"'],
    ['<think>I end with "</think>", and Bergen', ''],
    ['Bergen?\n</think>\nOslo', 'Oslo'],
    ['<think>a</think>One\n<think>b</think>Two', 'One\nTwo'],
    ['<think>```py\nwrong\n```</think>```py\nright\n```', '```py\nright\n```'],
  ])('the answer in %j is %j', (text, answer) => {
    expect(splitThinking(text).answer).toBe(answer);
  });

  test.each(['Strip the `<think>` tag', '```js\nre = /<think>.*<\\/think>/\n```', 'Some models write <think> tags.'])(
    '%j only mentions the tag',
    (text) => expect(splitThinking(text)).toBeUndefined(),
  );

  test('any text can be restored as it came', () => {
    const pieces = fc.array(fc.constantFrom('<think>', '</think>', '`', '```', '\n', ' ', '"', 'a'));
    const restores = (list) => {
      const parts = [{ type: 'text', text: list.join('') }];
      expect(restoreThinking(separateThinking(parts))).toEqual(parts);
    };
    fc.assert(fc.property(pieces, restores), seeded);
  });
});

describe('streamed tool calls', () => {
  function callsIn(pieces) {
    const events = pieces.map((piece) => ({ choices: [{ delta: { tool_calls: [piece] } }] }));
    return toolCallsOf(chat.readReply(chat.joinEvents([...events, DONE]))).map((call) => [call.name, call.arguments]);
  }

  test('arguments that come as an object are kept', () => {
    expect(callsIn([{ index: 0, function: { name: 'post', arguments: { text: 'a' } } }])).toEqual([
      ['post', '{"text":"a"}'],
    ]);
  });

  test('no call is lost or merged, whatever the ids, the indexes and the pieces', () => {
    const args = fc
      .dictionary(fc.string(), fc.oneof(fc.string(), fc.constant({})))
      .map((value) => JSON.stringify(value));
    const calls = fc.array(fc.tuple(fc.constantFrom('look', 'wipe'), args), { minLength: 1, maxLength: 4 });
    const habit = fc.constantFrom('own', 'same', 'none');
    const keepsAll = (sent, ids, indexes, size) => {
      const pieces = sent.flatMap(([name, text], at) => {
        const index = { own: at, same: 0 }[indexes];
        const [first, ...rest] = text.match(new RegExp(`.{1,${size}}`, 'gs'));
        return [
          { index, id: { own: `id${at}`, same: 'id' }[ids], function: { name, arguments: first } },
          ...rest.map((piece) => ({ index, function: { arguments: piece } })),
        ];
      });
      expect(callsIn(pieces)).toEqual(sent);
    };
    fc.assert(fc.property(calls, habit, habit, fc.integer({ min: 1, max: 30 }), keepsAll), seeded);
  });
});

test.each([
  [
    413,
    'Request too large for model `m` on tokens per minute (TPM): Limit 6000, please reduce your message size',
    'permanent',
  ],
  [413, '<html><title>413 Request Entity Too Large</title></html>', 'permanent'],
  [500, `error parsing tool call: raw='{"command":"ls"]'`, 'malformed_call'],
  [500, 'Failed to parse input at pos 12: <tool_call>{', 'malformed_call'],
  [500, 'Failed to parse tool call arguments as JSON', 'malformed_call'],
  [400, 'litellm.ContextWindowExceededError: over 8000 tokens', 'context_too_long'],
  [400, 'request (5000 tokens) exceeds the available context size (4096 tokens)', 'context_too_long'],
  [400, "'max_tokens' is too large: 9000. This model's maximum context length is 8192", 'output_limit'],
  [500, 'context deadline exceeded', 'transient'],
  [400, 'This API key is not scoped to a workspace, so this request must include a header', 'fatal'],
  [503, 'Loading model', 'transient'],
])('HTTP %i, %j, is %s', (status, message, expected) => {
  const failure = classify({ message }, { status, headers: {}, body: Buffer.from('') }, findEndpoint('ollama/m', {}));
  expect(failure.refusal ?? failure.kind).toBe(expected);
});

test.each([
  ['cache_read_input_tokens', { cache_read: 9000, cache_write: 0 }],
  ['cache_creation_input_tokens', { cache_read: 0, cache_write: 9000 }],
])("a proxy's %s counts, beside a zero under OpenAI's name", (field, cached) => {
  const usage = {
    prompt_tokens: 10_000,
    completion_tokens: 0,
    prompt_tokens_details: { cached_tokens: 0 },
    [field]: 9000,
  };
  expect(chat.readUsage({ usage })).toMatchObject([{ input: 10_000, ...cached }]);
});
