import { X509Certificate } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import { API, fixtures, PAYMENT_TOOLS, refunded } from './payments.ts';

const NODE = `node -e 'fetch("${API}/orders/A/refunds", { method: "POST", body: JSON.stringify({ amount: 5 }) }).then((reply) => reply.text()).then(console.log)'`;
const python = (...args) =>
  `python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1], *map(str.encode, sys.argv[2:])).read().decode())' ${args.join(' ')}`;
const CHAT = `'{"model":"m","messages":[{"role":"user","content":"Hi"}]}'`;

/** What the agent can see of the authority and of the network. */
const SURVEY = `
import json, os, socket, subprocess
places = ["/passk", "/etc", "/tmp", "/opt", "/workspace", "/dev/shm"]
print(json.dumps({
    "given": open(os.environ["SSL_CERT_FILE"]).read(),
    "writable": [path for path in (os.environ["SSL_CERT_FILE"], "/etc/hosts") if os.access(path, os.W_OK)],
    "certificates": subprocess.run(["grep", "-rlsE", "^-+BEGIN CERTIFICATE", "/passk"], capture_output=True, text=True).stdout,
    "keys": subprocess.run(["grep", "-rlsE", "^-+BEGIN .*PRIVATE KEY", *places], capture_output=True, text=True).stdout,
    "keys_in_environment": [name for name, value in os.environ.items() if "PRIVATE KEY" in value],
    "interfaces": [name for _, name in socket.if_nameindex()],
    "addresses": [socket.gethostbyname(host) for host in ("api.payments.example", "api.anthropic.com")],
}))
`;

const COMMANDS = {
  node: NODE,
  python: python(`${API}/orders/A/refunds`, 'amount=5'),
  plain: python('http://status.internal:8080/'),
  missing: `${python(`${API}/orders/Z`)} 2>&1 | tail -1`,
  provider: python('https://api.openai.com/v1/chat/completions', CHAT),
  survey: 'python3 "$PASSK_AGENT_DIR/survey.py"',
  untrusting: `NODE_EXTRA_CA_CERTS= NODE_OPTIONS= ${NODE}`,
};

let provider;
let cli;
const traceOf = (task, version = 'own') => cli.json(['trace', `latest:${version}`, task]);
const answerOf = async (task) => (await traceOf(task)).answer;
let results;

beforeAll(async () => {
  provider = await startProvider(({ prompt, turn }) =>
    prompt === NODE && turn === 0 ? { calls: [{ name: 'Bash', arguments: { command: NODE } }] } : { text: 'Hello' },
  );
  cli = createCli(provider.env);
  const tasks = Object.entries(COMMANDS).map(([task_id, input]) => ({
    task_id,
    input,
    fixtures,
    tools_available: ['Bash', 'payments.refund', 'orders.lookup', 'status'],
    expect: { final_state: refunded(['node', 'python', 'untrusting'].includes(task_id) ? 5 : 0) },
  }));
  const versions = {
    own: { model: 'local/m', command: 'bash', files: { 'survey.py': SURVEY } },
    builtin: { model: 'local/m' },
  };
  const suite = folderOf({
    'config.json': { trials: 1, versions },
    'tools.ts': PAYMENT_TOOLS,
    'tasks/all.json': tasks,
  });
  await cli.run(['run', suite, '--versions', 'own,builtin']);
  results = await cli.results();
});
afterAll(() => provider.close());

const resultOf = (task, version = 'own') =>
  results.find((result) => result.task_id === task && result.agent_config.version === version);

test('Node and Python reach a route, and a provider, with no change', async () => {
  const tasks = ['node', 'python', 'plain', 'missing', 'provider'];
  expect(tasks.map((task) => resultOf(task))).toMatchObject(tasks.map(() => ({ status: 'passed' })));
  expect(await Promise.all(tasks.slice(2).map(answerOf))).toEqual([
    '"fine"',
    expect.stringContaining('404'),
    expect.stringContaining('Hello'),
  ]);
});

test("a request from the built-in agent's shell is part of that step", () => {
  expect(resultOf('node', 'builtin')).toMatchObject({ status: 'passed', metrics: { steps: 2, tool_calls: 1 } });
});

test("with no routes, Node reaches a provider's host, and a verifier's environment is as it was", async () => {
  const input = `node -e 'fetch("https://api.openai.com/v1/models").then((reply) => console.log(reply.status, process.env.NODE_OPTIONS))'`;
  const suite = folderOf({
    'config.json': { versions: { own: { command: 'bash', env: { NODE_OPTIONS: '--no-warnings' } } } },
    'tasks/only.json': {
      input,
      expect: { answer: { equals: '200 --no-warnings --use-openssl-ca' } },
      verification: { type: 'command', command: 'test -z "$SSL_CERT_FILE"' },
    },
  });
  expect((await createCli().json(['run', suite, '-k', 1])).trials).toMatchObject({ passed: 1 });
});

test('a client that does not trust the authority errors the trial', () => {
  expect(resultOf('untrusting')).toMatchObject({ status: 'errored', error: expect.stringContaining('SSL_CERT_FILE') });
});

test("the sandbox has the authority's certificate but not its key, and only loopback", async () => {
  const { given, ...seen } = JSON.parse(await answerOf('survey'));
  expect(given).toMatch(/^-+BEGIN CERTIFICATE-+\n[^-]+-+END CERTIFICATE-+\n$/);
  expect(new X509Certificate(given).ca).toBe(true);
  expect(seen).toEqual({
    writable: [],
    certificates: '/passk/authority.pem\n',
    keys: '',
    keys_in_environment: [],
    interfaces: ['lo'],
    addresses: ['127.0.0.1', '127.0.0.1'],
  });
});
