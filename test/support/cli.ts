import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { packagePath } from '../../core/package-path.ts';

/** The only variables that a command under test inherits: no provider's key or address is among them. */
const INHERITED =
  /^(PATH|HOME|TMPDIR|LANG|XDG_\w+|DOCKER_\w+|PASSK_DEBUG|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|CURL_CA_BUNDLE)$/;

/** Public data with known answers. Checks that need it are skipped where it is not given. */
export const dataFolder = process.env.PASSK_TEST_DATA;

export function uniqueName(prefix) {
  return `${prefix}-${randomBytes(5).toString('hex')}`;
}

/** Writes a new temporary folder. A value that is not text or bytes is written as JSON. */
export function folderOf(files = {}, folder = mkdtempSync(join(tmpdir(), 'passk-'))) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    const raw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(folder, path), raw ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

/** The built CLI, on the tests' services, with a bucket of its own so that `latest` is this caller's. */
export function createCli(settings = {}) {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    PASSK_HOME: process.env.PASSK_TEST_HOME,
    PASSK_S3_BUCKET: uniqueName('test'),
    ...settings,
  };

  function start(args, options = {}) {
    const child = spawn(process.execPath, [packagePath('dist/passk.js'), ...args.map(String)], {
      cwd: options.cwd ?? tmpdir(),
      env: { ...env, ...options.env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const ended = new Promise((resolve) => child.on('close', (status) => resolve({ status, ...output })));
    return { child, output, ended };
  }

  const run = (args, options) => start(args, options).ended;

  /** Runs with --json and gives the value. Throws, with the command's own words, on any other exit status. */
  async function json(args, { status = 0, ...options } = {}) {
    const ended = await run([...args, '--json'], options);
    if (ended.status !== status) throw new Error(`passk ${args.join(' ')} exited ${ended.status}\n${ended.stderr}`);
    return JSON.parse(ended.stdout);
  }

  async function results(runId = 'latest') {
    const ended = await run(['results', runId]);
    if (ended.stdout === '') throw new Error(`passk results printed nothing\n${ended.stderr}`);
    return ended.stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
  }

  return { env, start, run, json, results };
}
