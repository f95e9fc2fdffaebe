import { describe, expect, test } from 'vitest';
import { anthropicMessages } from '../../core/models/apis/anthropic/client.ts';
import { chatCompletions } from '../../core/models/apis/chat/client.ts';
import { responses } from '../../core/models/apis/responses/client.ts';
import { freezePrices, meter } from '../../core/models/prices.ts';
import { dataFolder } from '../support/cli.ts';
import { readDataLines } from './support.ts';

function meterBody(model, api, body, date = '2025-11-06T12:00Z') {
  const price = JSON.parse(JSON.stringify(freezePrices([model], {}, new Date(date))))[model];
  return meter(
    [chatCompletions('max_tokens'), responses, anthropicMessages]
      .find((provider) => provider.api === api)
      .readUsage(body),
    price,
  );
}

const sonnet = (usage) => meterBody('anthropic/claude-sonnet-4-5', 'anthropic-messages', { usage });

test("unknown and scripted models are left out, and the suite's price wins", () => {
  const stated = { 'openai/gpt-5': { input: 1, output: 2 } };
  const prices = freezePrices(['openai/gpt-5', 'openai/nothing', 'ollama/gpt-5', 'scripted/gpt-5'], stated, new Date());
  expect(Object.keys(prices)).toEqual(['openai/gpt-5']);
  const usage = { input: 1e6, output: 1e6, cache_read: 5e5, cache_write: 0, reasoning: 10 };
  expect(meter([usage], prices['openai/gpt-5']).cost_usd).toBeCloseTo(3, 12);
});

test('a price does not depend on the hour at which the run starts', () => {
  const at = (hour) => freezePrices(['deepseek/deepseek-chat'], {}, new Date(`2025-11-06T${hour}:00Z`));
  expect(at('20')).toEqual(at('09'));
});

test('cache reads and both kinds of cache write have their own rates', () => {
  const { cost_usd } = sonnet({
    input_tokens: 1000,
    cache_read_input_tokens: 2000,
    cache_creation_input_tokens: 700,
    cache_creation: { ephemeral_5m_input_tokens: 300, ephemeral_1h_input_tokens: 400 },
    output_tokens: 100,
  });
  expect(cost_usd).toBeCloseTo((1000 * 3 + 2000 * 0.3 + 300 * 3.75 + 400 * 6 + 100 * 15) / 1e6, 12);
});

test('a long context is priced by its tier, and each iteration by itself', () => {
  expect(sonnet({ input_tokens: 300_000, output_tokens: 1000 }).cost_usd).toBeCloseTo(0.3 * 6 + 0.001 * 22.5, 12);
  const pass = { input_tokens: 150_000, output_tokens: 500 };
  const twice = sonnet({ ...pass, iterations: [{ ...pass, type: 'compaction' }, pass] });
  expect(twice.usage).toMatchObject({ input: 300_000, output: 1000 });
  expect(twice.cost_usd).toBeCloseTo(0.3 * 3 + 0.001 * 15, 12);
});

test('the service tier and the region count, and a mode with no known rates has no cost', () => {
  const flex = { service_tier: 'flex', usage: { prompt_tokens: 1e6, completion_tokens: 1e6 } };
  expect(meterBody('openai/o3', 'openai-chat', flex, '2026-10-20').cost_usd).toBeCloseTo(5, 12);
  expect(sonnet({ input_tokens: 1000, output_tokens: 0, inference_geo: 'us' }).cost_usd).toBeCloseTo(0.0033, 12);
  expect(sonnet({ input_tokens: 1000, output_tokens: 0, speed: 'fast' }).cost_usd).toBeNull();
});

test('reasoning that only the total shows is output', () => {
  const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 115 };
  expect(meterBody('local/m', 'openai-chat', { usage }).usage.output).toBe(105);
});

describe.runIf(dataFolder)('recorded usage', () => {
  test('agrees with the published counts and prices', () => {
    // The published figures leave out further iterations, which are billed all the same.
    const rows = readDataLines('llm-prices/usage-expected.jsonl').filter(
      (row) => !(row.raw_usage.iterations?.length > 1),
    );
    const wrong = rows.filter(({ api, model, raw_usage, expected_usage: expected, total_price }) => {
      const { usage, cost_usd } = meterBody(`${api.split('-')[0]}/${model}`, api, { usage: raw_usage });
      const counts = [
        expected.input_tokens,
        expected.output_tokens,
        expected.cache_read_tokens,
        expected.cache_write_tokens,
      ];
      const same = [usage?.input, usage?.output, usage?.cache_read, usage?.cache_write].every(
        (count, index) => (count ?? 0) === (counts[index] ?? 0),
      );
      return !same || (total_price ? Math.abs(cost_usd - total_price) > 1e-10 : cost_usd !== null);
    });
    expect(rows.length).toBeGreaterThan(600);
    expect(wrong).toEqual([]);
  });
});
