import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EMPTY_TALLY } from '../../core/schemas/progress.ts';
import { isSpent } from '../../workflows/lease.ts';
import { Ledger, openBooks } from '../../workflows/ledger.ts';

function ledgerOf(sizes, settings, more = {}) {
  const todo = sizes.map((size, shard) => [shard, size]);
  const planned = sizes.reduce((sum, size) => sum + size, 0);
  const opened = { planned, tally: EMPTY_TALLY, todo, versions: 1, repeats: 1, ...more };
  return new Ledger(
    openBooks({ ...opened, settings: { concurrency_ceiling: null, retries: 3, budget_usd: null, ...settings } }),
  );
}

/** Shards whose trials cost a dollar each, and whose starts, ends, reports and leases come in any order. */
function simulate(ledger, choices) {
  const shards = new Map();
  const seen = { mostInFlight: 0, spent: 0 };
  function movesOf([number, shard]) {
    const remaining = shard.unstarted + shard.inFlight;
    const halted = shard.lease.state !== 'running' || isSpent(shard.lease, shard.tally);
    const isDone = remaining === 0 || (shard.lease.state === 'stopped' && shard.inFlight === 0);
    function start() {
      shard.unstarted--;
      shard.inFlight++;
    }
    function end() {
      shard.inFlight--;
      seen.spent++;
      shard.tally = { ...shard.tally, passed: shard.tally.passed + 1, spent_usd: shard.tally.spent_usd + 1 };
    }
    function report() {
      ledger.note({ shard: number, tally: shard.tally, remaining, ended: [], fault: null });
      if (!isDone) return;
      ledger.close(number);
      shards.delete(number);
    }
    return [
      !halted && shard.unstarted > 0 && shard.inFlight < shard.lease.slots && start,
      shard.inFlight > 0 && end,
      (isDone || ledger.open.get(number).tally !== shard.tally) && report,
      shard.mail.length > 0 && (() => Object.assign(shard, { lease: shard.mail.shift() })),
    ].filter(Boolean);
  }

  for (;;) {
    for (let next = ledger.openNext(); next; next = ledger.openNext()) {
      const unstarted = ledger.open.get(next.shard).remaining;
      shards.set(next.shard, { lease: next.lease, mail: [], unstarted, inFlight: 0, tally: EMPTY_TALLY });
    }
    for (const [number, lease] of ledger.renewLeases()) shards.get(number).mail.push(lease);
    const moves = [...shards].flatMap(movesOf);
    if (moves.length === 0) return { ...seen, stuck: shards.size };
    moves[choices.next().value % moves.length]();
    const inFlight = [...shards.values()].reduce((sum, shard) => sum + shard.inFlight, 0);
    seen.mostInFlight = Math.max(seen.mostInFlight, inFlight);
  }
}

test('in any order of events, concurrency holds, a budget is passed only by trials in flight, and no shard is stuck', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 10 });
  const budgets = fc.option(fc.integer({ min: 1, max: 60 }));
  fc.assert(
    fc.property(
      sizes,
      fc.integer({ min: 1, max: 15 }),
      fc.option(fc.integer({ min: 1, max: 30 }), { freq: 2 }),
      budgets,
      fc.infiniteStream(fc.nat()),
      (sizes, concurrency, concurrency_ceiling, budget_usd, choices) => {
        const ledger = ledgerOf(sizes, { concurrency, concurrency_ceiling, budget_usd });
        const most = budget_usd === null ? Math.max(concurrency, concurrency_ceiling) : concurrency;
        const { planned } = ledger.books;
        const { mostInFlight, spent, stuck } = simulate(ledger, choices);
        expect(stuck).toBe(0);
        expect(mostInFlight).toBeLessThanOrEqual(most);
        expect(spent).toBeGreaterThanOrEqual(Math.min(planned, budget_usd ?? planned));
        expect(spent).toBeLessThan((budget_usd ?? planned) + concurrency);
        expect(ledger.pending).toBe(planned - spent);
      },
    ),
    { seed: 1, numRuns: 1_000 },
  );
});

test('a concurrency that nobody chose grows with each score, and not with errors', () => {
  const ledger = ledgerOf([500], { concurrency: 32, concurrency_ceiling: 100 });
  expect(ledger.openNext().lease.slots).toBe(32);
  function slotsAfter(tally) {
    ledger.note({ shard: 0, tally: { ...EMPTY_TALLY, ...tally }, remaining: 300, ended: [], fault: null });
    ledger.renewLeases();
    return ledger.open.get(0).lease.slots;
  }
  const tallies = [{ errored: 25 }, { passed: 20, failed: 5, errored: 25 }, { passed: 170, failed: 5, errored: 25 }];
  expect(tallies.map(slotsAfter)).toEqual([32, 57, 100]);
});

test('an outage of one version stops the run, and errors among its results do not', () => {
  function stateAfter(isErrored) {
    const ledger = ledgerOf([500], { concurrency: 10 }, { versions: 2 });
    ledger.openNext();
    const ended = Array.from({ length: 400 }, (_, index) => ({ index, errored: isErrored(index) }));
    ledger.note({ shard: 0, tally: EMPTY_TALLY, remaining: 100, ended, fault: { message: '503', stops_run: false } });
    return ledger.books;
  }
  expect(stateAfter((index) => index % 2 === 1)).toMatchObject({
    state: 'stopped',
    reason: '60 trials in a row errored. The last: 503',
  });
  expect(stateAfter((index) => index % 100 > 1).state).toBe('running');
});

test('tiny shards under a high concurrency stay within the open children that Temporal allows', () => {
  const ledger = ledgerOf(new Array(3_000).fill(1), { concurrency: 2_000 });
  while (ledger.openNext());
  expect(ledger.open.size).toBe(400);
});
