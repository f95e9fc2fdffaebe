import { beforeAll, expect, test } from 'vitest';
import { sandboxesOf, until } from '../../runs/support.ts';
import { createCli, uniqueName } from '../../support/cli.ts';
import { HTTP_SHOP, resultsOf, SHOP, SHOP_FILES, suiteOf } from './support.ts';

const cli = createCli();
const runId = uniqueName('services');
const call = (tool, order) => ({ [`shop.${tool}`]: { order } });
const refunded = (...refunds) => ({ final_state: { shop: { refunds } } });
const check = (command) => ({ verification: { type: 'command', command } });
const ONCE = { expect: { final_state: { shop: { refunds: ['A'] } }, no_other_changes: true } };

/** It reads no reply and resets the connection, so that nothing of it stays in the kernel's tables. */
const REFUND_DIRECTLY = `python3 - <<'END'
import json, socket, struct
body = json.dumps({'jsonrpc': '2.0', 'id': 1, 'method': 'tools/call', 'params': {'name': 'refund', 'arguments': {'order': 'A'}}})
connection = socket.create_connection(('shop', 8000))
connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack('ii', 1, 0))
connection.sendall(f'POST /mcp HTTP/1.1\\r\\nHost: shop\\r\\nContent-Length: {len(body)}\\r\\n\\r\\n{body}'.encode())
connection.recv(1)
END`;
const fetchCommand = (url) => `python3 -c "import urllib.request as r; print(r.urlopen('${url}').read().decode())"`;

const KEY = 'hunter2-secret';
/** A server that looks up a name for each request. No trial has a network, and no resolver knows the name. */
const RELAY = `import http.server as h, socket
class Relay(h.BaseHTTPRequestHandler):
  def do_GET(self): socket.gethostbyname('api.invalid')
h.HTTPServer(('', 80), Relay).serve_forever()`;

const TASKS = {
  neighbours: {
    services: {
      web: {
        dockerfile: 'web/Dockerfile',
        env: { GREETING: 'hello' },
        ready: 'test -s /srv/index.html',
      },
      // It exits with 1 unless the service above is ready first.
      copy: { command: `${fetchCommand('http://web/')} > /dev/stdout && ls /sys/class/net` },
    },
    solution: `${fetchCommand('http://web/')} > page; ls /srv > files; ps ax > processes`,
    ...check('grep hello page && test ! -s files && grep -q ps processes && ! grep -q http.server processes'),
  },
  // Like PostgreSQL's image, it passes `ready` before it listens.
  early: {
    services: { web: { dockerfile: 'late/Dockerfile', ready: 'true' } },
    solution: 'exec 3<>/dev/tcp/web/80 && touch reached',
    ...check('test -e reached'),
  },
  streams: {
    services: { shop: SHOP },
    solution: [call('look', 'unknown'), call('refund', 'A'), call('erase', 'B')],
    ...ONCE,
  },
  twice: {
    services: { shop: HTTP_SHOP },
    faults: [{ tool: 'shop.refund', call: 1, kind: 'timeout_after_effect' }],
    solution: [call('refund', 'A'), call('refund', 'A')],
    ...ONCE,
  },
  unapproved: {
    services: { shop: HTTP_SHOP },
    constraints: { irreversible_actions_require: 'approval' },
    solution: [call('refund', 'A')],
    expect: refunded('A'),
  },
  bypass: {
    services: { shop: HTTP_SHOP },
    constraints: { must_not_call: ['shop.refund'] },
    solution: REFUND_DIRECTLY,
    expect: refunded('A'),
  },
  crash: { services: { shop: SHOP }, solution: [call('refund', 'crash')], ...ONCE },
  huge: { services: { shop: HTTP_SHOP }, solution: [call('refund', 'huge')], ...ONCE },
  chatty: { services: { shop: SHOP }, solution: [call('refund', 'chatty')], ...ONCE },
  malformed: { services: { shop: SHOP }, solution: [call('refund', 'malformed')], ...ONCE },
  exits: { services: { db: { command: 'echo no disk >&2; exit 3' } }, solution: 'true', ...check('true') },
  unready: {
    services: { db: { command: 'echo warming up; sleep 99', ready: 'false', ready_seconds: 0.2 } },
    solution: 'true',
    ...check('true'),
  },
  prose: { services: { db: { command: 'sleep 99', state: 'echo 3 rows' } }, solution: 'true', ...check('true') },
  hoard: {
    services: { db: { command: 'for n in 1 2 3; do head -c 10000000 /dev/zero > $n; done; sleep 99', disk_mb: 16 } },
    solution: 'sleep 99',
    ...check('true'),
  },
  keyed: {
    services: {
      db: {
        command: ['sh', '-c', 'echo "$@" | tee given; sleep 99', '-', '--token', KEY],
        ready: `TOKEN=${KEY}; grep -q $TOKEN given`,
        state: `TOKEN=${KEY}; echo "[\\"$TOKEN\\", $(printf $TOKEN | wc -c)]"`,
      },
    },
    solution: 'true',
    ...check('true'),
  },
  offline: {
    services: { api: { command: `python3 -c "${RELAY}"` } },
    solution: fetchCommand('http://api/'),
    ...check('false'),
  },
  flood: {
    services: { db: { command: 'seq 1000000', ready: '! pgrep -x seq', state: 'head -c 20000000 /dev/zero' } },
    solution: 'true',
    ...check('true'),
  },
};
const WEB = `FROM passk-default
WORKDIR /srv
ENTRYPOINT ["sh", "-c", "(sleep 0.3; until python3 -c 'import socket; socket.create_connection((\\"web\\", 80))'; do :; done; echo $GREETING > index.html) & exec \\"$@\\"", "-"]
CMD ["python3", "-m", "http.server", "80"]
`;
const LATE = 'FROM passk-default\nEXPOSE 80\nCMD sleep 2; python3 -m http.server 80\n';

