import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';
import { harborTasks, REWARD_IF_DONE } from '../support/harbor.ts';

const cli = createCli();
const MCP_SERVER = `import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
createServer(async (request, response) => {
  const { id, method, params } = JSON.parse((await text(request)) || '{}');
  if (id === undefined) return response.writeHead(request.method === 'POST' ? 202 : 405).end();
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'shop', version: '1' } },
    'tools/list': { tools: [{ name: 'ping', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: 'pong' }] },
  }[method];
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id, result }));
}).listen(8000);`;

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
    const models = ['solution', 'nothing', 'forger'].flatMap((name) => ['-m', `scripted/${name}`]);
    await cli.json(['run', suite, '--trials', 1, '--retries', 0, ...models], { status: 3 });

    const results = await cli.results();
    expect(results).toHaveLength(24);
    for (const { agent_config, task_id, status, grading, error } of results) {
      const failures = { silent: /no reward file/, runsWork: /no reward file/ };
      const failure = failures[task_id] ?? /reward is 0/;
      if (task_id === 'unready') expect([status, error]).toEqual(['errored', expect.stringContaining('needs zsh')]);
      else if (agent_config.model === 'scripted/solution') expect(status, grading.evidence).toBe('passed');
      else expect([status, grading.evidence]).toEqual(['failed', expect.stringMatching(failure)]);
    }
  });

  it('gives root, the ENTRYPOINT, sidecars, MCP tools, skills, named scores and a separate verifier', async () => {
    const { default_image: image } = await cli.json(['up']);
    const ready = `[environment]\ndocker_image = "${image}"\nworkdir = "/app"\n`;
    const rewardIf = (condition) => `if ${condition}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n`;
    const source = harborTasks(
      {
        plain: { 'task.toml': ready },
        scores: {
          'task.toml': ready,
          'tests/test.sh': `[ -f done ] && right=1 || right=0
            echo "{\\"right\\": $right, \\"quick\\": 0.5, \\"seconds\\": 7}" > /logs/verifier/reward.json`,
        },
        system: {
          'task.toml':
            '[environment]\nskills_dir = "/skills"\n[environment.healthcheck]\ncommand = "test -f /run/began"\n',
          'environment/Dockerfile': `FROM ${image}
            COPY home/ /root/
            COPY skills/ /skills/
            ENTRYPOINT ["sh", "-c", "(sleep 1; touch /run/began; sleep 999) & exec \\"$@\\"", "-"]`,
          'environment/home/.bashrc': 'export LOUD=yes\n',
          'environment/skills/greet/SKILL.md': '---\nname: greet\ndescription: Greets.\n---\n',
          'solution/solve.sh': 'echo loud=$LOUD > /etc/greeter.conf',
          'tests/test.sh': rewardIf('grep -q loud=yes /etc/greeter.conf && pgrep -f "sleep 999" >/dev/null'),
        },
        sidecar: {
          'task.toml': `${ready}[[environment.mcp_servers]]\nname = "shop"\ntransport = "http"\nurl = "http://shop:8000/mcp"`,
          'environment/docker-compose.yaml': `services:
            main: { volumes: ["./out:/srv/out"] }
            web: { image: "${image}", command: "python3 -m http.server 9000 -d '/srv'", volumes: ["./page.txt:/srv/page.txt"] }
            shop: { image: "${image}", command: [node, /server.mjs], volumes: ["./server.mjs:/server.mjs:ro"] }`,
          'environment/page.txt': 'served',
          'environment/server.mjs': MCP_SERVER,
          'solution/solve.sh': `python3 -c "import urllib.request as u; u.urlretrieve('http://web:9000/page.txt', '/srv/out/page')"`,
          'tests/test.sh': rewardIf('grep -q served /srv/out/page'),
        },
        separate: {
          'task.toml': `artifacts = ["/app/out"]\n${ready}[verifier]\nenvironment_mode = "separate"`,
          'solution/solve.sh': 'mkdir out; touch out/done other /logs/artifacts/log; ln -s /tests out/link',
          'tests/Dockerfile': `FROM ${image}\nCOPY test.sh /tests/\n`,
          'tests/test.sh': rewardIf(
            '[ "$(ls /app/out /logs/artifacts | xargs)" = "/app/out: done /logs/artifacts: log" ] && [ ! -e /app/other ]',
          ),
        },
      },
      image,
    );
    const suite = folderOf({ 'scripts/caller.yaml': { '*': [], sidecar: [{ tool: 'shop.ping', arguments: {} }] } });
    await cli.json(['import', source, '--out', suite, '--reward-key', 'right']);
    expect(load(readFileSync(join(suite, 'tasks/system.yaml'), 'utf8')).input).toContain('/skills/greet/SKILL.md');
    const models = ['-m', 'scripted/solution', '-m', 'scripted/caller'];
    await cli
      .run(['run', suite, '--trials', 1, '--retries', 0, ...models])
      .then(({ stderr }) => expect(stderr).not.toMatch(/error/i));

    const results = await cli.results();
    expect(results).toHaveLength(10);
    for (const { agent_config, task_id, status, grading, error } of results) {
      const right = Number(agent_config.model === 'scripted/solution');
      expect(status, `${task_id}: ${error ?? grading.evidence}`).toBe(right ? 'passed' : 'failed');
      expect(grading.scores).toEqual(task_id === 'scores' ? { right, quick: 0.5 } : { reward: right });
    }
    const called = results.find(({ task_id, status }) => task_id === 'sidecar' && status === 'failed');
    const trace = await cli.run(['trace', `latest:${called.agent_config.version}`, 'sidecar']);
    expect(trace.stdout, trace.stderr).toContain('pong');
  });
});
