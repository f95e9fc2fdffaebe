import { createHash } from 'node:crypto';
import { canonicalJson } from '../schemas/json.ts';

export function hashBytes(bytes: Uint8Array | string): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export function hashJson(value: unknown): string {
  return hashBytes(canonicalJson(value));
}
