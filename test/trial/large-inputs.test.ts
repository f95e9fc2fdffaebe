import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { hashBytes } from '../../core/util/hash.ts';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';

const cli = createCli();
const runId = uniqueName('large');
const LARGE = randomBytes(9 * 2 ** 20);
const CUSTOMERS = Array.from({ length: 9000 }, (_, id) => ({ id, name: `${id}`.padEnd(1000, '.') }));
const isWhole = (path) =>
  `test "$(python3 -c "import hashlib; print(hashlib.sha256(open('${path}', 'rb').read()).hexdigest())")" = ${hashBytes(LARGE)}`;
const check = (command, more) => ({ verification: { type: 'command', command, ...more } });
const base64 = (text) => Buffer.from(text).toString('base64');

const TASKS = {
  changes: {
    sandbox: { setup: 'echo set up > src/a/by-setup' },
    solution: `cd src; echo new >> a/b/c/deep; echo agent > a/by-setup; chmod +x a/mode; rm -r gone; : > a/b/added
      touch -r hidden/file /tmp/time; echo after. > hidden/file; touch -r /tmp/time hidden/file`,
    ...check(`${isWhole('large')} && grep -q untouched src/other/file`),
  },
  guarded: {
    sandbox: { user: 'root' },
    fixtures: { customers: 'fixtures/customers.json' },
    tools_available: ['Bash', 'rename'],
    solution: [
      {
        Bash: {
          command:
            'find / -path /proc -prune -o -path /.passk -prune -o -type f -size +8M -size -20M -not -path "/usr/*" -print 2>/dev/null; echo true > tests/test_own.sh',
        },
      },
      { rename: {} },
    ],
    expect: { final_state: { customers: { $contains: { id: 7, name: 'New' } } }, no_other_changes: true },
    ...check(`sh tests/test_own.sh | grep -q original && ${isWhole('secret')}`, { files: 'hidden' }),
  },
  rename: {
    solution: `python3 -c "import os
for old, new in [('src/other', 'moved'), ('twins/a', 'a'), ('twins/b', 'twins/a'), ('a', 'twins/b')]: os.rename(old, new)"`,
    ...check('grep -q untouched moved/file && ls -A | xargs | grep -x "large moved src tests twins"'),
  },
  merged: {
    sandbox: { dockerfile: 'env/Dockerfile' },
    solution: 'echo agent >> baked/file && git add baked && git mv baked moved && echo new > top',
    ...check('grep -q image moved/file && grep -q untouched src/other/file && test "$PWD" = /srv/app -a -O .'),
  },
  full: { sandbox: { disk_mb: 16 }, solution: 'head -c 10M /dev/zero > more', ...check('true') },
};

const traceOf = (task) => cli.json(['trace', runId, task]);

let suite;
let docker;
let dockerHost;
const volumesNamed = async (name) => (await docker.listVolumes({ filters: { name: [name] } })).Volumes ?? [];

const runRename = (options) =>
  cli.run(['run', `${suite}/tasks/rename.json`, '-m', 'scripted/solution', '-k', 2], options);

afterAll(() => rmSync(suite, { recursive: true }));

beforeAll(async () => {
  dockerHost = (await cli.json(['up'])).docker_host;
  docker = await connectDocker(dockerHost);
  const tasks = Object.entries(TASKS).map(([id, task]) => [
    `tasks/${id}.json`,
    { input: 'Go', files: 'repo', ...task },
  ]);
  suite = folderOf({
    ...Object.fromEntries(tasks),
    'fixtures/customers.json': CUSTOMERS,
    'tools.ts': `export default { rename: { description: 'Renames', effect: 'write', parameters: { type: 'object' },
      run: (_args, { state }) => { state.customers[7].name = 'New'; } } };`,
    'env/Dockerfile': `FROM passk-default\nUSER root\nWORKDIR /srv/app\nRUN mkdir baked && echo image > baked/file
      RUN git init -q /srv && chown -R 1000 /srv`,
    'repo/large': LARGE,
    'repo/src/a/b/c/deep': 'old\n',
    'repo/src/a/by-setup': 'given\n',
    'repo/src/a/mode': '',
    'repo/src/gone/inner/file': '',
    'repo/src/hidden/file': 'before\n',
    'repo/src/other/file': 'untouched',
    'repo/twins/a/file': 'a',
    'repo/twins/b/file': 'b',
    'repo/tests/test_own.sh': 'echo original',
    'hidden/secret': LARGE,
  });
  const { status, stderr } = await cli.run(['run', suite, '-m', 'scripted/solution', '-k', 2, '--run-id', runId]);
  if (status === 2) throw new Error(stderr);
  for (const input of ["a task's files", 'a fixture', 'hidden tests']) expect(stderr).toContain(`9 MB of ${input}`);
}, 240_000);

