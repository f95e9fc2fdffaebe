import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { API, fixtures, PAYMENT_TOOLS, refunded } from '../../routes/payments.ts';
import { jsonLines } from '../support.ts';
import { CALLS, CHECK, COMMAND, ownAgentWorkload, plainWorkload } from '../workload.ts';

// Each feature is W with something added. `size` is 1 for the usual amount of that thing.

const VERIFICATION = { type: 'command', command: CHECK };
const counted = (number) => number.toLocaleString('en-US');

/** Adds settings to every task and to the version, and files to the suite. */
function extended(workload, { task, version, files, ...rest }) {
  const config = workload.files['config.json'];
  const tasks = jsonLines(workload.trials, (index) => ({
    task_id: `w-${index}`,
    input: `Task ${index}`,
    verification: VERIFICATION,
    ...task,
  }));
  const versions = { w: { ...config.versions.w, ...version } };
  const suite = { ...workload.files, 'config.json': { ...config, versions }, 'tasks/w.jsonl': tasks, ...files };
  return { ...workload, ...rest, files: suite };
}

function http(trials, size) {
  const turns = 3 * size;
  return extended(plainWorkload(trials), {
    name: `An HTTP agent in Node, ${turns} streamed turns`,
    version: {
      files: 'agent',
      serve: { command: 'node server.mjs', port: 3000 },
      request: { path: '/chat', answer: 'delta' },
    },
    task: { user: { replies: Array(turns - 1).fill('Go on') }, expect: { answer: { contains: ['Done Done'] } } },
    files: { 'agent/server.mjs': readFileSync(new URL('server.mjs', import.meta.url)) },
    prepares: true,
  });
}

function routes(trials, size) {
  const requests = 10 * size;
  const workload = ownAgentWorkload(trials);
  const refunds = `import ssl
context = ssl.create_default_context()
for _ in range(${requests}):
    urllib.request.urlopen("${API}/orders/A/refunds", b"amount=1", context=context).read()
`;
  return extended(workload, {
    name: `Routes, ${requests} HTTPS connections from an own agent in Python`,
    task: { fixtures, expect: { final_state: refunded(requests) } },
    files: { 'tools.ts': PAYMENT_TOOLS, 'agent/agent.py': workload.files['agent/agent.py'] + refunds },
    prepares: true,
  });
}

const POSTGRES = `FROM passk-default
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql \\
 && sed -i -E 's/(scram-sha-256|peer)$/trust/' /etc/postgresql/*/main/pg_hba.conf \\
 && ln -s /usr/lib/postgresql/*/bin/psql /usr/lib/postgresql/*/bin/pg_isready /usr/local/bin
CMD pg_ctlcluster --foreground $(ls /etc/postgresql) main start
`;
const sql = (query) => `psql -h db -U postgres -v ON_ERROR_STOP=1 -Atc "${query}"`;

function postgres(trials, size) {
  const rows = 1000 * size;
  const [workload, dockerfile] = [plainWorkload(trials), 'db/Dockerfile'];
  const command = `${COMMAND}; ${sql("update orders set status = 'refunded' where id = 1")}`;
  const setup = sql(`create table orders as select generate_series(1, ${rows}) as id, 'paid' as status`);
  const state = sql("select json_build_object('orders', json_agg(orders order by id)) from orders");
  const final_state = { db: { orders: { $contains: { id: 1, status: 'refunded' } } } };
  return extended(workload, {
    name: `A PostgreSQL service, ${counted(rows)} rows under no_other_changes`,
    task: {
      sandbox: { dockerfile, setup },
      services: { db: { dockerfile, ready: 'pg_isready -h localhost', state } },
      expect: { final_state, no_other_changes: true },
    },
    files: { [dockerfile]: POSTGRES },
    script: (request) =>
      request.turn === 0 ? { calls: [{ name: 'Bash', arguments: { command } }] } : workload.script(request),
    prepares: true,
  });
}

const GRADER = `import re
import statistics

def counts(trial):
    lines = [int(re.search(r"\\d+", call["result"])[0]) for call in trial["calls"]]
    return statistics.mean(lines) == ${(CALLS + 1) / 2}
`;

function python(trials, size) {
  const graders = Array.from({ length: 2 * size }, (_, index) => ({ use: 'graders.py#counts', name: `g${index}` }));
  const name = `${graders.length} Python graders that read every call`;
  return extended(plainWorkload(trials), { name, task: { graders }, files: { 'graders.py': GRADER } });
}

function each(trials, size) {
  const rows = 1000 * size;
  const lines = Array.from({ length: rows }, (_, id) => `${id},"Order A-${id} was charged twice.",Done`);
  const template = {
    each: 'cases.csv',
    task_id: 'case-{{id}}',
    input: 'The customer says: {{message}}',
    expect: { answer: { contains: ['{{expected}}'] } },
    verification: VERIFICATION,
  };
  return extended(plainWorkload(trials), {
    name: `each, a sample of a table of ${counted(rows)} rows`,
    files: { 'tasks/w.jsonl': JSON.stringify(template), 'cases.csv': ['id,message,expected', ...lines].join('\n') },
    flags: ['--sample', trials],
  });
}

const MOST_TRIALS = 3;

/** The usual size plans as many trials as the other features run. */
function decide(trials, size) {
  const tasks = Math.ceil(trials / (2 * MOST_TRIALS)) * size;
  const { files, script } = plainWorkload(tasks);
  const { w } = files['config.json'].versions;
  return {
    name: `--decide, ${tasks} tasks × 2 versions × at most ${MOST_TRIALS} trials`,
    files: { ...files, 'config.json': { trials: MOST_TRIALS, versions: { old: w, new: w } } },
    script,
    trials: tasks * 2 * MOST_TRIALS,
    flags: ['--decide', '--versions', 'old,new'],
  };
}

const PACKAGE = Buffer.from(Uint32Array.from({ length: 250_000 }, (_, index) => index * 2_654_435_761).buffer);

/** A proxy on loopback stands in for the network while the verifier is recorded. */
async function recorded(trials, size) {
  const packages = 5 * size;
  const network = createServer((_request, response) => response.end(PACKAGE)).on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    network.emit('connection', socket);
  });
  await once(network.listen(0, '127.0.0.1'), 'listening');
  const download = `import hashlib, urllib.request
for index in range(${packages}):
    body = urllib.request.urlopen(f"http://files.test/{index}").read()
    assert hashlib.sha256(body).hexdigest() == "${createHash('sha256').update(PACKAGE).digest('hex')}"`;
  const verification = { type: 'command', command: `python3 -c '${download}' && ${CHECK}`, downloads: true };
  return extended(plainWorkload(trials), {
    name: `A recorded verifier, ${packages} downloads of 1 MB`,
    task: { verification, solution: Array(CALLS).fill(COMMAND).join('; ') },
    env: { http_proxy: `http://127.0.0.1:${network.address().port}`, no_proxy: '127.0.0.1,localhost' },
    prepares: true,
    [Symbol.dispose]: () => network.close(),
  });
}

export const FEATURES = { http, routes, postgres, python, each, decide, recorded };
