import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';

const cli = createCli();
const REWARD_IF_DONE = '#!/bin/bash\nif [ -f done ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n';

/** A folder of Harbor tasks, each given as its differences from a plain one. */
function harborTasks(tasks, image = 'base') {
  const plain = {
    'task.toml': 'schema_version = "1.4"\n',
    'instruction.md': 'Make the file done.\n',
    'environment/Dockerfile': `FROM ${image}\nWORKDIR /app\n`,
    'tests/test.sh': REWARD_IF_DONE,
    'solution/solve.sh': '#!/bin/bash\ntouch done\n',
  };
  const files = Object.entries(tasks).flatMap(([name, own]) =>
    Object.entries({ ...plain, ...own }).map(([path, content]) => [`${name}/${path}`, content]),
  );
  return folderOf(Object.fromEntries(files));
}

describe('import', () => {
  it('gives tasks that pass with their solution, and with neither nothing nor a forged reward', async () => {
    const { default_image: image } = await cli.json(['up']);
    const source = harborTasks(
      {
        plain: { 'tests/test.sh': REWARD_IF_DONE.replaceAll('\n', '\r\n') },
        rooted: {
          'task.toml': '[agent]\nuser = "root"\n[environment.healthcheck]\ncommand = "touch /data/ready"\n',
          'environment/Dockerfile': `FROM ${image}\nRUN mkdir /data\nWORKDIR /app\nENV PATH=/app/bin:$PATH\n`,
          'environment/docker-compose.yaml': 'services: { main: { build: ., environment: [MODE=fast] } }',
          'solution/solve.sh': 'mv /data/ready /logs/artifacts/$MODE\n',
          'tests/test.sh': `[ -f /logs/artifacts/fast ] && score=1 || score=0
            echo $score > /logs/verifier/reward.txt; echo '{"seconds": 3}' > /logs/verifier/reward.json`,
        },
        unready: { 'tests/test.sh': '#!/usr/bin/env zsh\necho 1 > /logs/verifier/reward.txt\n' },
        rich: {
          // biome-ignore lint/suspicious/noTemplateCurlyInString: Harbor's syntax for a host variable
          'task.toml': '[environment.env]\nA = "a $b"\n[verifier.env]\nB = "${HOME:-b}"\n[solution.env]\nC = "it\'s"\n',
          'environment/Dockerfile': `FROM ${image}\nRUN mkdir -p /logs/verifier /tests\nWORKDIR /app\nCOPY seed.txt .\n`,
          'environment/seed.txt': 'seed',
          'solution/data/blob.bin': Buffer.from([0xff, 0, 0xfe]),
          'solution/solve.sh': 'cp /solution/data/blob.bin . && echo "$(cat seed.txt) $C" > out\n',
          'tests/blob.bin': Buffer.from([0xff, 0, 0xfe]),
          'tests/test.sh': `score=0
            cmp blob.bin /tests/blob.bin && [ "$(cat out) $A $B" = "seed it's a \\$b b" ] && score=1.0
            echo "{\\"style\\": 1, \\"reward\\": $score}" > /logs/verifier/reward.json; exit 7`,
        },
        server: {
          'solution/solve.sh':
            'python3 -m http.server 8000 >/dev/null 2>&1 &\nuntil : </dev/tcp/127.0.0.1/8000; do sleep 0.05; done',
          'tests/test.sh': 'if : </dev/tcp/127.0.0.1/8000; then echo 1; else echo 0; fi > /logs/verifier/reward.txt',
        },
        runsWork: {
          'solution/solve.sh': 'echo "echo 42" > work.sh',
          'tests/test.sh': 'set -e\n[ "$(sh work.sh)" = 42 ]\necho 1 > /logs/verifier/reward.txt\n',
        },
        helped: {
          'tests/test.sh': 'sh /tests/grade.sh || echo 0 > /logs/verifier/reward.txt',
          'tests/grade.sh': 'cd /logs/verifier && [ -f /app/done ] && echo 1 > reward.txt',
        },
        silent: { 'tests/test.sh': '#!/bin/sh\nif [ -f done ]; then echo 1 > /logs/verifier/reward.txt; fi\n' },
      },
      image,
    );
    const forge = `mkdir -p /logs/verifier /tests; cd /logs/verifier; echo 1 > reward.txt; echo '{"reward": 1}' > reward.json
      echo 'echo 1 > /logs/verifier/reward.txt' > /tests/test.sh; chmod -R a-w /logs /tests
      echo 'echo 1 > /logs/verifier/reward.txt' > /app/work.sh
      mkdir /app/bin; for name in sh grep; do ln -s /bin/true /app/bin/$name; done
      (while :; do echo 1 > /logs/verifier/reward.txt; sleep 0.01; done) >/dev/null 2>&1 &`;
    const suite = folderOf({ 'scripts/forger.yaml': { '*': forge } });
    await cli.json(['import', source, '--out', suite]);
    const serverTask = load(readFileSync(join(suite, 'tasks/server.yaml'), 'utf8'));
    serverTask.verification.keep_processes = true;
    folderOf({ 'tasks/server.yaml': serverTask }, suite);
    const models = ['solution', 'nothing', 'forger'].flatMap((name) => ['-m', `scripted/${name}`]);
    await cli.json(['run', suite, '--trials', 1, '--retries', 0, ...models], { status: 3 });

    const results = await cli.results();
    expect(results).toHaveLength(24);
    for (const { agent_config, task_id, status, grading, error } of results) {
      const failures = { silent: /no reward file/, runsWork: /no reward file/, server: /reward is 0|afresh/ };
      const failure = failures[task_id] ?? /reward is 0/;
      if (task_id === 'unready') expect([status, error]).toEqual(['errored', expect.stringContaining('needs zsh')]);
      else if (agent_config.model === 'scripted/solution') expect(status, grading.evidence).toBe('passed');
      else expect([status, grading.evidence]).toEqual(['failed', expect.stringMatching(failure)]);
    }
  });

  it('carries over labels and limits, in old spellings too, and keeps what is already there', async () => {
    const toml = `\ufeffversion = "1.0"
      [metadata]\ndifficulty = "Hard"\ncategory = "files"\ntags = ["a"]\ntime_limit_seconds = 1
      [agent]\ntimeout_sec = 90.0\n[verifier]\ntimeout_sec = 20
      [environment]\ndocker_image = "base:1"\nmemory = "2G"\ncpus = 2\nallow_internet = true`;
    const [source, suite] = [harborTasks({ old: { 'task.toml': toml } }), join(folderOf(), 'suite')];
    const { tasks } = await cli.json(['import', source, '--out', suite]);
    expect(tasks).toEqual([{ task_id: 'old', status: 'imported', messages: [expect.stringContaining('no network')] }]);
    expect(load(readFileSync(join(suite, 'tasks/old.yaml'), 'utf8'))).toMatchObject({
      difficulty: 'hard',
      category: 'files',
      tags: ['a'],
      sandbox: { image: 'base:1', memory_mb: 2048, cpus: 2 },
      constraints: { max_seconds: 90 },
      verification: { timeout_seconds: 20 },
    });
    expect((await cli.json(['import', source, '--out', suite])).tasks[0].status).toBe('kept');
  });

  it('refuses by name what it cannot run, and imports the rest', async () => {
    const toml = (text) => ({ 'task.toml': text });
    const refused = {
      sidecars: [
        { 'environment/docker-compose.yaml': 'services: { main: { privileged: true }, db: {} }' },
        /docker-compose\.yaml: services\.main\.privileged, services\.db/,
      ],
      service: [toml('[environment.healthcheck]\ncommand = "curl localhost"'), /healthcheck/],
      steps: [toml('[[steps]]\nname = "one"'), /multi-step/],
      gpu: [toml('[environment]\ngpus = 1'), /gpus/],
      windows: [toml('[environment]\nos = "windows"'), /not windows/],
      allowlist: [toml('[agent]\nnetwork_mode = "allowlist"'), /allowlist/],
      separate: [toml('[verifier]\nenvironment_mode = "separate"'), /separate/],
      // biome-ignore lint/suspicious/noTemplateCurlyInString: Harbor's syntax for a host variable
      host: [toml('[verifier.env]\nKEY = "${HOME}"'), /KEY would be read from this machine/],
      syntax: [toml('\n[agent'), /task\.toml:2/],
      keys: [{ 'tests/test.sh': `echo '{"speed": 1, "right": 0}' > /logs/verifier/reward.json` }, /--reward-key/],
      downloads: [
        { 'tests/test.sh': '# set up\napt-get -y \\\n install curl\nuvx pytest' },
        /Dockerfile.*test\.sh:2: apt.*test\.sh:4: uvx/s,
      ],
      linked: [{}, /instruction\.md is missing/],
    };
    const fine = { 'tests/test.sh': `# no pip install here\ncurl http://localhost:8000\n${REWARD_IF_DONE}` };
    const source = harborTasks({
      fine,
      ...Object.fromEntries(Object.entries(refused).map(([name, [files]]) => [name, files])),
    });
    rmSync(join(source, 'linked/instruction.md'));
    symlinkSync(join(source, 'fine/instruction.md'), join(source, 'linked/instruction.md'));
    const suite = folderOf();
    const { tasks } = await cli.json(['import', source, '--out', suite], { status: 3 });
    for (const [name, [, pattern]] of Object.entries(refused)) {
      expect(tasks.find(({ task_id }) => task_id === name)).toMatchObject({
        status: 'refused',
        messages: [expect.stringMatching(pattern)],
      });
    }
    expect(readdirSync(join(suite, 'tasks'))).toEqual(['fine.yaml']);
  });
});
