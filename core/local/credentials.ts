import { randomUUID, scryptSync } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../schemas/errors.ts';
import { environment } from '../util/context.ts';
import { type CredentialPlace, replaceCredentials } from '../util/credentials.ts';
import { homePath, makeHomeFolder } from './home.ts';

// A frozen suite holds a placeholder for each credential in a version's commands, so no store, report or baseline
// can leak one. The credential stays in PASSK_HOME, and is put back only to run the command.

const FOLDER = 'credentials';
const PLACEHOLDER = /\[masked:([\da-f]{10})\]/g;

/** Keeps the text's credentials on this machine, and returns it with placeholders. */
export function withholdCredentials(text: string, place: CredentialPlace): string {
  return replaceCredentials(text, place, (secret) => {
    // The same on every machine, so that a suite keeps its hash, and slow, so that it is no help in guessing.
    const id = scryptSync(secret, 'passk credential', 5).toString('hex');
    const unfinished = join(makeHomeFolder(FOLDER), randomUUID());
    writeFileSync(unfinished, secret, { mode: 0o600, flush: true });
    renameSync(unfinished, join(homePath(FOLDER), id));
    return `[masked:${id}]`;
  });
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
    `The version needs the credential [masked:${id}], which passk keeps only on the machine that loaded the suite. ` +
      `Set ${variable} to it on this worker, or run \`passk validate\` on the suite here.`,
  );
}
