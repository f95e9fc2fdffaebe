import type { Send } from './frames.ts';
import type { Health } from './health.ts';
import { processesOf, wantsCpu } from './processes.ts';
import type { User } from './users.ts';

/** Only these checks limit the disk, so a fast writer overshoots by what it can write between two of them. */
const INTERVAL_MS = 100;
/** The worker counts a command as busy until it hears otherwise, and may hold other sandboxes back meanwhile. */
const FIRST_LOOK_MS = 100;

/** Reports health and load for as long as one of the users' processes runs. A sandbox with none costs nothing. */
export class Watch {
  readonly #users: User[];
  readonly #health: Health;
  readonly #send: Send;
  #timer: NodeJS.Timeout | undefined;
  #commands = 0;
  #firstLook: NodeJS.Timeout | undefined;
  #saidBusy = false;

  constructor(users: User[], health: Health, send: Send) {
    this.#users = users;
    this.#health = health;
    this.#send = send;
  }

  follow<T>(command: Promise<T>): Promise<T> {
    this.#timer ??= setInterval(() => this.#look(), INTERVAL_MS);
    this.#commands++;
    this.lookSoon();
    return command.finally(() => {
      if (--this.#commands === 0) this.#cancelLook();
    });
  }

  /** For when a command has been given work. */
  lookSoon(): void {
    this.#firstLook ??= setTimeout(() => {
      this.#cancelLook();
      this.#say(processesOf(...this.#users).some(wantsCpu));
    }, FIRST_LOOK_MS);
  }

  #cancelLook(): void {
    clearTimeout(this.#firstLook);
    this.#firstLook = undefined;
  }

  #look(): void {
    const running = processesOf(...this.#users);
    if (running.length === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    const busy = running.some(wantsCpu);
    if (busy || this.#saidBusy) this.#say(busy);
    this.#health.check();
  }

  #say(busy: boolean): void {
    this.#saidBusy = busy;
    this.#send({ type: 'load', busy });
  }
}
