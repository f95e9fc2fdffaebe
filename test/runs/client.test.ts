import { once } from 'node:events';
import { createServer } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { connectClient } from '../../api/run/client.ts';

const UNAVAILABLE = { 'content-type': 'application/grpc', 'grpc-status': '14' };

test('a call whose retry falls due after its connection has closed is cancelled, and ends no process', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { connection } = connectClient({ address: `127.0.0.1:${server.address().port}`, namespace: 'default' });

  const call = connection.workflowService.getSystemInfo({});
  const [stream] = await once(server, 'stream');
  await connection.close();
  stream.resume().respond(UNAVAILABLE, { endStream: true });

  await expect(call).rejects.toThrow('CANCELLED');
});
