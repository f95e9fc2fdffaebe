import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { AUTHORITY_FILE, type Methods } from './protocol.ts';

/** Makes hosts resolve to loopback, and stores the certificate of the worker's authority. Its key stays in the worker. */
export function redirectHosts({ hosts, certificate }: Methods['redirectHosts']): void {
  appendFileSync('/etc/hosts', hosts.map((host) => `127.0.0.1 ${host}\n`).join(''));
  if (!existsSync(AUTHORITY_FILE)) writeFileSync(AUTHORITY_FILE, certificate, { mode: 0o444 });
}