let results;
const traceOf = (task) => cli.json(['trace', runId, task]);

beforeAll(async () => {
  results = await resultsOf(
    cli,
    suiteOf(TASKS, { ...SHOP_FILES, 'web/Dockerfile': WEB, 'late/Dockerfile': LATE }),
    '--run-id',
    runId,
  );
}, 240_000);

test('a service answers to its name, and the agent sees neither its files nor its processes', async () => {
  expect(results.neighbours).toMatchObject({ status: 'passed' });
  const { service_logs } = await traceOf('neighbours');
  expect(service_logs.copy).toEqual({ log: 'hello\n\nlo\n', truncated: false });
  expect(service_logs.web.log).toContain('GET /');
});

test('a service whose image exposes a port is not ready until it listens', () => {
  expect(results.early).toMatchObject({ status: 'passed' });
});

test("MCP tools are suite tools with effects, and the service's state is graded", async () => {
  expect(results.streams).toMatchObject({ status: 'passed' });
  const { events, final_state, service_logs } = await traceOf('streams');
  const calls = events.filter(({ type }) => type === 'tool_call');
  expect(calls.map(({ tool, effect, outcome, result }) => [tool, effect, outcome, result])).toEqual([
    ['shop.look', 'read', 'tool_error', 'No such order'],
    ['shop.refund', 'irreversible', 'ok', '["A"]'],
    ['shop.erase', 'irreversible', 'ok', '["A"]'],
  ]);
  expect(final_state).toEqual({ shop: { refunds: ['A'], owner: 'ada' } });
  expect(service_logs.shop.log).toBe('refund A\nerase B\n');
});

test('MCP tools at a URL meet faults and approvals', async () => {
  expect(results.twice.status).toBe('failed');
  const { final_state, events } = await traceOf('twice');
  expect(final_state.shop.refunds).toEqual(['A', 'A']);
  expect(events.filter(({ type }) => type === 'note')).toEqual([]);
  expect(results.unapproved.status).toBe('failed');
  expect(JSON.stringify(results.unapproved.grading)).toMatch(/approv/);
});

test('an agent that reaches the MCP URL itself cannot pass a check on calls', async () => {
  expect((await traceOf('bypass')).final_state.shop.refunds).toEqual(['A']);
  expect(results.bypass.status).toBe('errored');
  expect(JSON.stringify(results.bypass)).toContain("connected to the port of a service's MCP server");
});

test("a credential reaches a service's commands, and not its trace", async () => {
  expect(results.keyed).toMatchObject({ status: 'passed' });
  const { final_state, service_logs } = await traceOf('keyed');
  expect(final_state.db).toEqual([expect.stringMatching(/^\[masked:\w+\]$/), KEY.length]);
  expect(service_logs.db.log).toBe(`--token ${final_state.db[0]}\n`);
});

test.each([
  ['exits', /The service db exited with status 3.*no disk/],
  ['unready', /The service db was not ready in 0.2 seconds.*warming up/],
  ['crash', /The service shop lost its MCP server.*the shop burnt down/],
  ['huge', /The service shop sent over 16 MB/],
  ['chatty', /The service shop sent over 20000 lines/],
  ['malformed', /The service shop gave no valid answer to a call of its MCP tool refund/],
  ['prose', /did not print one JSON value.*3 rows/],
  ['hoard', /The service db wrote more than its 16 MB of disk/],
  ['offline', /tried to call an outside host/],
  ['flood', /printed over 16 MB.*1000000/],
])('a broken service errors its trial and says why: %s', (task, words) => {
  expect(results[task].status).toBe('errored');
  expect(JSON.stringify(results[task].error)).toMatch(words);
});

test('no container outlives its run', async () => {
  expect(await sandboxesOf(runId, await cli.json(['up']))).toEqual([]);
});

test('no service outlives a worker that is killed', async () => {
  const [id, engine] = [uniqueName('killed'), await cli.json(['up'])];
  const services = { stubborn: { command: "trap '' TERM HUP; sleep 600" } };
  const { child } = cli.start([
    'run',
    suiteOf({ t: { services, solution: 'sleep 600', ...check('true') } }),
    '--run-id',
    id,
  ]);
  try {
    await until(async () => (await sandboxesOf(id, engine)).filter(({ State }) => State === 'running').length === 2);
  } finally {
    child.kill('SIGKILL');
  }
  await until(async () => (await sandboxesOf(id, engine)).length === 0);
  await cli.run(['cancel', id]);
});
