import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { PERL, Refusal, RUNTIME } from '../protocol.ts';

/** Counts every connection to one of the trial's loopback ports, whoever makes it and however short it is. */
export class PortWatch {
  readonly #counter: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<Buffer>;
  #errors = '';

  private constructor(port: number) {
    const [loader, ...args] = PERL;
    this.#counter = spawn(loader, [...args, `${RUNTIME}/count-connections.pl`, String(port)], { env: {} });
    this.#counter.stdin.on('error', () => {});
    this.#counter.stderr.on('data', (data: Buffer) => {
      this.#errors += data;
    });
    this.#lines = this.#counter.stdout[Symbol.asyncIterator]();
  }

  static async start(port: number): Promise<PortWatch> {
    const watch = new PortWatch(port);
    await watch.#nextLine();
    return watch;
  }

  async count(): Promise<number> {
    this.#counter.stdin.write('?');
    return Number(await this.#nextLine());
  }

  async #nextLine(): Promise<string> {
    const { done, value } = await this.#lines.next();
    if (!done) return value.toString();
    const fix = 'Serve MCP on standard streams instead.';
    throw new Refusal('image', `has an MCP port that cannot be watched. ${fix} ${this.#errors}`.trim());
  }
}
