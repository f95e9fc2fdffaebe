import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { API, fixtures, PAYMENT_TOOLS, refunded } from '../routes/payments.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import { SHOP, SHOP_FILES } from '../trial/services/support.ts';

// One agent behind HTTP meets routes, a HAR file, services and their MCP tools, and calls its provider's own host.

const AGENT = `
import http.server, json, os, urllib.error, urllib.request

def send(url, body=None):
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    try:
        return urllib.request.urlopen(urllib.request.Request(url, body and json.dumps(body).encode(), headers)).read().decode()
    except urllib.error.HTTPError as error:
        return str(error.code)

TOOLS = {
    "issue_refund": lambda args: send("${API}/orders/A/refunds", {"amount": 5}),
    "find_people": lambda args: send("https://crm.example/people"),
    "add_row": lambda args: send("http://db:8081/" + args["row"]),
    "shop_refund": lambda args: send(os.environ["PASSK_MCP_URL"], {
        "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "shop_refund", "arguments": args}}),
}

class Chat(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        messages = [{"role": "user", "content": json.loads(self.rfile.read(int(self.headers["content-length"])))["message"]}]
        while True:
            reply = json.loads(send("https://api.openai.com/v1/chat/completions", {"model": "gpt-5", "messages": messages}))
            messages.append(reply["choices"][0]["message"])
            if not messages[-1].get("tool_calls"): break
            for call in messages[-1]["tool_calls"]:
                result = TOOLS[call["function"]["name"]](json.loads(call["function"]["arguments"]))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"reply": {"text": messages[-1]["content"]}}).encode())

if os.environ["PASSK_TASK_ID"] == "greedy": hoard = b"x" * 2**30
http.server.HTTPServer(("localhost", 3000), Chat).serve_forever()
`;

const DATABASE = `
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
createServer(({ url }, response) => {
  writeFileSync('rows.json', JSON.stringify({ rows: [...JSON.parse(readFileSync('rows.json')).rows, url.slice(1)] }));
  response.end('added');
}).listen(8081);
`;

const db = {
  files: { 'db.mjs': DATABASE, 'rows.json': '{"rows":[]}' },
  command: 'node db.mjs',
  ready: 'exec 3<>/dev/tcp/db/8081',
  state: 'cat rows.json',
};
const rowA = { db: { rows: ['A'] } };
const [refund, addA] = [['issue_refund'], ['add_row', { row: 'A' }]];
const shopRefund = ['shop_refund', { order: 'A' }];

/** `calls` are the model's. */
const TASKS = {
  everything: {
    calls: [refund, addA, shopRefund],
    services: { db, shop: SHOP },
    expect: { final_state: { ...refunded(5), ...rowA, shop: { refunds: ['A'] } }, no_other_changes: true },
    solution: [
      { Bash: { command: 'python3 -c "import urllib.request as r; r.urlopen(\'http://db:8081/A\')"' } },
      { 'payments.refund': { order: 'A', amount: 5 } },
      { 'shop.refund': { order: 'A' } },
    ],
    tools_available: ['Bash', 'payments.refund', 'shop.*'],
  },
  twice: {
    calls: [shopRefund, shopRefund],
    services: { shop: SHOP },
    faults: [{ tool: 'shop.refund', call: 1, kind: 'timeout_after_effect' }],
  },
  direct: { calls: [addA], services: { db }, expect: { final_state: rowA } },
  recorded: {
    calls: [['find_people'], addA, shopRefund],
    services: { db, shop: SHOP },
    recording: 'crm.har',
    expect: { final_state: { ...rowA, shop: { refunds: ['A'] } }, answer: { contains: 'Grace' } },
  },
  greedy: { calls: [], sandbox: { memory_mb: 256 }, expect: { answer: { contains: 'Done' } } },
};
const STATUSES = { everything: 'passed', twice: 'failed', direct: 'passed', recorded: 'passed', greedy: 'errored' };

const cli = createCli();
let provider;
let options;
const statuses = async () => Object.fromEntries((await cli.results()).map(({ task_id, status }) => [task_id, status]));

beforeAll(async () => {
  provider = await startProvider(({ prompt, turn, results }) => {
    const [name, args = {}] = TASKS[prompt].calls[turn] ?? [];
    return name ? { calls: [{ name, arguments: args }] } : { text: `Done: ${results.join(' ')}` };
  });
  const mine = {
    files: '..',
    serve: { command: 'python3 agent.py', port: 3000 },
    request: { path: '/chat', body: { session: '{{session}}', message: '{{input}}' }, answer: 'reply.text' },
    model: 'as-asked',
  };
  const people = {
    request: { method: 'GET', url: 'https://crm.example/people' },
    response: { status: 200, content: { text: '["Grace"]' } },
  };
  const root = folderOf({ 'agent.py': AGENT });
  const tasks = Object.entries(TASKS).map(([id, { calls: _calls, ...task }]) => [
    `tasks/${id}.json`,
    { input: id, fixtures, ...task },
  ]);
  folderOf(
    {
      'config.json': { trials: 1, versions: { mine } },
      'tools.ts': PAYMENT_TOOLS,
      'crm.har': { log: { entries: [people] } },
      ...SHOP_FILES,
      ...Object.fromEntries(tasks),
    },
    `${root}/evals`,
  );
  execFileSync('git', ['init', '--quiet'], { cwd: root });
  options = { cwd: root, env: provider.env };
  const { status, stderr } = await cli.run(['run', 'evals', '--retries', 0], options);
  if (status === 2) throw new Error(stderr);
});
afterAll(() => provider.close());

test('each trial gets its verdict, from the model that the agent named', async () => {
  expect(
    await statuses(),
    JSON.stringify((await cli.results()).map(({ error, grading }) => error ?? grading.evidence)),
  ).toEqual(STATUSES);
  const { events } = await cli.json(['trace', 'latest', 'everything']);
  expect(events.find(({ type }) => type === 'model_call')).toMatchObject({
    asked_model: 'gpt-5',
    model: 'openai/gpt-5',
  });
  const calls = events.filter(({ type }) => type === 'tool_call').map(({ step, tool }) => `${step} ${tool}`);
  expect(calls).toEqual(['1 issue_refund', '1 payments.refund', '2 add_row', '3 shop.refund']);
});

test('a replay does the same, and a regrade gives the same verdicts', async () => {
  const asked = provider.requests.length;
  expect(await cli.run(['replay', 'latest', 'everything'], options)).toMatchObject({ status: 0 });
  const { stderr, status } = await cli.run(['regrade', 'latest', '--suite', 'evals'], options);
  expect(status, stderr).not.toBe(2);
  expect(await statuses()).toEqual(STATUSES);
  expect(provider.requests).toHaveLength(asked);
});

test('validate --run passes a solution that uses them all', async () => {
  const { status, stdout, stderr } = await cli.run(['validate', 'evals/tasks/everything.json', '--run'], options);
  expect(status, stdout + stderr).toBe(0);
});
