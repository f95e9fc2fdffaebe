import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stateAt } from '../../../core/runs/state.ts';
import { isLive, TERMINATED, transition } from '../../../core/runs/transition.ts';
import { countTrials, statusOf } from '../../../core/schemas/counts.ts';
import { controlSchema, newControl } from '../../../core/schemas/run.ts';

const STATES = ['running', 'paused', 'cancelled', 'stopped', 'finished'];
const settings = fc.record({ concurrency: fc.integer({ min: 1, max: 9 }) }, { requiredKeys: [] });
const events = fc.oneof(
  fc.record({ type: fc.constant('start'), queue: fc.string(), found: fc.constantFrom(undefined, ...STATES), settings }),
  fc.record({ type: fc.constant('resume'), settings }),
  fc.record({ type: fc.constantFrom('pause', 'cancel') }),
  fc.record({ type: fc.constant('stop'), cause: fc.constantFrom('budget', 'outage'), reason: fc.string() }),
  fc.record({ type: fc.constant('finish'), complete: fc.boolean() }),
);

test('after any events, the state is valid, an ended run stays ended until it is started, and repeats are harmless', () => {
  fc.assert(
    fc.property(fc.array(events), events, (history, event) => {
      const before = Object.freeze(history.reduce(transition, newControl()));
      const after = transition(before, event);
      expect(controlSchema.parse(after)).toEqual(after);
      expect([after.reason !== null, Boolean(after.cause)]).toEqual(new Array(2).fill(after.state === 'stopped'));
      // A write whose answer is lost is sent again.
      expect(transition(after, event)).toEqual(after);
      if (!isLive(before) && event.type !== 'start') expect(isLive(after)).toBe(false);
      if (before.state === 'stopped' && after.state === 'stopped') expect(after.reason).toBe(before.reason);
      if (event.type === 'cancel') expect(after.state).toBe(before.state === 'finished' ? 'finished' : 'cancelled');
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  [{ type: 'start', queue: 'q' }, 'running running running running running'],
  [{ type: 'start', queue: 'q', found: 'running' }, 'running paused cancelled running running'],
  [{ type: 'start', queue: 'q', found: 'paused' }, 'running running cancelled running running'],
  [{ type: 'resume' }, 'running running cancelled stopped finished'],
  [{ type: 'pause' }, 'paused paused cancelled stopped finished'],
  [TERMINATED, 'stopped stopped cancelled stopped finished'],
  [{ type: 'finish', complete: false }, 'finished finished cancelled stopped finished'],
  [{ type: 'finish', complete: true }, 'finished finished finished finished finished'],
])('%j leads to: %s', (event, states) => {
  expect(STATES.map((state) => transition(newControl({ state }), event).state).join(' ')).toBe(states);
});

test('a run that has gone silent reads as stopped, with when it was last active, unless it is paused', () => {
  const control = { ...newControl(), updated_at: '2030-05-06T07:08:09.000Z' };
  const later = (seconds) => Date.parse(control.updated_at) + seconds * 1_000;
  expect(stateAt(control, later(60)).state).toBe('running');
  expect(stateAt(control, later(100))).toMatchObject({
    state: 'stopped',
    cause: 'inactive',
    reason: expect.stringContaining('last active at 2030-05-06 07:08 UTC'),
  });
  expect(stateAt({ ...control, state: 'paused' }, later(1e6)).state).toBe('paused');
});

test('a run whose errored trials are being retried is running', () => {
  const shard = (...statuses) => statuses.map((status) => ({ result: { status } }));
  const counts = countTrials(shard('errored', 'passed'), countTrials(shard('passed', 'failed')));
  expect(counts).toEqual({ planned: 4, passed: 2, failed: 1, errored: 1, pending: 0 });
  expect([statusOf(counts, 'running'), statusOf(counts, 'finished')]).toEqual(['running', 'incomplete']);
});
