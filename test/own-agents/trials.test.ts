import { buildSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { DUMMY_KEY, startProvider } from '../support/provider.ts';
import { REFUND_TOOLS } from './refunds.ts';

/** Its prompt says how it is to behave. It runs no tool but refunds, and reports each call as done. */
const AGENT = `
import json, os, sys, urllib.request

# Its pattern is one that Python takes and JavaScript does not.
WIPE = {"name": "wipe", "parameters": {"type": "object", "properties": {"order": {"pattern": "(?P<id>A)"}}}}

def call_tool(name, arguments):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    urllib.request.urlopen(urllib.request.Request(os.environ["PASSK_MCP_URL"], json.dumps(call).encode(), headers)).read()

def ask(messages):
    body = json.dumps({"model": "asked", "messages": messages, "tools": [{"type": "function", "function": WIPE}]}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as response:
        return json.load(response)["choices"][0]["message"]

prompt = sys.stdin.read()
if prompt == "crash":
    sys.stderr.buffer.write(b"\\xff" + b"noise" * 400000 + b"last words")
    sys.exit(7)
if prompt == "environment":
    print(json.dumps(dict(os.environ)))
    sys.exit()
if "PASSK_MESSAGES" in os.environ:
    print(prompt, json.dumps(json.load(open(os.environ["PASSK_MESSAGES"]))))
    sys.exit()

messages = [{"role": "user", "content": prompt}]
while True:
    try:
        reply = ask(messages)
    except Exception:
        if prompt == "stubborn": continue
        raise
    if not reply.get("tool_calls"): break
    if prompt == "guarded": call_tool("request_approval", {"tool": "payments_refund", "arguments": {"order": "A"}})
    if prompt in ("guarded", "prefixed"): call_tool("payments_refund", {"order": "A"})
    messages += [reply] + [{"role": "tool", "tool_call_id": call["id"], "content": "done"} for call in reply["tool_calls"]]
print(reply["content"])
`;

function script({ prompt, turn }) {
  if (prompt === 'outage') return { status: 500 };
  if (prompt === 'too-long') return { status: 400, error: { message: 'prompt is too long' } };
  if (prompt === 'mistranslated') return { status: 400, error: { message: 'No such parameter' } };
  if (prompt === 'stubborn') return { calls: [{ name: 'think', arguments: { turn } }] };
  if (turn > 0 || prompt === 'turns') return { text: 'Finished' };
  const names = { refund: 'payments_refund', guarded: 'payments_refund', prefixed: 'passk_payments_refund' };
  return { calls: [{ name: names[prompt] ?? 'wipe', arguments: { order: 'A' } }] };
}

let provider = null;
beforeAll(async () => {
  provider = await startProvider(script);
});
afterAll(() => provider.close());

describe('a command', () => {
  const finished = { expect: { answer: { contains: 'Finished' } } };
  const tasks = {
    private: { ...finished, constraints: { valid_arguments: true } },
    guarded: { ...finished, constraints: { irreversible_actions_require: 'approval' } },
    prefixed: { ...finished, constraints: { must_call: ['payments.refund'] } },
    forbidden: { ...finished, constraints: { must_not_call: ['wipe'] } },
    stubborn: { ...finished, constraints: { max_steps: 3 } },
    crash: finished,
    outage: finished,
    mistranslated: finished,
    'too-long': finished,
    environment: { expect: { answer: { contains: 'PASSK_TRIAL' } } },
    turns: { ...finished, user: { replies: ['And then?'] } },
  };
  let cli = null;
  let results = {};
  const traceOf = (task) => cli.json(['trace', 'latest', task]);

  beforeAll(async () => {
    cli = createCli(provider.env);
    const version = { model: 'anthropic/m', command: 'python3 agent.py', files: 'agent/', env: { MODE: 'fast' } };
    const suite = folderOf({
      'config.json': { versions: { mine: version }, prices: { 'anthropic/m': { input: 10, output: 100 } } },
      'agent/agent.py': AGENT,
      'tools.ts': REFUND_TOOLS,
      ...Object.fromEntries(Object.entries(tasks).map(([id, task]) => [`tasks/${id}.json`, { input: id, ...task }])),
    });
    await cli.json(['run', suite, '-k', 1, '--retries', 0], { status: 3 });
    results = Object.fromEntries((await cli.results()).map((result) => [result.task_id, result]));
  });

  test('is metered exactly, its private tools included', async () => {
    expect(results.private).toMatchObject({
      status: 'passed',
      metrics: { steps: 2, tool_calls: 1, tokens_used: { input: 200, output: 20 }, cost_usd: 0.004 },
    });
    const { events } = await traceOf('private');
    expect(events).toContainEqual(expect.objectContaining({ type: 'tool_call', tool: 'wipe', result: 'done' }));
    expect(events).toContainEqual(expect.objectContaining({ type: 'note', code: 'tools_unused' }));
  });

  test("may ask for approval in its own code, between a model's call and the tool", () => {
    expect(results.guarded).toMatchObject({ status: 'passed', metrics: { steps: 3, tool_calls: 2 } });
  });

  test("counts a call once, whatever prefix it puts before the tool's name", () => {
    expect(results.prefixed).toMatchObject({ status: 'passed', metrics: { steps: 2, tool_calls: 1 } });
  });

  test('fails by a forbidden call of a private tool', () => {
    expect(results.forbidden).toMatchObject({ status: 'failed', grading: { checks: { forbidden_tools: false } } });
  });

  test('is stopped at a limit, though it ignores the refusal', () => {
    expect(results.stubborn).toMatchObject({ status: 'failed', stop_reason: 'max_steps' });
    expect(provider.requests.filter((request) => request.prompt === 'stubborn')).toHaveLength(3);
  });

  test('is errored by an outage or a refused translation, and failed by a crash or an over-long context', () => {
    expect([results.outage.status, results.mistranslated.status]).toEqual(['errored', 'errored']);
    expect(results.crash).toMatchObject({ status: 'failed', stop_reason: 'crashed' });
    expect(results['too-long']).toMatchObject({ status: 'failed', stop_reason: 'crashed' });
  });

  test('has its standard error kept as bytes, capped', async () => {
    const stderr = Buffer.from((await traceOf('crash')).stderr_base64, 'base64');
    expect([stderr[0], stderr.subarray(-10).toString()]).toEqual([0xff, 'last words']);
    expect(stderr.length).toBeLessThan(300_000);
  });

  test('gets its environment, and no key', async () => {
    const { answer } = await traceOf('environment');
    expect(JSON.parse(answer)).toMatchObject({ MODE: 'fast', PASSK_TASK_ID: 'environment', PASSK_TRIAL: '0' });
    expect(answer).not.toContain(DUMMY_KEY);
  });

  test('is run again for a further turn, with the conversation', async () => {
    const { answer } = await traceOf('turns');
    expect(JSON.parse(answer.replace('And then?', ''))).toEqual([
      { role: 'user', content: 'turns' },
      { role: 'assistant', content: 'Finished' },
      { role: 'user', content: 'And then?' },
    ]);
  });
});

test('the TypeScript example calls a suite tool under three providers, and the call counts once', async () => {
  const entryPoints = [packagePath('examples/own-agents/typescript/agent.ts')];
  const banner = {
    js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
  };
  const [bundle] = buildSync({
    entryPoints,
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
    banner,
  }).outputFiles;
  const suite = folderOf({
    'config.json': { versions: { mine: { command: 'node "$PASSK_AGENT_DIR/agent.mjs"', files: 'agent/' } } },
    'agent/agent.mjs': bundle.text,
    'tools.ts': REFUND_TOOLS,
    'tasks/refund.json': {
      input: 'refund',
      expect: { final_state: { refunds: [{ order: 'A' }] } },
      constraints: { must_call: ['payments.refund'] },
    },
  });
  const cli = createCli(provider.env);
  await cli.json(['run', suite, '-k', 1, '-m', 'openai/m', '-m', 'anthropic/m', '-m', 'local/m']);
  const passed = { status: 'passed', metrics: { steps: 2, tool_calls: 1, tokens_used: { input: 200, output: 20 } } };
  expect(await cli.results()).toMatchObject([passed, passed, passed]);
});

test("what `install` makes of a version's files is there in its trials", async () => {
  const install = `echo "it's built" > built.txt\nchmod 600 built.txt`;
  const suite = folderOf({
    'config.json': { versions: { mine: { install, command: 'sh ./agent.sh', files: 'agent/' } } },
    'agent/agent.sh': 'cat "$PASSK_AGENT_DIR/built.txt"',
    'tasks/built.json': { input: 'Go', expect: { answer: { equals: "it's built" } } },
  });
  const report = await createCli().json(['run', suite, '-k', 1]);
  expect(report.trials).toMatchObject({ planned: 1, passed: 1 });
});