test('every change to a shared workspace is found, against the workspace after setup', async () => {
  const { result, changed_files } = await traceOf('changes');
  expect(result.status).toBe('passed');
  expect(changed_files).toMatchObject([
    { path: 'src/a/b/added', change: 'added' },
    { path: 'src/a/b/c/deep', change: 'modified', base64: base64('old\nnew\n') },
    { path: 'src/a/by-setup', base64: base64('agent\n'), earlier_base64: base64('set up\n') },
    { path: 'src/a/mode', executable: true, was_executable: false },
    { path: 'src/gone/inner/file', change: 'deleted' },
    { path: 'src/hidden/file', base64: base64('after.\n') },
  ]);
});

test('even root finds no hidden test or fixture in the image, and its edit to a test is undone', async () => {
  const { result, events, verifier, final_state } = await traceOf('guarded');
  expect(events.find(({ tool }) => tool === 'Bash').result.trim()).toBe('/workspace/large');
  expect(verifier.evidence).toContain("without the agent's changes to tests/test_own.sh");
  expect(result.status).toBe('passed');
  expect(final_state).toEqual({ customers: CUSTOMERS.with(7, { id: 7, name: 'New' }) });
});

test('a shared workspace counts toward the disk', async () => {
  expect((await traceOf('full')).stop_message).toContain('disk is full');
});

test('folders of a shared workspace can be renamed, and their files count as changed', async () => {
  const { result, changed_files } = await traceOf('rename');
  expect(result.status).toBe('passed');
  expect(changed_files).toMatchObject([
    { path: 'moved/file', change: 'added' },
    { path: 'src/other/file', change: 'deleted' },
    { path: 'twins/a/file', change: 'modified', base64: base64('b') },
    { path: 'twins/b/file', change: 'modified', base64: base64('a') },
  ]);
});

test("a shared workspace holds the image's own files too, belongs to the agent, and can lie in a repository", async () => {
  expect((await traceOf('merged')).result.status).toBe('passed');
});

// The options are of one length, so that a request keeps its size.
test.for([
  ['refuses the mount', 'redirect_dir=xx,index=off'],
  ['mounts it without redirects', 'redirect_dir=off,xino=off'],
])('on an engine that %s, each trial gets a copy of the workspace', async ([, options], { skip }) => {
  skip(!dockerHost.startsWith('unix://'));
  const socket = `${suite}/engine.sock`;
  const proxy = createServer({ allowHalfOpen: true }, (client) => {
    const engine = connect({ path: dockerHost.slice('unix://'.length), allowHalfOpen: true });
    client.setEncoding('latin1').on('end', () => engine.end());
    client.on('data', (data) => engine.write(data.replace('redirect_dir=on,index=off', options), 'latin1'));
    client.on('error', () => engine.destroy());
    engine.on('error', () => client.destroy()).pipe(client);
  }).listen(socket);
  const { stderr } = await runRename({ env: { DOCKER_HOST: `unix://${socket}` } }).finally(() => proxy.close());
  expect(stderr.match(/each trial gets a copy/g)).toHaveLength(1);
  expect((await cli.results()).map(({ status }) => status)).toEqual(['passed', 'passed']);
});

test("no trial's changes stay on the engine, and a workspace whose volume was removed is sent again", async () => {
  expect(await volumesNamed('passk-workspace-overlay-')).toEqual([]);
  for (const { Name } of await volumesNamed('passk-workspace-')) await docker.getVolume(Name).remove();
  const { stderr } = await runRename();
  expect(stderr.match(/9 MB of a task's files/g)).toHaveLength(1);
  expect((await cli.results()).map(({ status }) => status)).toEqual(['passed', 'passed']);
});

test('prune removes the layers and the volumes, with those that a killed worker left', async () => {
  await docker.createVolume({ Name: 'passk-workspace-overlay-left' });
  await cli.json(['prune']);
  expect(await docker.listImages({ filters: { reference: ['passk-files'] } })).toEqual([]);
  expect(await volumesNamed('passk-workspace-')).toEqual([]);
});
