import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { messageOf, UsageError } from '../core/schemas/errors.ts';
import type { Capacity } from './capacity.ts';

const OUTCOMES = ['passed', 'failed', 'errored', 'fault', 'declined', 'interrupted'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** By what a worker depends on: why it cannot take trials. All undefined while it can. */
type Troubles = () => Promise<Record<string, string | undefined>>;

/** A worker's health and its Prometheus metrics. */
export class Monitor {
  readonly #troubles: Troubles;
  readonly #registry = new Registry();
  readonly #attempts = new Counter({
    name: 'passk_attempts_total',
    help: 'Attempts at trials on this worker, by how they ended',
    labelNames: ['outcome'],
    registers: [this.#registry],
  });
  readonly #seconds = new Histogram({
    name: 'passk_trial_seconds',
    help: 'How long a trial that passed or failed held its slot',
    buckets: [1, 3, 10, 30, 100, 300, 1_000, 3_000],
    registers: [this.#registry],
  });

  constructor(capacity: Capacity, troubles: Troubles) {
    this.#troubles = troubles;
    for (const outcome of OUTCOMES) this.#attempts.inc({ outcome }, 0);
    this.#gauge('passk_slots', 'The most trials in flight', () => capacity.slots);
    this.#gauge('passk_trials_in_flight', 'Trials in flight', () => capacity.inFlight);
    this.#gauge('passk_memory_bytes', 'Memory for sandboxes', () => capacity.memoryMb * 2 ** 20);
    this.#gauge('passk_memory_held_bytes', 'The memory limits of trials in flight', () => capacity.heldMb * 2 ** 20);
    this.#gauge('passk_ready', '1 while it can take trials', async () => Number(isReady(await troubles())));
  }

  count(outcome: Outcome, seconds: number): void {
    this.#attempts.inc({ outcome });
    if (outcome === 'passed' || outcome === 'failed') this.#seconds.observe(seconds);
  }

  async listen(address: { host: string; port: number }): Promise<Disposable & { port: number }> {
    collectDefaultMetrics({ register: this.#registry });
    const server = createServer(async (request, response) => {
      const { status, type = 'application/json', body } = await this.#answer(request.url?.split('?')[0]);
      response.writeHead(status, { 'content-type': type }).end(body);
    });
    await once(server.listen(address), 'listening').catch((cause: unknown) => {
      throw new UsageError(`Cannot listen there: ${messageOf(cause)}. Give another --listen.`, { cause });
    });
    return {
      port: (server.address() as AddressInfo).port,
      [Symbol.dispose]: () => server.close().closeAllConnections(),
    };
  }

  async #answer(path: string | undefined): Promise<{ status: number; type?: string; body: string }> {
    if (path === '/metrics')
      return { status: 200, type: this.#registry.contentType, body: await this.#registry.metrics() };
    if (path === '/healthz') return { status: 200, body: '{"alive":true}' };
    if (path !== '/readyz') return { status: 404, body: '{"error":"There are /healthz, /readyz and /metrics"}' };
    const troubles = await this.#troubles();
    return { status: isReady(troubles) ? 200 : 503, body: JSON.stringify({ ready: isReady(troubles), troubles }) };
  }

  #gauge(name: string, help: string, read: () => number | Promise<number>): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      registers: [this.#registry],
      collect: async () => gauge.set(await read()),
    });
  }
}

function isReady(troubles: object): boolean {
  return Object.values(troubles).every((trouble) => trouble === undefined);
}
