import { expect, test } from 'vitest';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { sandboxesOf, until } from '../runs/support.ts';
import { createCli, uniqueName } from '../support/cli.ts';
import { HTTP_SHOP, resultsOf, SHOP_FILES, suiteOf } from '../trial/services/support.ts';

const cli = createCli();
const statusesOf = (results) => Object.fromEntries(Object.entries(results).map(([id, { status }]) => [id, status]));

/** As the official image does, it starts as root and then becomes the database's user. */
const POSTGRES = `FROM passk-default
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql \\
 && sed -i -E 's/(scram-sha-256|peer)$/trust/' /etc/postgresql/*/main/pg_hba.conf
CMD pg_ctlcluster --foreground $(ls /etc/postgresql) main start
`;
const sql = (query) => `psql -h db -U postgres -v ON_ERROR_STOP=1 -Atc "${query}"`;

test('PostgreSQL gives each trial a fresh database and a graded final state', async () => {
  const task = (solution) => ({
    sandbox: { dockerfile: 'db/Dockerfile' },
    services: {
      db: {
        dockerfile: 'db/Dockerfile',
        ready: 'pg_isready -h localhost',
        state: sql("select json_build_object('orders', json_agg(orders)) from orders"),
      },
      seed: {
        dockerfile: 'db/Dockerfile',
        command: sql("create table orders as select generate_series(1, 2) as id, 'paid' as status"),
        ready: sql('select 1 from orders'),
      },
    },
    solution: sql(solution),
    expect: { final_state: { db: { orders: { $contains: { id: 1, status: 'paid back' } } } }, no_other_changes: true },
  });
  // A database that an earlier trial had used would say "paid back back".
  const refund = "update orders set status = status || ' back'";
  const tasks = { right: task(`${refund} where id = 1`), too_many: task(refund), idle: task('select 1') };
  await resultsOf(cli, suiteOf(tasks, { 'db/Dockerfile': POSTGRES }), '--trials', 2, '-j', 2);
  expect((await cli.results()).map(({ task_id, status }) => `${task_id} ${status}`).sort()).toEqual([
    ...Array(2).fill('idle failed'),
    ...Array(2).fill('right passed'),
    ...Array(2).fill('too_many failed'),
  ]);
});

const PYTHON_SHOP = `import json, sys
from pathlib import Path
try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("shop")
refunds: list[str] = []

@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def refunded(order: str) -> bool:
    """Whether an order has been refunded."""
    return order in refunds

@server.tool()
def refund(order: str) -> str:
    """Refunds an order."""
    refunds.append(order)
    Path("state.json").write_text(json.dumps({"refunds": refunds}))
    return "Refunded"

server.run(sys.argv[1])
`;

test("a server on Python's official MCP SDK serves as the tools, over each transport", async () => {
  const shop = {
    files: 'shop',
    install: 'pip install mcp',
    state: 'cat state.json',
    effects: { refund: 'irreversible' },
  };
  const servers = {
    stdio: { ...shop, mcp: 'python3 server.py stdio' },
    http: { ...shop, command: 'python3 server.py streamable-http', mcp: 'http://shop:8000/mcp' },
    sse: { ...shop, command: 'python3 server.py sse', mcp: 'http://shop:8000/sse' },
  };
  const task = (server, second) => ({
    services: { shop: server },
    faults: [{ tool: 'shop.refund', call: 1, kind: 'timeout_after_effect' }],
    solution: [{ 'shop.refund': { order: 'A' } }, { [second]: { order: 'A' } }],
    constraints: { must_call: ['shop.refund'] },
    expect: { final_state: { shop: { refunds: ['A'] } } },
  });
  const tasks = Object.fromEntries(Object.entries(servers).map(([name, each]) => [name, task(each, 'shop.refunded')]));
  const suite = suiteOf({ ...tasks, twice: task(servers.stdio, 'shop.refund') }, { 'shop/server.py': PYTHON_SHOP });
  const results = await resultsOf(cli, suite, '-j', 2);
  expect(statusesOf(results)).toEqual({ stdio: 'passed', http: 'passed', sse: 'passed', twice: 'failed' });
});

test('a root agent installs a Debian package and a Python one, and starts a server as another user', async () => {
  const dockerfile = `FROM passk-default
RUN apt-get update && apt-get install --yes --no-install-recommends --download-only -o Dir::Cache::archives=/opt redis-server
RUN mkdir /opt/tiny && echo 'from setuptools import setup; setup(name="tiny", py_modules=["tiny"])' > /opt/tiny/setup.py && touch /opt/tiny/tiny.py`;
  const task = {
    sandbox: { user: 'root', dockerfile: 'env/Dockerfile' },
    solution: `apt-get install --yes --no-install-recommends /opt/*.deb && pip install --no-index --no-build-isolation /opt/tiny &&
      su redis -s /bin/sh -c 'redis-server --daemonize yes --dir /tmp' && sleep 1`,
    verification: {
      type: 'command',
      keep_processes: true,
      as_agent: true,
      files: { 'check.sh': 'test $(id -u) = 0 && python3 -c "import tiny" && redis-cli ping | grep PONG' },
      command: 'sh check.sh',
    },
  };
  const { install } = await resultsOf(cli, suiteOf({ install: task }, { 'env/Dockerfile': dockerfile }));
  expect(install.status, (await cli.run(['trace', 'latest', 'install'])).stdout).toBe('passed');
});

test('a run whose worker and containers are killed ends with right results and no container', async () => {
  const [id, engine] = [uniqueName('chaos'), await cli.json(['up'])];
  const docker = await connectDocker(engine.docker_host);
  const task = {
    services: { shop: HTTP_SHOP, idle: { command: 'sleep 600' } },
    tools_available: ['shop.refund', 'Bash'],
    solution: [{ 'shop.refund': { order: 'A' } }, { Bash: { command: 'sleep 2' } }],
    expect: { final_state: { shop: { refunds: ['A'] } } },
  };
  const running = async (isService) =>
    (await sandboxesOf(id, engine)).filter(
      ({ State, Labels }) => State === 'running' && 'passk.trial-service' in Labels === isService,
    );
  const killOne = (isService) =>
    until(async () => {
      const [victim] = await running(isService);
      return (
        victim &&
        docker
          .getContainer(victim.Id)
          .kill()
          .then(
            () => true,
            () => false,
          )
      );
    });

  const flags = ['--run-id', id, '--trials', 8, '-j', 2, '--retries', 10];
  const first = cli.start(['run', suiteOf({ t: task }, SHOP_FILES), ...flags]);
  try {
    await killOne(true);
    await killOne(false);
    await until(async () => (await running(true)).length >= 3);
  } finally {
    first.child.kill('SIGKILL');
  }
  await until(async () => (await running(true)).length + (await running(false)).length === 0);
  await cli.run(['resume', id]);
  expect((await cli.results(id)).map(({ status }) => status)).toEqual(Array(8).fill('passed'));
  expect(await sandboxesOf(id, engine)).toEqual([]);
});
