import type { Send } from './frames.ts';
import type { Health } from './health.ts';
import { processesOf, wantsCpu } from './processes.ts';
import type { User } from './users.ts';

/** Only these checks limit the disk, so a fast writer overshoots by what it can write between two of them. */
const INTERVAL_MS = 100;
/** The worker counts a command as busy until it hears otherwise, and may hold other sandboxes back meanwhile. */
const FIRST_CHECK_MS = 100;

/** Reports health and load for as long as one of the users' processes runs. A sandbox with none costs nothing. */
export class Watch {
  readonly #users: User[];
  readonly #health: Health;
  readonly #send: Send;
  #timer: NodeJS.Timeout | undefined;
  #commands = 0;
  #firstCheck: NodeJS.Timeout | undefined;
  #reportedBusy = false;

  constructor(users: User[], health: Health, send: Send) {
    this.#users = users;
    this.#health = health;
    this.#send = send;
  }

  follow<T>(command: Promise<T>): Promise<T> {
    this.#timer ??= setInterval(() => this.#check(), INTERVAL_MS);
    this.#commands++;
    this.checkSoon();
    return command.finally(() => {
      if (--this.#commands === 0) this.#cancelCheck();
    });
  }

  /** Reports the load shortly after a command has been given work. */
  checkSoon(): void {
    this.#firstCheck ??= setTimeout(() => {
      this.#cancelCheck();
      this.#reportLoad(processesOf(...this.#users).some(wantsCpu));
    }, FIRST_CHECK_MS);
  }

  #cancelCheck(): void {
    clearTimeout(this.#firstCheck);
    this.#firstCheck = undefined;
  }

  #check(): void {
    const running = processesOf(...this.#users);
    if (running.length === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    const busy = running.some(wantsCpu);
    if (busy || this.#reportedBusy) this.#reportLoad(busy);
    this.#health.check();
  }

  #reportLoad(busy: boolean): void {
    this.#reportedBusy = busy;
    this.#send({ type: 'load', busy });
  }
}
