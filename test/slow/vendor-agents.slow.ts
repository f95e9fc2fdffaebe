import { cpSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { REFUND_TOOLS } from '../own-agents/refunds.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

const MODELS = ['openai/gpt-5', 'anthropic/claude-sonnet-4-6', 'local/qwen3'];
const prices = Object.fromEntries([...MODELS, 'local/gpt-5.5'].map((model) => [model, { input: 10, output: 100 }]));
const CALL_COST_USD = 0.002;
const WRITE = 'echo hello > hello.txt';
const PATCH = '*** Begin Patch\n*** Add File: hello.txt\n+hello\n*** End Patch\n';

const SDK_AGENT = `
import { execSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { Agent, MCPServerStreamableHttp, run, tool } from '@openai/agents';
import { z } from 'zod';

const passk = new MCPServerStreamableHttp({ url: process.env.PASSK_MCP_URL, name: 'passk' });
await passk.connect();
const bash = tool({
  name: 'Bash', description: 'Run a command', parameters: z.object({ command: z.string() }),
  execute: ({ command }) => String(execSync(command)),
});
const agent = new Agent({ name: 'Clerk', instructions: 'Be brief', tools: [bash], mcpServers: [passk] });
const result = await run(agent, await text(process.stdin), { stream: true });
await result.completed;
console.log(result.finalOutput);
await passk.close();
`;

/** Writes a file with the agent's own tool, finds the suite's tool if need be, calls it, and answers. */
function script({ api, tools, results, body }) {
  const sent = JSON.stringify(body.messages ?? body.input);
  if (results.length === 0) {
    if (tools.includes('apply_patch')) return { calls: [{ name: 'apply_patch', arguments: { input: PATCH } }] };
    const call = tools.includes('Bash')
      ? { name: 'Bash', arguments: { command: WRITE } }
      : { name: 'exec_command', arguments: { cmd: WRITE } };
    return { calls: [call] };
  }
  if (sent.includes('ORDER-7')) return { text: sent.includes('Thank you') ? 'You are welcome' : 'Refunded' };
  const name = tools.find((offered) => offered.endsWith('payments_refund'));
  if (!name) return { calls: [{ name: 'tool_search', arguments: { query: 'refund' } }] };
  const namespace = api === 'openai-responses' && tools.includes('exec_command') ? 'mcp__passk' : undefined;
  return { calls: [{ name, namespace, arguments: { order: 'ORDER-7' } }] };
}

let provider = null;
beforeAll(async () => {
  provider = await startProvider(script);
});
afterAll(() => provider.close());

async function runWith(version, models, task = {}) {
  const suite = folderOf({
    'config.json': { versions: { mine: { model: models[0], ...version } }, prices },
    'agent/agent.mjs': SDK_AGENT,
    'tools.ts': REFUND_TOOLS,
    'tasks/refund.json': {
      input: 'Write hello.txt, then refund the order.',
      expect: { final_state: { refunds: [{ order: 'ORDER-7' }] }, answer: { equals: 'Refunded' } },
      verification: { type: 'command', command: 'grep -qx hello hello.txt' },
      constraints: { must_call: ['payments.refund'], max_seconds: 300 },
      ...task,
    },
  });
  const cli = createCli(provider.env);
  await cli.json(['run', suite, '-k', 1, ...models.flatMap((model) => ['-m', model])]);
  return cli.results();
}

/** A passed trial in which every model call was one step. */
function passedIn(steps, toolCalls) {
  const tokens_used = { input: 100 * steps, output: 10 * steps };
  const cost_usd = expect.closeTo(CALL_COST_USD * steps, 9);
  return { status: 'passed', metrics: { steps, tool_calls: toolCalls, tokens_used, cost_usd } };
}

test.each(['claude-code', 'codex'])('%s takes two user turns with a model of each kind', async (agent) => {
  const task = {
    user: { replies: ['Thank you'] },
    expect: { final_state: { refunds: [{ order: 'ORDER-7' }] }, answer: { equals: 'You are welcome' } },
  };
  expect(await runWith({ agent }, MODELS, task)).toMatchObject(MODELS.map(() => passedIn(4, 2)));
});

test("Codex's free-text patch tool and its tool search work over Chat Completions", async () => {
  expect(await runWith({ agent: 'codex' }, ['local/gpt-5.5'])).toMatchObject([passedIn(4, 3)]);
});

test('an agent on @openai/agents works with a model of each kind', async () => {
  const install = 'npm init --yes && npm install @openai/agents@0.20.0 zod@4';
  const version = { install, files: 'agent/', command: 'node agent.mjs' };
  expect(await runWith(version, MODELS)).toMatchObject(MODELS.map(() => passedIn(3, 2)));
});

test('the TypeScript example installs and runs as it is', async () => {
  const suite = folderOf();
  cpSync(packagePath('examples/own-agents'), suite, { recursive: true });
  const report = await createCli().json(['run', suite, '--versions', 'typescript']);
  expect(report.trials).toMatchObject({ planned: 3, passed: 3 });
});
