import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { configuredBucket, configuredStore, configuredTemporal } from '../../core/local/config.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { closedPort, shared, sharedServices } from './support.ts';

describe('the environment', () => {
  test('AWS variables, a bucket and empty variables name no service', () => {
    const env = { AWS_ACCESS_KEY_ID: 'a', PASSK_S3_BUCKET: 'mine', PASSK_S3_ENDPOINT: '', TEMPORAL_ADDRESS: '' };
    expect([configuredStore(env), configuredTemporal(env), configuredBucket(env)]).toEqual([
      undefined,
      undefined,
      'mine',
    ]);
    expect(configuredBucket({ PASSK_S3_BUCKET: '' })).toBe('passk');
  });

  test('TLS material comes from files or from variables, and TEMPORAL_TLS=false wins', () => {
    const env = {
      TEMPORAL_ADDRESS: 'temporal.test:7233',
      TEMPORAL_TLS_CLIENT_CERT_PATH: join(folderOf({ 'client.pem': 'certificate' }), 'client.pem'),
      TEMPORAL_TLS_CLIENT_KEY_DATA: 'key',
      TEMPORAL_TLS_SERVER_NAME: 'front.test',
    };
    expect(configuredTemporal(env).tls).toEqual({
      serverNameOverride: 'front.test',
      clientCertPair: { crt: Buffer.from('certificate'), key: Buffer.from('key') },
    });
    expect(configuredTemporal({ ...env, TEMPORAL_TLS: 'False' }).tls).toBe(false);
  });

  test.each([
    [{ TEMPORAL_ADDRESS: 'https://temporal.test' }, 'TEMPORAL_ADDRESS must be HOST:PORT'],
    [{ TEMPORAL_ADDRESS: 'a:1', TEMPORAL_TLS: 'maybe' }, 'TEMPORAL_TLS must be true or false'],
    [{ TEMPORAL_ADDRESS: 'a:1', TEMPORAL_TLS_CLIENT_KEY_DATA: 'key' }, 'Set both'],
    [{ TEMPORAL_ADDRESS: 'a:1', TEMPORAL_TLS_SERVER_CA_CERT_PATH: '/missing.pem' }, 'must name a readable PEM file'],
    [{ PASSK_S3_ENDPOINT: 'store.test:9000' }, 'PASSK_S3_ENDPOINT must be a URL'],
    [{ PASSK_S3_ENDPOINT: 'http://127.0.0.1:9000', AWS_SECRET_ACCESS_KEY: 'a' }, 'AWS_ACCESS_KEY_ID must be set'],
    [{ PASSK_S3_BUCKET: 'My_Bucket' }, 'PASSK_S3_BUCKET must be 3 to 63'],
  ])('%o is refused', (env, message) => {
    expect(() => [configuredTemporal(env), configuredStore(env), configuredBucket(env)]).toThrow(message);
  });
});

describe('existing services', () => {
  const { docker, temporal, store } = sharedServices();
  const home = folderOf();
  const cli = createCli({ PASSK_HOME: home, ...docker, ...temporal, ...store });

  test('up uses them and starts nothing, and down leaves them alone', async () => {
    expect(await cli.json(['up'])).toEqual({ ...shared, s3_bucket: cli.env.PASSK_S3_BUCKET, temporal_ui: null });
    expect(await cli.json(['down'])).toEqual({ stopped: [] });
    expect(readdirSync(home)).toEqual([]);
  });

  test('doctor passes them, and names keys without showing them', async () => {
    const { ok, checks } = await cli.json(['doctor'], { env: { OPENAI_API_KEY: 'dummy-key' } });
    expect(ok).toBe(true);
    expect(checks).toContainEqual({ subject: 'sandbox', status: 'ok', message: 'One started and ran a command.' });
    expect(checks.at(-1)).toEqual({ subject: 'providers', status: 'ok', message: 'Set: OPENAI_API_KEY' });
  });

  test('doctor reports every broken one at once, with the fix', async () => {
    const env = {
      DOCKER_HOST: `tcp://127.0.0.1:${await closedPort()}`,
      TEMPORAL_NAMESPACE: 'missing',
      AWS_SECRET_ACCESS_KEY: 'wrong',
    };
    const { checks } = await cli.json(['doctor'], { env, status: 2 });
    expect(checks.filter(({ status }) => status === 'problem').map(({ message }) => message)).toEqual([
      expect.stringMatching(/does not answer.*change DOCKER_HOST/),
      expect.stringMatching(/missing.*TEMPORAL_NAMESPACE/s),
      expect.stringMatching(/refused.*AWS_SECRET_ACCESS_KEY/s),
    ]);
  });

  test.each(['if-none-match', 'if-match'])('a store that ignores %s is refused', async (ignored) => {
    const objects = new Map();
    const server = createServer(async (request, response) => {
      const [body, stored] = [await text(request), objects.get(request.url)];
      const { 'if-none-match': absent, 'if-match': etag } = { ...request.headers, [ignored]: undefined };
      const refuse = (status, code) => response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);
      if (request.method === 'GET' && !stored) return refuse(404, 'NoSuchKey');
      if ((absent && stored) || (etag && etag !== stored)) return refuse(412, 'PreconditionFailed');
      if (request.method === 'PUT') objects.set(request.url, body);
      response.writeHead(200, { etag: stored ?? 'none' }).end(request.method === 'GET' ? stored : '');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const env = { PASSK_S3_ENDPOINT: `http://127.0.0.1:${server.address().port}` };
    const ended = await cli.run(['runs'], { env }).finally(() => server.close());
    expect(ended).toMatchObject({ status: 2, stderr: expect.stringContaining('does not honour conditional writes') });
  });

  test('doctor fails on a store that can be read but is full', async () => {
    const server = createServer(async (request, response) => {
      await text(request);
      if (request.method === 'GET') return response.end('{"format":1}');
      response.writeHead(507).end('<Error><Code>XMinioStorageFull</Code><Message>No room.</Message></Error>');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const env = { PASSK_S3_ENDPOINT: `http://127.0.0.1:${server.address().port}` };
    const { checks } = await cli.json(['doctor'], { env, status: 2 }).finally(() => server.close());
    expect(checks.find(({ subject }) => subject === 'store').message).toContain('The store is full');
  });

  test('the store opens with an AWS profile, and with no credentials the error says where they may come from', async () => {
    const keys = `aws_access_key_id = ${store.AWS_ACCESS_KEY_ID}\naws_secret_access_key = ${store.AWS_SECRET_ACCESS_KEY}`;
    const env = {
      HOME: folderOf({ '.aws/credentials': `[evals]\n${keys}\n` }),
      AWS_ACCESS_KEY_ID: '',
      AWS_SECRET_ACCESS_KEY: '',
      AWS_EC2_METADATA_DISABLED: 'true',
    };
    const withProfile = await cli.run(['up'], { env: { ...env, AWS_PROFILE: 'evals' } });
    expect(withProfile).toMatchObject({ status: 0, stderr: '' });
    expect(await cli.run(['runs'], { env })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('AWS_PROFILE'),
    });
  });

  test('up refuses a Temporal that does not answer', async () => {
    const ended = await cli.run(['up'], { env: { TEMPORAL_ADDRESS: `127.0.0.1:${await closedPort()}` } });
    expect(ended).toMatchObject({ status: 2, stderr: expect.stringContaining('Check TEMPORAL_ADDRESS') });
  });
});
