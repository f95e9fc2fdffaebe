import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { gzipSync } from 'node:zlib';
import { ProxyAgent, request } from 'undici';
import { expect, it, onTestFinished } from 'vitest';
import { createProxy } from '../../../core/sandbox/downloads/proxy.ts';
import { Recorder } from '../../../core/sandbox/downloads/recorder.ts';
import { openReplay, writeRecording } from '../../../core/sandbox/downloads/recording.ts';
import { prepareAuthority } from '../../../core/sandbox/intercept/interceptor.ts';
import { withContext } from '../../../core/util/context.ts';
import { folderOf } from '../../support/cli.ts';

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** Sends requests through the proxy, as a program in a sandbox does. */
async function clientOf(answer) {
  const authority = await prepareAuthority();
  const proxy = createProxy(authority, answer);
  onTestFinished(proxy.close);
  const uri = `http://${await listening(createTcpServer(proxy.accept))}`;
  const dispatcher = new ProxyAgent({ uri, requestTls: { ca: authority.certificate } });
  return async (url, options) => {
    const { statusCode, body } = await request(url, { dispatcher, ...options });
    return [statusCode, Buffer.from(await body.arrayBuffer()).toString('base64')];
  };
}

it('replays the bytes that each request got, and names one that was not recorded', async () => {
  const large = gzipSync(randomBytes(300_000));
  const seen = [];
  const host = await listening(
    createServer((incoming, response) => {
      seen.push(incoming.url);
      if (incoming.headers['if-none-match']) response.writeHead(304).end();
      else if (incoming.url === '/large') response.writeHead(200, { 'content-encoding': 'gzip' }).end(large);
      else if (incoming.url === '/flaky') response.writeHead(seen.at(-2) === '/flaky' ? 200 : 503).end();
      else response.end(incoming.headers.accept);
    }),
  );
  const folder = folderOf();
  const recorder = withContext({ env: {} }, () => new Recorder(folder));
  onTestFinished(() => recorder[Symbol.asyncDispose]());
  // The test's server stands in for the remote host.
  const moved = (download) => ({ ...download, url: new URL(download.url.pathname, `http://${host}`) });
  const visit = async (get) => [
    await get('https://files.test/large', { headers: { 'if-none-match': 'old' } }),
    await get('https://files.test/large'),
    await get('http://files.test/index', { headers: { accept: 'text/html' } }),
    await get('http://files.test/index', { headers: { accept: 'application/json' } }),
    await get('https://files.test/flaky'),
  ];

  const live = await clientOf((download, response) => recorder.answer(moved(download), response));
  const recorded = await visit(live);
  expect(recorded[0]).toEqual([200, large.toString('base64')]);
  expect(recorded[2]).not.toEqual(recorded[3]);
  expect((await recorder.finish()).failures).toEqual([expect.stringContaining('/flaky: status 503')]);
  recorded[4] = await live('https://files.test/flaky');
  const { replies, failures } = await recorder.finish();
  expect(failures).toEqual([]);
  await writeRecording(folder, { format: 1, passed: true, replies });

  const { answer, missed } = await openReplay(folder);
  const replayed = await clientOf((download, response) => answer(moved(download), response));
  expect(await visit(replayed)).toEqual(recorded);
  expect(seen).toEqual(['/large', '/index', '/index', '/flaky', '/flaky']);
  expect((await replayed('https://files.test/index', { method: 'POST', body: 'x' }))[0]).toBe(403);
  expect(missed).toEqual([`POST http://${host}/index`]);
  expect((await replayed('http://localhost/index'))[0]).toBe(400);
});
