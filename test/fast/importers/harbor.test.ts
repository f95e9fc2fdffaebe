// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Harbor's and Compose's syntax for a variable
import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { expect, it } from 'vitest';
import { importTasks } from '../../../api/import-tasks.ts';
import { folderOf } from '../../support/cli.ts';
import { harborTasks, REWARD_IF_DONE } from '../../support/harbor.ts';

const toml = (text) => ({ 'task.toml': text });
const compose = (text) => ({ 'environment/docker-compose.yaml': `services: ${text}` });

function imported(files, options = {}) {
  const out = folderOf();
  const [{ status, messages }] = importTasks(harborTasks({ t: files }), { out, ...options }).tasks;
  expect(status, messages.join('\n')).toBe('imported');
  const read = (path) => readFileSync(join(out, path), 'utf8');
  return { task: load(read('tasks/t.yaml')), messages, read };
}

it('carries over labels and limits, in old spellings too, and keeps what is already there', () => {
  const text = `\ufeffversion = "1.0"
    [metadata]\ndifficulty = "Hard"\ncategory = "files"\ntags = ["a"]\ntime_limit_seconds = 1
    [agent]\ntimeout_sec = 90.0\n[verifier]\ntimeout_sec = 20
    [environment]\ndocker_image = "base:1"\nmemory = "2G"\ncpus = 2\nstorage_mb = 10240\nallow_internet = true`;
  const { task, messages } = imported(toml(text));
  expect(messages).toEqual([expect.stringContaining('no network')]);
  expect(task).toMatchObject({
    difficulty: 'hard',
    category: 'files',
    tags: ['a'],
    sandbox: { image: 'base:1', memory_mb: 2048, disk_mb: 10240, cpus: 2, user: 'image', image_startup: true },
    constraints: { max_seconds: 90 },
    verification: { timeout_seconds: 20 },
  });
  const out = folderOf({ 'tasks/t.yaml': 'input: Mine' });
  expect(importTasks(harborTasks({ t: {} }), { out }).tasks[0].status).toBe('kept');
});

it('records tests that download, and no others', () => {
  const downloadsOf = (script, more, options) =>
    imported({ 'tests/test.sh': `${script}\n${REWARD_IF_DONE}`, ...more }, options).task.verification.downloads;
  expect(downloadsOf('apt-get -y \\\n install curl')).toBe(true);
  expect(downloadsOf('curl -LsSf https://example.com/install.sh | sh')).toBe(true);
  expect(downloadsOf('# no pip install here\ncurl http://localhost:8000\ncurl http://api:5000/items')).toBeUndefined();
  expect(downloadsOf('uvx pytest', {}, { assumeOffline: true })).toBeUndefined();
  expect(downloadsOf('uvx pytest', toml('[verifier]\nnetwork_mode = "no-network"'))).toBeUndefined();
});

it('makes services of sidecars, in the order of their needs, and fills in variables as Compose does', () => {
  const { task, messages, read } = imported({
    ...toml('[environment.env]\nMODE = "test"\n[[environment.mcp_servers]]\nname = "x"\nurl = "http://api:80/sse"'),
    ...compose(`
      main: { user: agent, volumes: ["\${HOST_ARTIFACTS_PATH}:\${ENV_ARTIFACTS_PATH}", "./out:/out"] }
      api:
        build: { context: api, dockerfile: Other }
        depends_on: { db: { condition: service_healthy } }
        command: sh -c 'echo "$$HOME" a\\ b'
        environment: [MODE, "LEVEL=\${LEVEL:-2}", KEY]
        volumes: [./conf:/etc/api]
      db: { image: "postgres:17", volumes: ["data:/var/lib/db"], healthcheck: { test: [CMD, pg_isready, "-d a"] } }`),
    'environment/api/Other': 'FROM base\n',
    'environment/conf/api.ini': 'x',
  });
  expect(Object.keys(task.services)).toEqual(['db', 'api']);
  expect(task.services).toMatchObject({
    db: { image: 'postgres:17', ready: "pg_isready '-d a'" },
    api: {
      command: ['sh', '-c', 'echo "$HOME" a\\ b'],
      env: { MODE: 'test', LEVEL: '2', KEY: '' },
      mcp: 'http://api:80/sse',
    },
  });
  expect(task.tools_available).toEqual(expect.arrayContaining(['Bash', 'api.*']));
  expect(task.sandbox).toMatchObject({ user: 'agent', setup: expect.stringContaining(' /out') });
  expect(read(task.services.api.dockerfile)).toBe('FROM base\nCOPY [".mounts/0","/etc/api"]\n');
  expect(read('harbor/t/services/api/.mounts/0/api.ini')).toBe('x');
  expect(messages).toEqual([expect.stringContaining('api takes KEY from the machine')]);
});

it('lists every cause of a refusal', () => {
  const task = {
    ...toml('[environment]\ngpus = 1\n[[steps]]\nname = "one"'),
    ...compose('{ main: { privileged: true, volumes: ["/dev/kvm:/dev/kvm"] }, db: { cap_add: [ALL] } }'),
  };
  expect(importTasks(harborTasks({ task }), { out: folderOf() }).tasks[0].messages).toEqual(
    [/multi-step/, /gpus/, /services\.main\.privileged, services\.db\.cap_add/, /kvm is a path/, /db has no image/].map(
      (pattern) => expect.stringMatching(pattern),
    ),
  );
});

it('refuses by name what it cannot run, and imports the rest', () => {
  const refused = {
    shared: [compose('{ a: { image: a, volumes: ["v:/v"] }, main: { volumes: ["v:/v"] } }'), /shared with another/],
    keyed: [
      compose('{ a: { image: a, environment: ["K=$OPENAI_API_KEY"] } }'),
      /takes OPENAI_API_KEY from the machine/,
    ],
    ports: [compose('{ a: { image: a, expose: [80] }, b: { image: b, expose: ["80"] } }'), /port 80/],
    walled: [compose('{ a: { image: a, networks: [back] } }'), /keeps it from the agent/],
    command: [compose('{ main: { command: ./serve } }'), /main\.command/],
    yaml: [compose('[}'), /docker-compose\.yaml:1/],
    remote: [toml('[[environment.mcp_servers]]\nname = "x"\nurl = "https://example.com/sse"'), /not a Compose sidecar/],
    windows: [toml('[environment]\nos = "windows"'), /not windows/],
    allowlist: [toml('[agent]\nnetwork_mode = "allowlist"'), /allowlist/],
    collect: [toml('[[verifier.collect]]\ncommand = "true"'), /collect/],
    host: [toml('[verifier.env]\nKEY = "${HOME}"'), /KEY would be read from this machine/],
    syntax: [toml('\n[agent'), /task\.toml:2/],
    linked: [{}, /instruction\.md is missing/],
  };
  const source = harborTasks({
    fine: {},
    ...Object.fromEntries(Object.entries(refused).map(([name, [files]]) => [name, files])),
  });
  rmSync(join(source, 'linked/instruction.md'));
  symlinkSync(join(source, 'fine/instruction.md'), join(source, 'linked/instruction.md'));
  const out = folderOf();
  const { tasks } = importTasks(source, { out });
  for (const [name, [, pattern]] of Object.entries(refused)) {
    const { status, messages } = tasks.find(({ task_id }) => task_id === name);
    expect([status, messages[0]], name).toEqual(['refused', expect.stringMatching(pattern)]);
  }
  expect(readdirSync(join(out, 'tasks'))).toEqual(['fine.yaml']);
});
