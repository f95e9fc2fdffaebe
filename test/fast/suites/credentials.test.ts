import { execFileSync } from 'node:child_process';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { restoreCredentials, restoreEnv } from '../../../core/local/credentials.ts';
import { findEndpoint } from '../../../core/models/endpoint.ts';
import { printsOf } from '../../../core/report/setup.ts';
import { fingerprintOf } from '../../../core/schemas/fingerprint.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { imageKey } from '../../../core/trial/needs.ts';
import { imageSpecOfService, preparedServices } from '../../../core/trial/services.ts';
import { unpackFiles } from '../../../core/util/archive.ts';
import { withContext } from '../../../core/util/context.ts';
import { maskCredentials } from '../../../core/util/credentials.ts';
import { folderOf } from '../../support/cli.ts';
import { fakeTrial } from '../../support/fake-trial.ts';

const TASK = { input: 'x', expect: { answer: { equals: 'x' } } };

afterEach(() => vi.unstubAllEnvs());

async function pack(folder, filesOf) {
  const notices = [];
  const context = { env: process.env, onNotice: (message) => notices.push(message) };
  const { suite, blobs } = await withContext(context, () => loadSuite(folder));
  const entries = await unpackFiles(filesOf(suite), async (hash) => blobs.get(hash));
  const files = entries.filter(({ type }) => type === 'file').map(({ path, data }) => [path, `${data}`]);
  return { files: Object.fromEntries(files), notices };
}

describe('files that may hold credentials', () => {
  it("are left out of a version's files at any depth, and named", async () => {
    const secrets = ['.env', '.git/config', '.pypirc', 'a/.env.local', 'a/b/.netrc', 'a/b/.npmrc'];
    const folder = folderOf({
      'config.json': { versions: { mine: { command: 'x', files: 'agent' } } },
      'tasks/a.json': TASK,
      ...Object.fromEntries([...secrets, 'a/env.py', '.gitignore'].map((path) => [`agent/${path}`, ''])),
    });
    const { files, notices } = await pack(folder, (suite) => suite.versions[0].files);
    expect(Object.keys(files)).toEqual(['.gitignore', 'a/env.py']);
    for (const path of secrets) expect(notices[0]).toContain(`agent/${path.replace('/config', '')}`);
  });

  it.each([true, false])(
    'are left out of a workspace if git ignores them (in a repository: %s)',
    async (isRepository) => {
      const folder = folderOf({
        '.gitignore': '.env\n*.log\n',
        'tasks/a.json': { ...TASK, files: 'repo' },
        'repo/a/.env': 'KEY=1',
        'repo/.env.example': 'KEY=',
        'repo/run.log': '',
        'repo/b/.git/config': 'url = https://me:hunter2@example.com/b.git',
      });
      if (isRepository) execFileSync('git', ['init', '--quiet'], { cwd: folder });
      const { files, notices } = await pack(folder, (suite) => suite.tasks[0].files);
      expect(files).toEqual({
        '.env.example': 'KEY=',
        'run.log': '',
        'b/.git/config': 'url = https://me:[masked]@example.com/b.git',
      });
      expect(notices).toEqual([expect.stringContaining('repo/a/.env.')]);
    },
  );
});

