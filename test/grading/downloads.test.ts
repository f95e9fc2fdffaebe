import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';

// The caller's own proxy stands in for the network, so that no request leaves this machine.
const requests = [];
const network = createServer((request, response) => {
  const { pathname } = new URL(request.url, 'http://files.test');
  requests.push(pathname);
  response.writeHead(pathname === '/down' ? 503 : 200).end('42');
}).on('connect', (request, socket) => {
  if (request.url !== 'files.test:80') return socket.destroy();
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  network.emit('connection', socket);
});
let cli;
beforeAll(async () => {
  await once(network.listen(0, '127.0.0.1'), 'listening');
  cli = createCli({ http_proxy: `http://127.0.0.1:${network.address().port}`, no_proxy: '127.0.0.1,localhost' });
});
afterAll(() => network.close());

const get = (path) =>
  `python3 -c "import urllib.request as u; print(u.urlopen('http://files.test/${path}').read().decode())"`;
// The comment keeps an earlier test run's recording from being used.
const taskOf = (command) => ({
  input: 'Write the answer to out.',
  solution: 'echo 42 > out; echo answer > name',
  verification: { type: 'command', command: `# ${uniqueName('run')}\n${command}`, downloads: true },
});

it('records a verifier once, replays it, and errors a request that was not recorded', async () => {
  const suite = folderOf({
    'tasks/t.yaml': taskOf(`[ "$(${get('$(cat name || echo answer)')})" = "$(cat out)" ]`),
    'scripts/strays.yaml': { '*': 'echo 42 > out; echo other > name' },
    'scripts/fetches.yaml': { '*': `${get('answer')} > out` },
  });
  const models = ['solution', 'strays', 'fetches'].flatMap((name) => ['-m', `scripted/${name}`]);
  await cli.json(['run', suite, '--trials', 1, ...models], { status: 3 });
  const byModel = Object.fromEntries((await cli.results()).map((result) => [result.agent_config.model, result]));
  expect(byModel).toMatchObject({
    'scripted/solution': { status: 'passed' },
    'scripted/fetches': { status: 'failed' },
    'scripted/strays': { status: 'errored', error: expect.stringContaining('GET http://files.test/other') },
  });
  await cli.json(['run', suite, '--trials', 1, '-m', 'scripted/solution']);
  expect(requests).toEqual(['/answer']);
});

it("errors a failure where the task's own solution failed too, and keeps a pass", async () => {
  const suite = folderOf({
    'tasks/t.yaml': { ...taskOf(`[ "$(${get('answer')})" = "$(cat out)" ]`), solution: 'echo 41 > out' },
    'scripts/right.yaml': { '*': 'echo 42 > out' },
  });
  await cli.json(['run', suite, '--trials', 1, '-m', 'scripted/right', '-m', 'scripted/nothing'], { status: 3 });
  expect(Object.fromEntries((await cli.results()).map((result) => [result.agent_config.model, result]))).toMatchObject({
    'scripted/right': { status: 'passed' },
    'scripted/nothing': { status: 'errored', error: expect.stringContaining('own solution failed') },
  });
});

it('refuses a run, naming each verifier that could not be recorded', async () => {
  const suite = folderOf({ 'tasks/down.yaml': taskOf(get('down')), 'tasks/silent.yaml': taskOf('false') });
  const { status, stderr } = await cli.run(['run', suite, '-m', 'scripted/solution']);
  expect(status).toBe(2);
  expect(stderr).toMatch(/Task down: .*\n.*files\.test\/down: status 503/);
  expect(stderr).toMatch(/Task silent: .*sent no request/);
});
