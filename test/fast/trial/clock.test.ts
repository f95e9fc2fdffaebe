import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { AgentClock } from '../../../core/trial/clock.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (seconds) => vi.advanceTimersByTime(seconds * 1000);

test('a failed try is given back whole, though another call paused the clock meanwhile', () => {
  const clock = new AgentClock(100, () => {});
  pass(1);
  const sent = performance.now();
  pass(10);
  const resumeOther = clock.pause();
  pass(2);
  resumeOther();
  pass(10);
  const resumes = [clock.pause(), clock.pause(sent)];
  pass(5);
  for (const resume of resumes) resume();
  pass(3);
  expect(clock.seconds).toBe(4);
});

test('calls from an earlier attempt add up only where they came one after another', () => {
  const clock = new AgentClock(100, () => {});
  for (const at of [0, 0, 0, 10]) clock.catchUp({ at, seconds: 10 });
  expect(clock.seconds).toBe(20);
});

test("a frozen worker's time is not the agent's", () => {
  const onExpiry = vi.fn();
  const clock = new AgentClock(10, onExpiry);
  pass(3);
  // Time moves on, and no timer runs.
  const now = performance.now.bind(performance);
  const frozen = vi.spyOn(performance, 'now').mockImplementation(() => now() + 60_000);
  pass(2);
  expect([clock.seconds, clock.sawFreeze, onExpiry.mock.calls.length]).toEqual([4.5, true, 0]);
  frozen.mockRestore();
});

test("a frozen engine's time is not the agent's, and the limit holds afterwards", async () => {
  const onExpiry = vi.fn();
  const clock = new AgentClock(2, onExpiry);
  const thaw = new Promise((resolve) => setTimeout(resolve, 60_000));
  clock.watchForFreezes(() => thaw, new AbortController().signal);
  await vi.advanceTimersByTimeAsync(61_000);
  expect([clock.seconds, clock.sawFreeze, onExpiry.mock.calls.length]).toEqual([1.5, true, 0]);
  await vi.advanceTimersByTimeAsync(1_000);
  expect(onExpiry).toHaveBeenCalled();
});
