import { KeyObject, webcrypto } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';
import * as x509 from '@peculiar/x509';
import { LRUCache } from 'lru-cache';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const YEAR_MS = 365 * 24 * 3600 * 1000;
const MAX_CACHED_HOSTS = 1_000;

/** A certificate authority whose key exists only in this process's memory, and cannot be exported. */
export interface Authority {
  /** In PEM form. It is all that a sandbox is given. */
  certificate: string;
  contextFor(host: string): Promise<SecureContext>;
}

export async function createAuthority(): Promise<Authority> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, false, ['sign', 'verify']);
  // The engine's clock may differ from the worker's.
  const common = {
    notBefore: new Date(Date.now() - YEAR_MS),
    notAfter: new Date(Date.now() + 10 * YEAR_MS),
    signingAlgorithm: ALGORITHM,
  };
  // Python 3.13 refuses a chain that lacks key identifiers or key usage.
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: 'CN=passk sandbox authority',
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });

  async function issue(host: string): Promise<SecureContext> {
    const { publicKey, privateKey } = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
    const leaf = await x509.X509CertificateGenerator.create({
      ...common,
      subject: 'O=passk sandbox',
      issuer: root.subject,
      publicKey,
      signingKey: keys.privateKey,
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: host }]),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' });
    // Without `ca`, Node would load its own root certificates for a server that checks none.
    return createSecureContext({ key, cert: leaf.toString('pem'), ca: [] });
  }

  const contexts = new LRUCache<string, SecureContext>({ max: MAX_CACHED_HOSTS, fetchMethod: issue });
  return { certificate: `${root.toString('pem')}\n`, contextFor: (host) => contexts.forceFetch(host) };
}
