import { calcPrice, type ModelPrice } from '@pydantic/genai-prices';
import { isObject, type JsonObject } from '../schemas/json.ts';
import { sumUsages, type Usage } from '../schemas/model.ts';
import type { Price } from '../schemas/suite.ts';
import { splitModelName } from './providers.ts';

/** Usage, with all else that bears on its price. */
export interface BilledUsage extends Usage {
  /** The part of `cache_write` that is kept for an hour. */
  cache_write_1h?: number;
  input_audio?: number;
  output_audio?: number;
  web_searches?: number;
  service_tier?: string;
  /** A factor on the table's price. */
  markup?: number;
  /** Billed at rates that no table here has. */
  unpriced?: boolean;
}

const SERVICE_TIERS = ['flex', 'priority', 'fast'];

/**
 * Each model's rates on that day, to be stored with a run. The suite's prices win, and unknown models are left out.
 * An entry is `{source, rates, tiers?}`, with rates in the table's own terms.
 */
export function freezePrices(
  models: readonly string[],
  suitePrices: Record<string, Price>,
  date: Date,
): Record<string, JsonObject> {
  const entries = models.flatMap((model) => {
    const stated = suitePrices[model];
    const entry = stated ? suiteEntry(stated) : tableEntry(model, date);
    return entry ? [[model, entry] as const] : [];
  });
  return Object.fromEntries(entries);
}

export function howToPrice(model: string): string {
  return `Add it to the suite's config, in USD per million tokens: prices: { "${model}": { input: 1, output: 4 } }`;
}

function suiteEntry({ input, output, cache_read = input, cache_write = input }: Price): JsonObject {
  const rates = { input_mtok: input, output_mtok: output, cache_read_mtok: cache_read, cache_write_mtok: cache_write };
  return { source: 'suite', rates };
}

function tableEntry(model: string, date: Date): JsonObject | undefined {
  const { provider, id } = splitModelName(model);
  if (provider === 'scripted') return undefined;
  // Always noon: an off-peak rate would make a nightly run look cheaper than the same agent by day.
  const timestamp = new Date(`${date.toISOString().slice(0, 10)}T12:00:00Z`);
  const ratesAt = (service_tier: string): ModelPrice | undefined =>
    calcPrice({}, id, { providerId: provider, timestamp, priceContext: { service_tier } })?.model_price;

  const rates = ratesAt('default');
  if (!rates) return undefined;
  const tiers = SERVICE_TIERS.map((tier) => [tier, ratesAt(tier)]).filter(
    ([, tierRates]) => JSON.stringify(tierRates) !== JSON.stringify(rates),
  );
  return JSON.parse(JSON.stringify({ source: 'table', rates, tiers: Object.fromEntries(tiers) }));
}

/** USD for one call. Null where the usage or the price is unknown, or the counts contradict each other. */
export function costOf(usage: BilledUsage | null, price: JsonObject | undefined): number | null {
  if (!usage || !price || usage.unpriced) return null;
  const tier = Object.entries(price.tiers ?? {}).find(([name]) => name === usage.service_tier)?.[1];
  const rates = tier ?? price.rates;
  if (!isObject(rates)) return null;

  const frozen = { id: 'model', match: { equals: 'model' }, prices: rates as ModelPrice };
  const provider = { id: 'frozen', name: 'frozen', api_pattern: '', models: [frozen] };
  const counts = {
    input_tokens: usage.input,
    output_tokens: usage.output,
    cache_read_tokens: usage.cache_read,
    cache_write_tokens: usage.cache_write,
    cache_write_1h_tokens: usage.cache_write_1h,
    input_audio_tokens: usage.input_audio,
    output_audio_tokens: usage.output_audio,
    output_reasoning_tokens: usage.reasoning,
    web_searches: usage.web_searches,
  };
  try {
    const stated = Object.fromEntries(Object.entries(counts).filter(([, count]) => count));
    const total = calcPrice(stated, frozen.id, { provider })?.total_price;
    if (total === undefined) return null;
    return price.source === 'table' ? total * (usage.markup ?? 1) : total;
  } catch {
    return null;
  }
}

/** A call's passes are priced one by one, since each reaches a long-context tier or not by itself. */
export function meter(
  passes: BilledUsage[],
  price: JsonObject | undefined,
): { usage: Usage | null; cost_usd: number | null } {
  // Some servers fill in zeros for counts that they do not have.
  if (passes.every(({ input, output }) => input + output === 0)) return { usage: null, cost_usd: null };
  const costs = passes.map((pass) => costOf(pass, price));
  return {
    usage: sumUsages(passes),
    cost_usd: costs.every((cost) => cost !== null) ? costs.reduce((total, cost) => total + cost) : null,
  };
}
