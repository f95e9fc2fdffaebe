import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findAgent } from '../../../api/init/agent/find-agent.ts';
import { suiteFilesFor } from '../../../api/init/agent/suite-files.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { writeNewFiles } from '../../../core/suite/write-files.ts';
import { folderOf } from '../../support/cli.ts';

function repositoryOf(files) {
  const root = folderOf(files);
  execFileSync('git', ['init', '--quiet'], { cwd: root });
  return root;
}

const inputs = { install_inputs: expect.anything() };

test.each([
  [
    'a Node command',
    { 'package.json': `\ufeff${JSON.stringify({ scripts: { start: 'node a.js' } })}`, 'package-lock.json': '{}' },
    { install: 'npm ci', ...inputs, command: 'npm run -s start', workdir: 'agent', model: 'as-asked' },
  ],
  [
    'an Express server whose lock file git ignores',
    {
      '.gitignore': 'package-lock.json',
      'package-lock.json': '{}',
      'package.json': { dependencies: { express: '5' } },
      'server.js': 'app.post("/login", a); app.post("/v1/chat", b); app.listen(process.env.PORT ?? 8080);',
    },
    { install: 'npm install', serve: { command: 'node server.js', port: 8080 }, request: { path: '/v1/chat' } },
  ],
  [
    'a Next.js application',
    {
      'package.json': { scripts: { build: 'next build', start: 'next start' }, dependencies: { next: '16' } },
      'app/api/chat/route.ts': 'convertToModelMessages(messages)',
    },
    { install: 'npm install && npm run build', request: { path: '/api/chat', body: { messages: '{{ui_messages}}' } } },
  ],
  [
    'a FastAPI server',
    {
      'requirements.txt': 'fastapi\r\n',
      'app/main.py': 'api = FastAPI()\r\n@api.post("/ask")\r\n',
      Dockerfile: 'FROM python\r\nEXPOSE 9000\r\n',
    },
    {
      ...inputs,
      serve: { command: 'python3 -m uvicorn app.main:api --port $PORT', port: 9000 },
      request: { path: '/ask' },
    },
  ],
  [
    'a Python package',
    { 'pyproject.toml': '[project]\ndependencies = ["openai"]\n', 'src/bot/__main__.py': '' },
    { ...inputs, command: 'PYTHONPATH=src python3 -m bot' },
  ],
  [
    'a Dockerfile alone',
    { Dockerfile: 'FROM golang:1.25 AS build\nRUN go build \\\n  -o /bot .\nFROM scratch\nCMD ["/bot", "a: b"]\n' },
    { install: 'go build -o /bot .', command: "/bot 'a: b'" },
  ],
])('init writes a suite that loads for %s', async (_what, files, version) => {
  const root = repositoryOf(files);
  const suite = join(root, 'evals/support');
  writeNewFiles(suite, suiteFilesFor(findAgent(suite, root), suite));
  expect((await loadSuite(suite)).suite.versions).toMatchObject([version]);
});

test.each([
  ['an empty repository', {}],
  ['a project that only installs passk', { 'package.json': { dependencies: { passk: '1' } } }],
  ["passk's own clone", { 'package.json': { name: 'passk', scripts: { start: 'x' } } }],
])('init finds no agent in %s', (_what, files) => {
  const root = repositoryOf(files);
  expect(findAgent(join(root, 'evals'), root)).toBeUndefined();
});
