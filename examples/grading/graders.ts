import type { Grader } from 'passk';
import type { Shop } from './tools.ts';

/** The share of the customer's orders that the answer names. */
export const coverage: Grader<Shop> = ({ task, answer, state }) => {
  const orders = state.orders.filter(({ customer }) => customer === task.metadata.customer);
  const missing = orders.map(({ id }) => id).filter((id) => !answer.includes(id));
  return { score: 1 - missing.length / orders.length, reason: `Not named: ${missing.join(', ') || 'none'}` };
};

/** Partial credit for a short answer. No task gives it a `min`, so it fails no trial. */
export const brevity: Grader = ({ answer }) => Math.min(1, 20 / answer.split(/\s+/).length);
