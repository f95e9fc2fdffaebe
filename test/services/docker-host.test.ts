import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { chosenEngine } from '../../core/sandbox/docker-host.ts';
import { hashBytes } from '../../core/util/hash.ts';
import { folderOf } from '../support/cli.ts';

beforeEach(() => {
  for (const name of ['HOST', 'CONTEXT', 'TLS', 'TLS_VERIFY', 'CERT_PATH']) vi.stubEnv(`DOCKER_${name}`, '');
});
afterEach(() => vi.unstubAllEnvs());

const context = (name, Host) => ({
  [`contexts/meta/${hashBytes(name)}/meta.json`]: { Endpoints: { docker: { Host } } },
});

/** Stands in for engines of other ages than the one at hand. It says its version, and which path was asked for. */
async function listenAsEngine(server, version) {
  server.on('request', (request, response) => response.end(JSON.stringify({ ...version, path: request.url })));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `tcp://127.0.0.1:${server.address().port}`;
}

test('DOCKER_HOST outranks DOCKER_CONTEXT, which outranks the current context', () => {
  const files = { 'config.json': { currentContext: 'a' }, ...context('a', 'unix:///a'), ...context('b', 'ssh://me@b') };
  vi.stubEnv('DOCKER_CONFIG', folderOf(files));
  expect(chosenEngine().host).toBe('unix:///a');
  vi.stubEnv('DOCKER_CONTEXT', 'b');
  expect(chosenEngine().host).toBe('ssh://me@b');
  vi.stubEnv('DOCKER_CONTEXT', 'default');
  expect(chosenEngine()).toBeUndefined();
  vi.stubEnv('DOCKER_CONTEXT', 'c');
  expect(chosenEngine).toThrow('There is no Docker context "c"');
  vi.stubEnv('DOCKER_HOST', 'engine.test:2375');
  expect(chosenEngine().host).toBe('tcp://engine.test:2375');
});

test.each([
  ['1.41', '1.12', '/v1.41/info'],
  ['1.52', '1.44', '/v1.47/info'],
  ['1.70', '1.60', '/v1.60/info'],
])('an engine that speaks up to %s and down to %s is asked for %s', async (ApiVersion, MinAPIVersion, path) => {
  const docker = await connectDocker(await listenAsEngine(http.createServer(), { ApiVersion, MinAPIVersion }));
  expect((await docker.info()).path).toBe(path);
});

test('an engine that demands a client certificate gets it, and is verified in turn', async () => {
  const folder = folderOf();
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=engine -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', `${request} -keyout key.pem -out cert.pem`.split(' '), { cwd: folder, stdio: 'ignore' });
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => readFileSync(join(folder, name)));
  const server = https.createServer({ cert, key, ca: cert, requestCert: true });
  const host = await listenAsEngine(server, { ApiVersion: '1.41' });
  vi.stubEnv('DOCKER_HOST', host);
  vi.stubEnv('DOCKER_TLS_VERIFY', '1');
  vi.stubEnv('DOCKER_CERT_PATH', folderOf({ 'ca.pem': cert }, folder));
  expect((await (await connectDocker(host)).info()).path).toBe('/v1.41/info');

  vi.stubEnv('DOCKER_CERT_PATH', '');
  vi.stubEnv('DOCKER_CONFIG', folderOf({ 'cert.pem': cert, 'key.pem': key }));
  await expect(connectDocker(host)).rejects.toThrow('self-signed certificate');
});
