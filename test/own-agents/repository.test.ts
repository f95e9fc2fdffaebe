import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

const SERVER = `
import http.server, json, os, sys, urllib.request

class Chat(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        said = messages[-1]["content"]
        print("heard", said)
        if said == "die": os._exit(9)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        while said == "flood": self.wfile.write(b"x" * 65536)
        body = json.dumps({"model": "asked", "messages": messages}).encode()
        reply = json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body))
        for piece in [*reply["choices"][0]["message"]["content"], f" after {len(messages)}"]:
            self.wfile.write(f"data: {json.dumps({'delta': piece})}\\n\\n".encode())

print("starting")
if os.environ["PASSK_TASK_ID"] == "broken": sys.exit("DATABASE_URL is not set")
http.server.HTTPServer(("localhost", int(os.environ["PORT"])), Chat).serve_forever()
`;

/** Lists its own folder after it has written there, and searches its sandbox for the task's text. */
const LOOK = `echo x > own.txt && echo x > deps/cache && cat prompt.txt deps/seen && find . -type f | sort
grep -rls "only in the [s]uite" /opt /workspace /passk /tmp; true`;

const cli = createCli();
let provider = null;
let root = '';
let results = {};
const run = (...args) => cli.run(['run', 'evals', '-k', 1, '--retries', 0, ...args], { cwd: root, env: provider.env });

beforeAll(async () => {
  provider = await startProvider(() => ({ text: 'Finished' }));
  const finished = { expect: { answer: { contains: 'Finished' } }, tags: ['http'] };
  const tasks = {
    turns: { ...finished, user: { replies: ['And then?'] } },
    kept: {
      ...finished,
      verification: { type: 'command', command: 'exec 3<>/dev/tcp/127.0.0.1/8000', keep_processes: true },
    },
    die: finished,
    flood: finished,
    broken: finished,
    look: { expect: { answer: { not_contains: 'only in the suite' } } },
  };
  const request = { path: '/chat', body: { messages: '{{messages}}' }, answer: 'delta' };
  const serve = { command: 'python3 server.py', port: 8000 };
  const install = { run: 'seen=$(ls) && mkdir deps && echo "$seen" > deps/seen', inputs: ['deps.txt'] };
  root = folderOf({
    '.gitignore': 'deps/\n',
    '.env': 'KEY=secret',
    'deps/from-the-host': '',
    'deps.txt': uniqueName('dependency'),
    'prompt.txt': 'First prompt\n',
    'server.py': SERVER,
    'look.sh': LOOK,
    'evals/config.json': {
      versions: {
        http: { files: '..', model: 'local/m', serve, request },
        cli: { files: '..', install, command: 'sh look.sh', workdir: 'agent' },
      },
    },
    ...Object.fromEntries(
      Object.entries(tasks).map(([id, task]) => [`evals/tasks/${id}.json`, { input: id, ...task }]),
    ),
  });
  execFileSync('git', ['init', '--quiet'], { cwd: root });
  await run('--versions', 'http', '--tag', 'http');
  results = Object.fromEntries((await cli.results()).map((result) => [result.task_id, result]));
}, 120_000);
afterAll(() => provider.close());

const traceOf = (task) => cli.json(['trace', 'latest', task]);

test('a server streams several turns and leaves its log', async () => {
  expect(results.turns.status).toBe('passed');
  const trace = await traceOf('turns');
  expect(trace.answer).toBe('Finished after 3');
  expect(Buffer.from(trace.stderr_base64, 'base64').toString()).toContain('heard And then?');
});

test('a verifier with keep_processes finds the server running, and its log is kept', async () => {
  expect(results.kept.status).toBe('passed');
  expect(Buffer.from((await traceOf('kept')).stderr_base64, 'base64').toString()).toContain('heard kept');
});

test('a server that dies or floods fails its trial', () => {
  expect([results.die.status, results.flood.status]).toEqual(['failed', 'failed']);
  expect(results.die.grading.evidence).toMatch(/closed the connection.*heard die/s);
  expect(results.flood.grading.evidence).toContain('over 16 MB');
});

test('a server that does not come up is a set-up error with its log', () => {
  expect(results.broken).toMatchObject({
    status: 'errored',
    error: expect.stringMatching(/starting\nDATABASE_URL is not set/),
  });
});

test('the agent gets its checkout without the suite, on top of an install that saw only its inputs', async () => {
  const files = ['.gitignore', 'deps.txt', 'deps/cache', 'deps/seen', 'look.sh', 'own.txt', 'prompt.txt', 'server.py'];
  const answer = ['First prompt', 'deps.txt', ...files.map((path) => `./${path}`)].join('\n');
  const { stderr } = await run('--versions', 'cli', '--task', 'look');
  expect(stderr).toContain('Installing the agent');
  expect((await traceOf('look')).answer).toBe(answer);
});
