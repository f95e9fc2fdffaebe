import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EMPTY_TALLY } from '../../../core/schemas/progress.ts';
import { isSpent } from '../../../workflows/messages.ts';
import { initialState, Scheduler } from '../../../workflows/scheduler.ts';

function schedulerOf(sizes, settings, more = {}) {
  const todo = sizes.map((size, shard) => [shard, size]);
  const planned = sizes.reduce((sum, size) => sum + size, 0);
  const opened = { planned, tally: EMPTY_TALLY, todo, versions: 1, repeats: 1, ...more };
  return new Scheduler(
    initialState({ ...opened, settings: { concurrency_ceiling: null, retries: 3, budget_usd: null, ...settings } }),
  );
}

/** Shards whose trials cost a dollar each, and whose starts, ends, reports and quotas come in any order. */
function simulate(scheduler, choices) {
  const shards = new Map();
  const seen = { mostInFlight: 0, spent: 0 };
  function movesOf([number, shard]) {
    const remaining = shard.unstarted + shard.inFlight;
    const halted = shard.quota.state !== 'running' || isSpent(shard.quota, shard.tally);
    const isDone = remaining === 0 || (shard.quota.state === 'stopped' && shard.inFlight === 0);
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
      scheduler.receive({ shard: number, tally: shard.tally, remaining, ended: [], fault: null });
      if (!isDone) return;
      scheduler.close(number);
      shards.delete(number);
    }
    return [
      !halted && shard.unstarted > 0 && shard.inFlight < shard.quota.slots && start,
      shard.inFlight > 0 && end,
      (isDone || scheduler.open.get(number).tally !== shard.tally) && report,
      shard.mail.length > 0 && (() => Object.assign(shard, { quota: shard.mail.shift() })),
    ].filter(Boolean);
  }

  for (;;) {
    for (let next = scheduler.openNext(); next; next = scheduler.openNext()) {
      const unstarted = scheduler.open.get(next.shard).remaining;
      shards.set(next.shard, { quota: next.quota, mail: [], unstarted, inFlight: 0, tally: EMPTY_TALLY });
    }
    for (const [number, quota] of scheduler.updateQuotas()) shards.get(number).mail.push(quota);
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
        const scheduler = schedulerOf(sizes, { concurrency, concurrency_ceiling, budget_usd });
        const most = budget_usd === null ? Math.max(concurrency, concurrency_ceiling) : concurrency;
        const { planned } = scheduler.run;
        const { mostInFlight, spent, stuck } = simulate(scheduler, choices);
        expect(stuck).toBe(0);
        expect(mostInFlight).toBeLessThanOrEqual(most);
        expect(spent).toBeGreaterThanOrEqual(Math.min(planned, budget_usd ?? planned));
        expect(spent).toBeLessThan((budget_usd ?? planned) + concurrency);
        expect(scheduler.pending).toBe(planned - spent);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test('a concurrency that nobody chose grows with each score, and not with errors', () => {
  const scheduler = schedulerOf([500], { concurrency: 32, concurrency_ceiling: 100 });
  expect(scheduler.openNext().quota.slots).toBe(32);
  function slotsAfter(tally) {
    scheduler.receive({ shard: 0, tally: { ...EMPTY_TALLY, ...tally }, remaining: 300, ended: [], fault: null });
    scheduler.updateQuotas();
    return scheduler.open.get(0).quota.slots;
  }
  const tallies = [{ errored: 25 }, { passed: 20, failed: 5, errored: 25 }, { passed: 170, failed: 5, errored: 25 }];
  expect(tallies.map(slotsAfter)).toEqual([32, 57, 100]);
});

test('an outage of one version stops the run, and errors among its results do not', () => {
  function stateAfter(isErrored) {
    const scheduler = schedulerOf([500], { concurrency: 10 }, { versions: 2 });
    scheduler.openNext();
    const ended = Array.from({ length: 400 }, (_, index) => ({ index, errored: isErrored(index) }));
    scheduler.receive({
      shard: 0,
      tally: EMPTY_TALLY,
      remaining: 100,
      ended,
      fault: { message: '503', stops_run: false },
    });
    return scheduler.run;
  }
  expect(stateAfter((index) => index % 2 === 1)).toMatchObject({
    state: 'stopped',
    reason: '60 trials in a row errored. The last: 503',
  });
  expect(stateAfter((index) => index % 100 > 1).state).toBe('running');
});

test('tiny shards under a high concurrency stay within the open children that Temporal allows', () => {
  const scheduler = schedulerOf(new Array(3_000).fill(1), { concurrency: 2_000 });
  while (scheduler.openNext());
  expect(scheduler.open.size).toBe(400);
});
