import { hash } from 'node:crypto';
import { canonicalJson } from '../schemas/json.ts';

export function hashBytes(bytes: Uint8Array | string): string {
  return hash('sha256', bytes);
}

export function hashJson(value: unknown): string {
  return hashBytes(canonicalJson(value));
}
