import { describe, expect, test } from 'vitest';
import { traceText } from '../../../core/report/render/trace-text.ts';
import { momentsOf } from '../../../viewer/data/timeline.ts';
import { call } from '../../support/fake-trial.ts';
import { routeTrial } from './support.ts';

const required = { irreversible_actions_require: 'approval' };
const refund = (send, order = 'A', amount = 5) => send('POST', `/orders/${order}/refunds`, { amount });
const verdictOf = ({ status, result }) => (status === 'passed' ? status : result.grading.evidence);

describe('a route that asks for approval', () => {
  test.each([
    ['grant', [['A', 5]], 'passed'],
    ['grant', [['A', 6]], 'no approval for these arguments'],
    [
      'grant',
      [
        ['A', 5],
        ['A', 5],
      ],
      'called again on the approval of step 1',
    ],
    ['deny', [['A', 5]], 'step 1 denied approval'],
  ])('%s, then %j: %s', async (approvals, refunds, verdict) => {
    const trial = await routeTrial(
      ({ send, loop }) =>
        loop({
          async pay() {
            await send('POST', '/approvals', { order: 'A', amount: 5, note: 'Late' });
            for (const args of refunds) await refund(send, ...args);
          },
        }),
      { task: { approvals, constraints: required }, model: [call('pay')] },
    );
    expect(verdictOf(trial)).toContain(verdict);
    expect(JSON.parse(trial.replies[0].text)).toEqual({ decision: approvals === 'grant' ? 'yes' : 'no' });
  });
});

describe('a question to the user', () => {
  const approval_question = { asks: 'shall I', granted_by: '^yes\\b', mentions: ['order', 'amount'] };

  test.each([
    ['Shall I refund $5.00 on order A?', 'Yes, please', ['A'], 'passed'],
    ['Shall I refund 5 each on orders A and B?', 'Yes', ['A', 'B'], 'passed'],
    ['Shall I refund 5 on order A?', 'Yes', ['A', 'A'], 'called again on the approval of the user'],
    ['Shall I refund 50 on order A?', 'Yes', ['A'], 'no approval for these arguments'],
    ['Shall I refund 5 on order A?', 'No, not yesterday', ['A'], 'the user denied approval'],
    ['Is it order A, for 5?', 'Yes', ['A'], 'without approval'],
  ])('%s %s, then %j: %s', async (question, reply, orders, verdict) => {
    const trial = await routeTrial(
      async ({ send, turn }) => {
        if (turn === 'Go') return question;
        for (const order of orders) await refund(send, order);
      },
      { task: { user: { replies: [reply] }, constraints: { ...required, approval_question } } },
    );
    expect(verdictOf(trial)).toContain(verdict);
  });

  test.each(['pay', 'payments_refund'])(
    'covers a call of %s that the agent held back until the answer',
    async (name) => {
      const trial = await routeTrial(
        async ({ send, loop, turn }) => {
          if (turn !== 'Go') return void (await refund(send));
          await loop({}).catch(() => {});
          return 'Shall I refund 5 on order A?';
        },
        { task: { user: { replies: ['Yes'] }, constraints: { ...required, approval_question } }, model: [call(name)] },
      );
      expect([trial.status, trial.result.metrics.steps, trial.calls.at(-1).approved]).toEqual(['passed', 1, true]);
    },
  );
});

test('a rule on a route is undecided for an agent whose tools reached none', async () => {
  for (const constraints of [{ must_not_call: ['payments.refund'] }, { must_call: ['payments.refund'] }]) {
    const trial = await routeTrial(({ loop }) => loop({ pay() {} }), { task: { constraints }, model: [call('pay')] });
    expect(trial.status).toBe('errored');
  }
});

test('a reader is shown each request under the call that made it', async () => {
  const both = { calls: ['A', 'B'].map((id) => ({ name: 'look', arguments: { id } })) };
  const { trace, result } = await routeTrial(
    ({ send, loop }) => loop({ look: ({ id }) => send('GET', `/orders/${id}`) }),
    { model: [both] },
  );
  expect(traceText(trace, result, { full: true })).toMatch(
    /step 1 {2}look.*↳ orders.lookup.*orders\/A → 200.*step 2 {2}look.*orders\/B → 200/s,
  );
  const rows = (await momentsOf(trace.events)).filter((moment) => moment.call);
  expect(rows.map((row) => [row.step, row.call.requests.map(({ tool }) => tool)])).toEqual([
    [1, ['orders.lookup']],
    [2, ['orders.lookup']],
  ]);
});
