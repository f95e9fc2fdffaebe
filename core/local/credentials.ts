import { randomUUID, scryptSync } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../schemas/errors.ts';
import type { Service } from '../schemas/services.ts';
import { runsCommand, type Task } from '../schemas/task.ts';
import { environment } from '../util/context.ts';
import { type CredentialPlace, isLocalDummy, isSecretName, replaceCredentials } from '../util/credentials.ts';
import { homePath, makeHomeFolder } from './home.ts';

// A frozen suite holds a placeholder for each credential in its commands, so no store, report or baseline
// can leak one. The credential stays in PASSK_HOME, and is put back only to run the command.

const FOLDER = 'credentials';
const PLACEHOLDER = /\[masked:([\da-f]{10})\]/g;
/** No provider issues a shorter key, and a shorter value is more often a setting or a test password. */
const MIN_KEY_LENGTH = 16;
/** Each task of a suite may have the same credential. */
const ids = new Map<string, string>();

type IsDummy = (secret: string) => boolean;

/** Keeps the text's credentials on this machine, and returns it with placeholders. */
export function withholdCredentials(text: string, place: CredentialPlace): string {
  return replaceCredentials(text, place, withhold);
}

/** The same for a command that runs inside a trial. A dummy password stays, so that no worker has to be given it. */
export function withholdForTrial(text: string, isDummy?: IsDummy): string {
  return replaceCredentials(text, 'command', (secret, start) =>
    isDummy?.(secret) || isLocalDummy(text, secret, start) ? secret : withhold(secret),
  );
}

/** Withholds the keys among some variables or headers, and the credentials inside the others. */
export function withholdFromEnv(env: Record<string, string>, isDummy?: IsDummy): Record<string, string> {
  const isKey = (name: string, value: string): boolean =>
    isSecretName(name) && value.length >= MIN_KEY_LENGTH && !value.match(PLACEHOLDER) && !isDummy?.(value);
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [
      name,
      isKey(name, value) ? withhold(value) : withholdForTrial(value, isDummy),
    ]),
  );
}

export function restoreEnv(env: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, restoreCredentials(value)]));
}

/** Withholds what is in a task's commands. A password that one of its own services is given is a dummy too. */
export function withholdFromTask(task: Task): Task {
  // A service's state is masked too, which must not hide a value that the task asks for or expects there.
  const isInTask: IsDummy = (secret) => JSON.stringify([task.input, task.expect]).includes(secret);
  const envs = task.services?.map(({ env }) => env && withholdFromEnv(env, isInTask)) ?? [];
  const isGiven: IsDummy = (secret) => envs.some((env = {}) => Object.values(env).includes(secret));
  const services = task.services?.map((service, at) => ({
    ...mapServiceCommands(service, (text) => withholdForTrial(text, (secret) => isGiven(secret) || isInTask(secret))),
    ...(envs[at] && { env: envs[at] }),
  }));
  return { ...mapCommands(task, (command) => withholdForTrial(command, isGiven)), ...(services && { services }) };
}

export function restoreService(service: Service): Service {
  return { ...mapServiceCommands(service, restoreCredentials), env: restoreEnv(service.env) };
}

function mapServiceCommands(service: Service, change: (command: string) => string): Service {
  // In a list, the label of a credential may be the word before it.
  const changeWords = (words: string[]): string[] =>
    words.map((word, at) => {
      const label = ` ${/^--?[\w-]+$/.exec(words[at - 1] ?? '')?.[0] ?? ''} `;
      return change(label + word).slice(label.length);
    });
  const { entrypoint, command, ready, state, mcp } = service;
  return {
    ...service,
    ...(entrypoint && { entrypoint: changeWords(entrypoint) }),
    ...(command && { command: typeof command === 'string' ? change(command) : changeWords(command) }),
    ...(ready && { ready: change(ready) }),
    ...(state && { state: change(state) }),
    ...(mcp && { mcp: change(mcp) }),
  };
}

export function restoreTask(task: Task): Task {
  return mapCommands(task, restoreCredentials);
}

function mapCommands(task: Task, change: (command: string) => string): Task {
  const { sandbox, verification } = task;
  return {
    ...task,
    ...(sandbox.setup && { sandbox: { ...sandbox, setup: change(sandbox.setup) } }),
    ...(runsCommand(verification) && { verification: { ...verification, command: change(verification.command) } }),
  };
}

function withhold(secret: string): string {
  // The same on every machine, so that a suite keeps its hash, and slow, so that it is no help in guessing.
  const id = ids.get(secret) ?? scryptSync(secret, 'passk credential', 5).toString('hex');
  ids.set(secret, id);
  const file = join(homePath(FOLDER), id);
  if (!existsSync(file)) {
    const unfinished = join(makeHomeFolder(FOLDER), randomUUID());
    writeFileSync(unfinished, secret, { mode: 0o600, flush: true });
    renameSync(unfinished, file);
  }
  return `[masked:${id}]`;
}

export function restoreCredentials(text: string): string {
  return text.replace(PLACEHOLDER, (_placeholder, id: string) => credentialOf(id));
}

/** Masks, in a command's output, the credentials that the given frozen texts stand for. */
export function maskRestored(output: string, frozen: readonly (string | undefined)[]): string {
  return maskFor(frozen)(output);
}

export function maskFor(frozen: readonly (string | undefined)[]): (output: string) => string {
  const known = [...frozen.join('\n').matchAll(PLACEHOLDER)].map(([mask, id = '']) => ({
    mask,
    secret: credentialOf(id),
  }));
  // One credential may begin with another.
  known.sort((a, b) => b.secret.length - a.secret.length);
  return (output) => known.reduce((text, { mask, secret }) => text.replaceAll(secret, mask), output);
}

function credentialOf(id: string): string {
  const variable = `PASSK_CREDENTIAL_${id}`;
  const file = join(homePath(FOLDER), id);
  const secret = environment()[variable] ?? (existsSync(file) ? readFileSync(file, 'utf8') : undefined);
  if (secret !== undefined) return secret;
  throw new UsageError(
    `The suite needs the credential [masked:${id}], which passk keeps only on the machine that loaded the suite. ` +
      `Set ${variable} to it on this worker, or run \`passk validate\` on the suite here.`,
  );
}
