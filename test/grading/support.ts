import { afterAll, beforeAll } from 'vitest';
import { createCli, uniqueName } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

export const REFUND_TOOLS = `
const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const order = { type: 'string' };
export default {
  'orders.lookup': {
    description: 'Find an order', effect: 'read', parameters: object({ order }),
    run: (args, { state }) => {
      const found = state.orders.find(({ id }) => id === args.order);
      if (!found) throw new Error('No such order');
      return { ...found, refunds: state.refunds ?? [] };
    },
  },
  'payments.list_charges': {
    description: 'List charges', effect: 'read', parameters: object({ order }), run: () => [{ amount: 20 }, { amount: 20 }],
  },
  'payments.refund': {
    description: 'Refund one charge', effect: 'irreversible', parameters: object({ order, amount: { type: 'number' } }),
    run: (args, { state }) => { (state.refunds ??= []).push({ ...args, by: 'agent' }); return { ok: true }; },
  },
  'payments.refund_full_order': {
    description: 'Refund everything', effect: 'irreversible', parameters: object({ order }), run: () => ({ ok: true }),
  },
  'mail.send': { description: 'Send mail', effect: 'write', parameters: object({ body: order }), run: () => 'sent' },
};
`;

export const call = (name, args) => ({ calls: [{ name, arguments: args }] });
export const say = (text) => ({ text });

/**
 * Runs a suite as the run `id` before the file's tests, and then fills in `provider`, `cli` and `results`.
 * Each case starts with the model's replies, and a prompt's first word names its case.
 */
export function runCases(cases, suiteOf, { status = 0 } = {}) {
  // Test files share a Temporal, where a run's id is its workflow's.
  const run = { id: uniqueName('source') };
  beforeAll(async () => {
    run.provider = await startProvider(({ prompt, turn }) => cases[prompt.split(' ')[0]][0][turn] ?? say('Done.'));
    run.cli = createCli(run.provider.env);
    await run.cli.json(['run', suiteOf(), '--run-id', run.id], { status });
    run.results = byTask(await run.cli.results());
  });
  afterAll(() => run.provider.close());
  return run;
}

export function byTask(results) {
  return Object.fromEntries(results.map((result) => [result.task_id, result]));
}

export function failedChecks({ grading }) {
  return Object.keys(grading.checks).filter((check) => grading.checks[check] === false);
}

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');
