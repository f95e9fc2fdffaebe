import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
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
          command: 'find / -xdev -type f -size +8M -size -20M -not -path "/usr/*"; echo true > tests/test_own.sh',
        },
      },
      { rename: {} },
    ],
    expect: { final_state: { customers: { $contains: { id: 7, name: 'New' } } }, no_other_changes: true },
    ...check(`sh tests/test_own.sh | grep -q original && ${isWhole('secret')}`, { files: 'hidden' }),
  },
  rename: { solution: `python3 -c "import os; os.rename('src', 'lib')"`, ...check('test -d lib') },
  full: { sandbox: { disk_mb: 16 }, solution: 'head -c 10M /dev/zero > more', ...check('true') },
};

const traceOf = (task) => cli.json(['trace', runId, task]);

beforeAll(async () => {
  const tasks = Object.entries(TASKS).map(([id, task]) => [
    `tasks/${id}.json`,
    { input: 'Go', files: 'repo', ...task },
  ]);
  const suite = folderOf({
    ...Object.fromEntries(tasks),
    'fixtures/customers.json': CUSTOMERS,
    'tools.ts': `export default { rename: { description: 'Renames', effect: 'write', parameters: { type: 'object' },
      run: (_args, { state }) => { state.customers[7].name = 'New'; } } };`,
    'repo/large': LARGE,
    'repo/src/a/b/c/deep': 'old\n',
    'repo/src/a/by-setup': 'given\n',
    'repo/src/a/mode': '',
    'repo/src/gone/inner/file': '',
    'repo/src/hidden/file': 'before\n',
    'repo/src/other/file': 'untouched',
    'repo/tests/test_own.sh': 'echo original',
    'hidden/secret': LARGE,
  });
  const { status, stderr } = await cli.run(['run', suite, '-m', 'scripted/solution', '-k', 2, '--run-id', runId]);
  rmSync(suite, { recursive: true });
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

test('a rename that the layer refuses is not held against the agent', async () => {
  const { status, error } = (await traceOf('rename')).result;
  // An overlay file system can be built to allow it.
  expect(status === 'passed' ? status : `${status}: ${error}`).toMatch(/^passed$|^errored: .*cross-device link/s);
});

test('prune removes the layers', async () => {
  const docker = await connectDocker((await cli.json(['up'])).docker_host);
  await cli.json(['prune']);
  expect(await docker.listImages({ filters: { reference: ['passk-files'] } })).toEqual([]);
});
