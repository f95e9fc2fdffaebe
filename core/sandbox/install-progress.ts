import { stripVTControlCharacters } from 'node:util';
import { announce } from '../machine/programs.ts';
import { notice } from '../util/context.ts';
import { maskCredentials, replaceCredentials } from '../util/credentials.ts';
import { printable } from '../util/text.ts';

const INTERVAL_MS = 5000;
const KEPT_LENGTH = 8000;
const SHOWN_LENGTH = 120;

/** Says that an install command has begun, and then every few seconds shows its time and its latest line. */
export class InstallProgress implements Disposable {
  readonly #secrets: string[] = [];
  readonly #began = performance.now();
  readonly #timer = setInterval(() => this.#report(), INTERVAL_MS);
  #output = '';

  constructor(command: string, subject = 'the agent') {
    replaceCredentials(command, 'command', (secret) => String(this.#secrets.push(secret)));
    const shown = this.#shown(command.trim().split('\n')[0] ?? '');
    // The shell's empty command stands for a step that only copies files.
    announce(command === ':' ? `Copying the files of ${subject}` : `Installing ${subject}: ${shown}`);
  }

  add(data: Buffer): void {
    this.#output = (this.#output + data.toString()).slice(-KEPT_LENGTH);
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }

  #report(): void {
    // An unfinished line may hold half of a credential, which could not be masked.
    const lines = stripVTControlCharacters(this.#output)
      .split(/[\r\n]/)
      .slice(this.#output.length < KEPT_LENGTH ? 0 : 1, -1);
    const latest = this.#shown(lines.findLast((line) => line.trim() !== '')?.trim() ?? '');
    notice(`  installing for ${Math.round((performance.now() - this.#began) / 1000)} s${latest && `: ${latest}`}`);
  }

  #shown(line: string): string {
    const masked = this.#secrets.reduce((text, secret) => text.replaceAll(secret, '[masked]'), line);
    return printable(maskCredentials(masked).slice(0, SHOWN_LENGTH));
  }
}
