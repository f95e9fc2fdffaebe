import { AUTHORITY_FILE } from '../../../sandbox-images/supervisor/protocol.ts';

/** `SSL_CERT_FILE` serves OpenSSL, and so Python's ssl, httpx and aiohttp, Go and Ruby. The others each have their own. */
export const CERTIFICATE_VARIABLES = [
  'SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'PIP_CERT',
  'AWS_CA_BUNDLE',
  'HTTPLIB2_CA_CERTS',
  'DENO_CERT',
];

/**
 * How Node comes to trust the authority. `eager` holds even where a script replaces NODE_OPTIONS, but has Node 20 read
 * all of its root certificates at every start. `lazy` costs nothing until a connection is made.
 */
export type Trust = 'eager' | 'lazy';

/** The variables to add to `env` so that a command trusts the worker's authority. */
export function trustEnv(trust: Trust, env: Record<string, string>): Record<string, string> {
  const names = CERTIFICATE_VARIABLES.filter((name) => trust === 'eager' || name !== 'NODE_EXTRA_CA_CERTS');
  return {
    ...Object.fromEntries(names.map((name) => [name, AUTHORITY_FILE])),
    ...(trust === 'lazy' && { NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --use-openssl-ca`.trim() }),
  };
}
