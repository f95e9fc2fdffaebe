import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withVersionAt } from '../../../api/run/against.ts';
import { installOf } from '../../../core/agents/own/presets.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { unpackFiles } from '../../../core/util/archive.ts';
import { withContext } from '../../../core/util/context.ts';
import { folderOf } from '../../support/cli.ts';

const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd, stdio: 'pipe' });

function repositoryWith(version, files = {}) {
  const root = folderOf({
    '.gitignore': 'node_modules/\n*.log\n',
    'package.json': '{}',
    'src/prompt.txt': 'Be kind.',
    'evals/config.json': { versions: { mine: { command: 'npm start', files: '..', ...version } } },
    'evals/tasks/a.json': { input: 'Go', expect: { answer: { equals: 'the secret answer' } } },
    ...files,
  });
  git(root, 'init', '-q');
  return root;
}

async function pathsOf({ blobs }, files) {
  const entries = await unpackFiles(files, async (hash) => blobs.get(hash));
  return entries.filter(({ type }) => type !== 'folder').map(({ path }) => path);
}

test("files: .. leaves out the suite, what git ignores, credentials and passk's home", async () => {
  const left = [
    'node_modules/a/index.js',
    'src/debug.log',
    '.env',
    'src/.npmrc',
    'home/credentials/key',
    'lib/built.js',
  ];
  const files = {
    ...Object.fromEntries(left.map((path) => [path, 'x'])),
    'lib/.gitignore': 'built.js',
    'lib/a.js': 'x',
  };
  const root = repositoryWith({}, files);
  git(join(root, 'lib'), 'init', '-q');
  symlinkSync('evals/tasks', join(root, 'shortcut'));
  const env = { ...process.env, PASSK_HOME: join(root, 'home') };
  const loaded = await withContext({ env }, () => loadSuite(join(root, 'evals')));
  const packed = loaded.suite.versions[0].files;
  expect(await pathsOf(loaded, packed)).toEqual([
    '.gitignore',
    'lib/.gitignore',
    'lib/a.js',
    'package.json',
    'shortcut',
    'src/prompt.txt',
  ]);
  expect(loaded.blobs.get(packed.archive).includes('the secret answer')).toBe(false);
});

test("another suite is left out too, and the agent's own config and tasks are not", async () => {
  const root = repositoryWith(
    {},
    {
      'checks/full/config.yaml': 'versions: { mine: { command: run } }',
      'checks/full/tasks/a.yaml': 'the secret answer',
      'src/config.yaml': 'versions: [1, 2]',
      'src/tasks/a.yaml': 'x',
    },
  );
  const loaded = await loadSuite(join(root, 'evals'));
  const paths = await pathsOf(loaded, loaded.suite.versions[0].files);
  expect(paths).toEqual(['.gitignore', 'package.json', 'src/config.yaml', 'src/prompt.txt', 'src/tasks/a.yaml']);
});

test('under --against, the agent of the ref gets no suite either', async () => {
  const root = repositoryWith({});
  git(root, 'add', '.');
  git(root, 'commit', '-qm', 'First');
  writeFileSync(join(root, 'new.txt'), 'x');
  const { source } = await withVersionAt('HEAD', await loadSuite(join(root, 'evals')), {});
  expect(await Promise.all(source.suite.versions.map(({ files }) => pathsOf(source, files)))).toEqual([
    ['.gitignore', 'package.json', 'src/prompt.txt'],
    ['.gitignore', 'new.txt', 'package.json', 'src/prompt.txt'],
  ]);
});

test('only an edit to an input changes what is installed', async () => {
  const root = repositoryWith(
    { install: { run: 'npm ci', inputs: ['./package.json', 'patches/', '**/*.lock'] } },
    { 'patches/a': 'x', 'src/b.lock': 'x' },
  );
  const installAfter = async (path) => {
    writeFileSync(join(root, path), 'edited');
    const loaded = await loadSuite(join(root, 'evals'));
    const install = installOf(loaded.suite.versions[0]);
    expect(await pathsOf(loaded, install.files)).toEqual(['package.json', 'patches/a', 'src/b.lock']);
    return install;
  };
  const first = await installAfter('src/other.txt');
  expect(await installAfter('src/prompt.txt')).toEqual(first);
  expect(await installAfter('patches/a')).not.toEqual(first);
});

const server = { command: undefined, serve: { command: 'npm start', port: 3000 } };

test.each([
  [{ files: '../..' }, 'leads out of the suite and of its git repository'],
  [{ files: '../node_modules' }, 'holds no file that git does not ignore'],
  [{ install: { run: 'npm ci', inputs: ['package.jsn'] } }, 'Did you mean "package.json"?'],
  [server, 'Say how a user turn is sent'],
  [{ ...server, request: { path: '/', body: { a: '{{inptu}}' } } }, 'There is no {{inptu}}'],
  [{ ...server, request: { path: '/', body: '{"a": "{{input}}"}' } }, 'Write the body as a map'],
  [{ ...server, request: { path: '/', headers: { a: '{{input}}' } } }, 'A header can hold only {{session}}'],
])('%j is refused', async (version, message) => {
  const root = repositoryWith(version, { 'node_modules/a.js': 'x' });
  await expect(loadSuite(join(root, 'evals'))).rejects.toThrow(message);
});

test('a placeholder without quotes is named with its line', async () => {
  const suite = folderOf({ 'config.yaml': 'versions:\n  mine:\n    request: { body: { message: {{input}} } }\n' });
  await expect(loadSuite(suite)).rejects.toThrow('config.yaml:3: Put {{input}} in quotes');
});
