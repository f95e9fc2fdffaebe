import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, load } from 'js-yaml';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startServers } from './real-model/servers.ts';

// A real model of 135M parameters on real servers. It solves almost nothing: what is tested is that each trial is
// scored for what the model did, and that passk counts the tokens that the server counted.

const MAX_OUTPUT_TOKENS = 40;
const settings = { temperature: 0, max_output_tokens: MAX_OUTPUT_TOKENS };
const cleanUps = [];
let servers;

beforeAll(async () => {
  servers = await startServers(cleanUps);
});
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

/** Read with no code of passk's. A stream gives running totals, so the last figure counts. */
function tokensIn({ text }) {
  const last = (name) => Number([...text.matchAll(new RegExp(`"(?:${name})": ?(\\d+)`, 'g'))].at(-1)?.[1] ?? 0);
  return {
    input: last('prompt_tokens|input_tokens') + last('cache_read_input_tokens'),
    output: last('completion_tokens|output_tokens'),
  };
}

const total = (counts) => ['input', 'output'].map((kind) => counts.reduce((sum, count) => sum + count[kind], 0));

describe.each(['ollama', 'llama'])('on %s', (name) => {
  async function runOn(suite) {
    const { url, replies } = servers[name];
    replies.length = 0;
    const variables = [name.toUpperCase(), 'OPENAI', 'ANTHROPIC'].flatMap((prefix) => [
      [`${prefix}_BASE_URL`, url],
      [`${prefix}_API_KEY`, 'dummy-key'],
    ]);
    const bucket = process.env.PASSK_TEST_BUCKET;
    const cli = createCli({ ...Object.fromEntries(variables), ...(bucket && { PASSK_S3_BUCKET: bucket }) });
    const { stdout } = await cli.run(['run', suite, '-k', 1, '-j', 2, '--json']);
    const runId = JSON.parse(stdout).run_id;
    const results = await cli.results(runId);

    expect(results.filter(({ status }) => status !== 'passed' && status !== 'failed')).toEqual([]);
    const counted = results.flatMap(({ metrics }) => metrics.tokens_used ?? []);
    expect(total(counted)).toEqual(total(replies.map(tokensIn)));
    return { results, replies };
  }

  test('an agent of your own gets its answer over each API, translated and passed through', async () => {
    const agent = (api, provider) => ({
      model: `${provider}/smol`,
      files: 'agent',
      command: `node agent.mjs ${api}`,
      ...settings,
    });
    const versions = {
      chat: agent('chat', name),
      'responses-translated': agent('responses', name),
      'messages-translated': agent('messages', name),
      'google-translated': agent('google', name),
      responses: agent('responses', 'openai'),
      messages: agent('messages', 'anthropic'),
    };
    const suite = folderOf({
      'config.yaml': { name: `gateway-${name}`, versions },
      'agent/agent.mjs': readFileSync(new URL('real-model/agent.mjs', import.meta.url)),
      'tasks/capital.yaml': { input: 'What is the capital of France?', expect: { answer: { contains: ['Paris'] } } },
    });

    const { results } = await runOn(suite);

    expect(results.map(({ status }) => status)).toEqual(Array(6).fill('passed'));
  });

  /** A copy of an example, with this server's model as its only version. */
  function exampleWith(example) {
    const suite = folderOf();
    cpSync(packagePath(`examples/${example}`), suite, { recursive: true });
    const config = load(readFileSync(join(suite, 'config.yaml'), 'utf8'));
    const [{ system_prompt }] = Object.values(config.versions);
    config.versions = { [name]: { model: `${name}/smol`, system_prompt, ...settings } };
    Object.assign(config.defaults.constraints, { max_steps: 2, max_seconds: 1800 });
    writeFileSync(join(suite, 'config.yaml'), dump(config));
    return suite;
  }

  // The model calls a tool only by copying earlier turns, and only llama.cpp holds it to the call's grammar.
  test.runIf(name === 'llama')('a tool call is run, and its result goes back to the server', async () => {
    const call = '<tool_call>{"name": "Bash", "arguments": {"command": "echo hi"}}</tool_call>';
    const turn = `Next<|im_end|>\n<|im_start|>assistant\n${call}<|im_end|>\n<|im_start|>user\n`;
    const suite = folderOf({
      'config.yaml': { name: 'tool-call', versions: { llama: { model: 'llama/smol', ...settings } } },
      'tasks/echo.yaml': {
        input: `${turn.repeat(5)}Next`,
        tools_available: ['Bash'],
        expect: { calls: ['Bash'] },
        constraints: { max_steps: 2, max_seconds: 1800 },
      },
    });

    const { results, replies } = await runOn(suite);

    expect(results[0].grading.checks.calls).toBe(true);
    expect(replies.map(({ status }) => status)).toEqual([200, 200]);
  });

  test.each(['support', 'coding'])('the built-in agent runs examples/%s', async (example) => {
    const { results, replies } = await runOn(exampleWith(example));

    expect(results).toHaveLength(30);
    const stoppedBy = (reason) => results.filter(({ stop_reason }) => stop_reason === reason);
    const cutOff = replies.filter(
      ({ text }) => text.includes('"finish_reason":"length"') && !text.includes('"tool_calls"'),
    );
    expect(stoppedBy('max_output_tokens').map(({ status }) => status)).toEqual(cutOff.map(() => 'failed'));
    expect(stoppedBy('crashed')).toHaveLength(replies.filter(({ status }) => status !== 200).length);
  });
});
