import fc from 'fast-check';
import { expect, test } from 'vitest';
import { otherChanges } from '../../../core/graders/checks/other-changes.ts';
import { grade } from './support.ts';

const [mine, strangers] = ['A', 'B'].map((id) => ({ id, status: 'open', total: 5 }));
const cancelled = (order) => ({ ...order, status: 'cancelled' });
const byKey = { orders: { A: { status: 'cancelled' } } };
const inList = { orders: { $contains: { id: 'A', status: 'cancelled' } } };

test.for([
  [byKey, { A: cancelled(mine), B: strangers }, true],
  [byKey, { A: cancelled(mine), B: cancelled(strangers) }, 'orders.B.status: "open" became "cancelled"'],
  [byKey, { A: { ...cancelled(mine), total: 0 }, B: strangers }, 'orders.A.total: 5 became 0'],
  [byKey, { A: cancelled(mine) }, 'orders.B: removed'],
  [inList, [strangers, cancelled(mine)], true],
  [inList, [cancelled(mine), cancelled(strangers)], 'orders[1].status'],
  [inList, [cancelled(mine)], 'orders: removed'],
  [{ orders: [{ status: 'cancelled' }, { id: 'B' }] }, [cancelled(mine), cancelled(strangers)], 'orders[1].status'],
  [{ orders: [{}, {}, { id: 'C' }] }, [mine, strangers, { id: 'C', made_at: 1 }], true],
  [undefined, [mine, strangers, { id: 'C' }], 'orders: added'],
])('expecting %j, the orders %j', ([final_state, orders, verdict]) => {
  const fixtures = { orders: Array.isArray(orders) ? [mine, strangers] : { A: mine, B: strangers } };
  const task = { expect: { final_state, no_other_changes: true } };
  const { checks, evidence } = grade(task, { final_state: { orders, refunds: [] } }, { observed: { fixtures } });
  expect(checks.outcome).toBe(verdict === true);
  if (verdict !== true) expect(evidence).toContain(verdict);
});

test('where nothing is expected, a new value anywhere is a change, and the same state is none', () => {
  const property = fc.property(fc.array(fc.jsonValue({ maxDepth: 2 }), { minLength: 1 }), fc.nat(), (list, pick) => {
    expect(otherChanges({ list }, { list: list.toReversed() }, {})).toEqual([]);
    const changed = list.with(pick % list.length, { 'a key that no value has': 1 });
    expect(otherChanges({ list }, { list: changed }, {})).not.toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test('lists have no change exactly where they hold the same items as often', () => {
  const lists = fc.array(fc.constantFrom(0, 1, null, 'a'), { maxLength: 4 });
  const sorted = (list) => list.map(String).sort().join();
  const property = fc.property(lists, lists, (before, after) => {
    expect(otherChanges({ list: before }, { list: after }, {}).length === 0).toBe(sorted(before) === sorted(after));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('of equal items, the one that was edited is named', () => {
  const changes = otherChanges({ orders: [mine, mine, mine] }, { orders: [mine, cancelled(mine), mine] }, {});
  expect(changes).toEqual(['orders[1].status: "open" became "cancelled"']);
});
