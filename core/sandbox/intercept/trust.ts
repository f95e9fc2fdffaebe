import { AUTHORITY_FILE } from '../../../sandbox-images/supervisor/protocol.ts';

/** `SSL_CERT_FILE` serves OpenSSL, and so Python's ssl, httpx and aiohttp, Go and Ruby. The others each have their own. */
const VARIABLES = [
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

/** The environment in which a command trusts the worker's authority. */
export const TRUST_ENV: Record<string, string> = Object.fromEntries(VARIABLES.map((name) => [name, AUTHORITY_FILE]));