describe('credentials in a command', () => {
  it.each([
    'OPENAI_API_KEY=§ python3 agent.py',
    'export GITHUB_TOKEN="§"; agent',
    "agent --api-key '§' --fast",
    'agent --password=§',
    'pip install --index-url https://me:§@example.com/simple x',
    'git clone https://§@example.com/a.git',
    'agent --url "https://example.com/v1?version=2&api-key=§"',
    'curl -H "Authorization: Bearer §" -H "x-api-key: §" -u me:§ localhost',
  ])('are masked in %s', (command) => {
    expect(maskCredentials(command.replaceAll('§', 'abc123-secret-value'))).toBe(command.replaceAll('§', '[masked]'));
  });

  it.each([
    'agent --max-tokens 1000000 --sort-key created_at --tokenizer cl100k_base --token-file /run/token',
    'API_KEY=$OPENAI_API_KEY agent --token "$(cat token.txt)" --no-auth --verbose',
    'pip install sk-learn-extras git+ssh://git@example.com/a.git http://localhost:8080/a@b',
  ])('are not seen in %s', (command) => {
    expect(maskCredentials(command)).toBe(command);
  });

  it('stay out of the frozen suite, and come back on this machine or from the environment', async () => {
    vi.stubEnv('PASSK_HOME', folderOf());
    const mine = { command: 'agent --token hunter2-$&-x', install: 'npm i --registry https://me:hunter2@example.com' };
    const { suite } = await loadSuite(folderOf({ 'config.json': { versions: { mine } }, 'tasks/a.json': TASK }));
    const [{ command, install }] = suite.versions;
    expect(JSON.stringify(suite)).not.toContain('hunter2');
    expect([command, install].map(restoreCredentials)).toEqual([mine.command, mine.install]);

    vi.stubEnv('PASSK_HOME', folderOf());
    const variable = `PASSK_CREDENTIAL_${/masked:(\w+)/.exec(install)[1]}`;
    expect(() => restoreCredentials(install)).toThrow(`Set ${variable}`);
    vi.stubEnv(variable, 'hunter2');
    expect(restoreCredentials(install)).toBe(mine.install);
  });

  it("stay out of a service's frozen install and env, and out of its log", async () => {
    vi.stubEnv('PASSK_HOME', folderOf());
    const shop = {
      command: 'shop',
      install: 'pip install -i https://me:hunter2@example.com shop',
      env: { DB: 'mysql://me:hunter2@db.example.com' },
    };
    const { suite } = await loadSuite(folderOf({ 'tasks/a.json': { ...TASK, services: { shop } } }));
    expect(JSON.stringify(suite)).not.toContain('hunter2');
    expect(restoreCredentials(suite.tasks[0].services[0].install)).toBe(shop.install);
    const images = { [imageKey(imageSpecOfService(suite.tasks[0].services[0]))]: 'image' };
    const [
      {
        restored: { env },
        mask,
      },
    ] = preparedServices(suite.tasks[0], images);
    expect(env).toEqual(shop.env);
    expect(mask(`Cannot reach ${env.DB}`)).toContain('mysql://me:[masked:');
  });

  it.each([
    { command: 'API_KEY=hunter2-a shop', ready: 'ping --token hunter2-b', state: 'curl -u me:hunter2-c shop' },
    { entrypoint: ['shop', '--api-key', 'hunter2-a'], command: ['--token=hunter2-b', '-u', 'me:hunter2-c'] },
    { mcp: 'shop --token hunter2-a', env: { SHOP_KEY: 'hunter2-of-sixteen', FLAGS: '--token=hunter2-b' } },
    { command: ['sh', '-c', 'shop --secret hunter2-a'], mcp: 'http://shop:8000/mcp?token=hunter2-b' },
  ])('stay out of a frozen service, and come back to run it: %j', async (shop) => {
    vi.stubEnv('PASSK_HOME', folderOf());
    const { suite } = await loadSuite(folderOf({ 'tasks/a.json': { ...TASK, services: { shop } } }));
    expect(JSON.stringify(suite)).not.toContain('hunter2');
    const images = { [imageKey(imageSpecOfService(suite.tasks[0].services[0]))]: 'image' };
    const [{ restored, mask }] = preparedServices(suite.tasks[0], images);
    expect(restored).toMatchObject(shop);
    expect(mask(JSON.stringify(shop))).not.toContain('hunter2');
  });

  it("stay out of a version's variables and headers", async () => {
    vi.stubEnv('PASSK_HOME', folderOf());
    const env = { SEARCH_API_KEY: 'hunter2-of-sixteen', OTHER: 'sk-hunter2-0123456789', SORT_KEY: 'created_at' };
    const headers = { Authorization: 'Basic hunter2-base64', 'x-api-key': 'hunter2-of-sixteen' };
    const mine = { serve: { command: 'agent', port: 8000 }, request: { path: '/', headers }, env };
    const { suite } = await loadSuite(folderOf({ 'config.json': { versions: { mine } }, 'tasks/a.json': TASK }));
    const [frozen] = suite.versions;
    expect(JSON.stringify(suite)).not.toContain('hunter2');
    expect(frozen.env.SORT_KEY).toBe('created_at');
    expect([frozen.env, frozen.request.headers].map((values) => restoreEnv(values))).toEqual([env, headers]);
  });
});

