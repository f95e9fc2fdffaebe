import { randomUUID, scryptSync } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../schemas/errors.ts';
import { runsCommand, type Task } from '../schemas/task.ts';
import { environment } from '../util/context.ts';
import { type CredentialPlace, isLocalDummy, replaceCredentials } from '../util/credentials.ts';
import { homePath, makeHomeFolder } from './home.ts';

// A frozen suite holds a placeholder for each credential in its commands, so no store, report or baseline
// can leak one. The credential stays in PASSK_HOME, and is put back only to run the command.

const FOLDER = 'credentials';
const PLACEHOLDER = /\[masked:([\da-f]{10})\]/g;
/** Each task of a suite may have the same credential. */
const ids = new Map<string, string>();

/** Keeps the text's credentials on this machine, and returns it with placeholders. */
export function withholdCredentials(text: string, place: CredentialPlace): string {
  return replaceCredentials(text, place, withhold);
}

/** The same for text that is used inside a trial. A dummy password stays, so that no worker has to be given it. */
export function withholdForTrial(text: string, place: CredentialPlace, dummies: readonly string[] = []): string {
  return replaceCredentials(text, place, (secret, start) =>
    dummies.includes(secret) || isLocalDummy(text, secret, start) ? secret : withhold(secret),
  );
}

/** Withholds what is in those variables that are URLs. */
export function withholdFromEnv(env: Record<string, string>): Record<string, string> {
  const isUrl = (value: string): boolean => /^[a-z][\w+.:-]*:\/\//i.test(value);
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [name, isUrl(value) ? withholdForTrial(value, 'url') : value]),
  );
}

export function restoreEnv(env: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, restoreCredentials(value)]));
}

/** Withholds what is in a task's commands. A password that one of its own services is given is a dummy too. */
export function withholdFromTask(task: Task): Task {
  const ofServices = task.services?.flatMap(({ env = {} }) => Object.values(env));
  return mapCommands(task, (command) => withholdForTrial(command, 'command', ofServices));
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
  const placeholders = [...frozen.join('\n').matchAll(PLACEHOLDER)];
  return placeholders.reduce((text, [placeholder, id = '']) => text.replaceAll(credentialOf(id), placeholder), output);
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
