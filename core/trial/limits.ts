import { AgentStop } from '../schemas/errors.ts';
import { chargeOf, type MeteredReply } from '../schemas/model.ts';
import { type Constraints, DEFAULT_MAX_STEPS } from '../schemas/task.ts';
import { sumUsd } from '../schemas/totals.ts';

const MAX_ARGUMENTS_MB = 64;
const MAX_REQUESTS = 1_000;

/** Counts what a trial uses other than time, and throws an AgentStop once it is over a limit. */
export class Limits {
  readonly #constraints: Constraints;
  readonly #taken: { readonly steps: number };
  readonly #maxSteps: number;
  #tokens = 0;
  #costUsd = 0;
  #heldLength = 0;
  #requests = 0;

  constructor(constraints: Constraints, taken: { readonly steps: number }) {
    this.#constraints = constraints;
    this.#taken = taken;
    this.#maxSteps = constraints.max_steps ?? DEFAULT_MAX_STEPS;
  }

  hasStepLeft(): boolean {
    return this.#taken.steps < this.#maxSteps;
  }

  requireStepLeft(): void {
    if (!this.hasStepLeft()) throw new AgentStop('max_steps', `Had not finished after ${this.#maxSteps} steps`);
  }

  countRequest(): void {
    if (++this.#requests > MAX_REQUESTS)
      throw new AgentStop('crashed', `Sent its routes over ${MAX_REQUESTS} requests`);
  }

  /** The trace holds every call's arguments whole in the worker's memory, where a route's reply waits to be read too. */
  hold(length: number): void {
    this.#heldLength += length;
    if (this.#heldLength <= MAX_ARGUMENTS_MB * 2 ** 20) return;
    const replies = this.#requests > 0 ? ', counting the replies of routes' : '';
    throw new AgentStop('crashed', `Sent its tools over ${MAX_ARGUMENTS_MB} MB of arguments${replies}`);
  }

  charge(call: Pick<MeteredReply, 'usage' | 'cost_usd' | 'estimate'>): void {
    const { max_tokens = Number.POSITIVE_INFINITY, max_cost_usd = Number.POSITIVE_INFINITY } = this.#constraints;
    const { tokens, usd } = chargeOf(call);
    this.#tokens += tokens;
    this.#costUsd = sumUsd([this.#costUsd, usd]);
    if (this.#tokens > max_tokens) throw new AgentStop('max_tokens', `Used ${this.#tokens} tokens, over ${max_tokens}`);
    if (this.#costUsd > max_cost_usd) throw new AgentStop('max_cost', `Spent $${this.#costUsd}, over $${max_cost_usd}`);
  }
}