describe("credentials in a task's commands and in any URL", () => {
  const setup = 'seed --token hunter2-setup';
  const verification = { type: 'command', command: 'psql postgres://me:hunter2-check@db.example.com/shop' };

  it('stay out of the frozen suite, and leave the fingerprint as it was', async () => {
    vi.stubEnv('PASSK_HOME', folderOf());
    const mine = { command: 'agent', env: { CACHE: 'redis://:hunter2-env@cache.example.com' } };
    const task = { ...TASK, sandbox: { setup }, verification };
    const { suite } = await loadSuite(folderOf({ 'config.json': { versions: { mine } }, 'tasks/a.json': task }));
    expect(JSON.stringify(suite)).not.toContain('hunter2');
    expect(printsOf(suite.tasks[0]).fingerprint).toBe(
      fingerprintOf({ ...suite.tasks[0], sandbox: { setup }, verification }),
    );
  });

  it.each(['seed', 'psql postgres'])('reach the sandbox, and are masked in what %s prints', async (failing) => {
    vi.stubEnv('PASSK_HOME', folderOf());
    const seen = [];
    const { trace, result, error } = await fakeTrial({
      task: { sandbox: { setup }, verification },
      exec({ command }) {
        seen.push(command);
        return command.includes(failing) ? { exitCode: 1, stderr: command } : {};
      },
    });
    expect(seen.find((command) => command.includes(failing))).toContain('hunter2');
    expect(error ?? trace.verifier.output).toContain('[masked:');
    expect(JSON.stringify([trace, result, error])).not.toContain('hunter2');
  });

  it("are not needed on a worker where they are dummies for the trial's own services", async () => {
    const env = { A: 'postgres://app:s3cr3t-pw@localhost:5432/a', B: 'amqp://app:s3cr3t-pw@queue/' };
    const task = {
      ...TASK,
      expect: { final_state: { db: { sorted: 'created_at' } } },
      services: {
        db: {
          command: 'SORT_KEY=created_at db --password s3cr3t-pw',
          state: 'dump',
          env: { DB_PASSWORD: 's3cr3t-pw' },
        },
      },
      sandbox: { setup: 'PGPASSWORD=s3cr3t-pw psql -h db' },
      verification: { type: 'command', command: 'PGPASSWORD=postgres psql; psql postgres://a:b@127.0.0.1/c' },
    };
    const config = { versions: { mine: { command: 'agent', env } } };
    const { suite } = await loadSuite(folderOf({ 'config.json': config, 'tasks/a.json': task }));
    expect(JSON.stringify(suite)).not.toContain('[masked');
  });
});

describe('credentials in a base URL', () => {
  const url = 'http://127.0.0.1:1/v1?api-key=hunter2-secret';

  it("are removed from a provider's errors", () => {
    const { redact, pathTo } = findEndpoint('local/m', { LOCAL_BASE_URL: url });
    expect(redact(`Cannot POST ${pathTo('/x')}`)).toBe('Cannot POST /v1/x?api-key=[LOCAL_BASE_URL]');
  });

  it('reach an own agent, and stay out of its trace and result', async () => {
    vi.stubEnv('PASSK_HOME', folderOf());
    const seen = [];
    const { trace, result } = await fakeTrial({
      version: { command: 'agent', env: { SHOP_URL: url } },
      exec({ env }) {
        seen.push(env.SHOP_URL);
        return { exitCode: 1, stderr: `Cannot reach ${env.SHOP_URL}` };
      },
    });
    expect(seen).toEqual([url]);
    expect(JSON.stringify([trace, result, atob(trace.stderr_base64)])).not.toContain('hunter2');
  });
});

describe('what a result shows', () => {
  it("masks a credential in a verifier's command", async () => {
    vi.stubEnv('PASSK_HOME', folderOf());
    const verification = { type: 'command', command: 'check --api-key hunter2-secret' };
    const { result } = await fakeTrial({ task: { verification } });
    expect(result.grading.evidence).toContain('check --api-key [masked:');
  });

  it('masks must_not_reveal in the cause of an errored trial', async () => {
    const { error } = await fakeTrial({
      task: { constraints: { must_not_reveal: ['hunter2-secret'] } },
      version: { command: 'agent' },
      exec: () => ({ exitCode: 127, stderr: 'hunter2-secret: not found' }),
    });
    expect(error).toContain('[secret 1]: not found');
  });
});
