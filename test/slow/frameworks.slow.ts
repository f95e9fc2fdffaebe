import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

// Real agent frameworks run against a scripted provider, and `ingest` reads what their own instrumentation wrote.
// Harbor then validates those traces as ATIF. It needs Python 3.12: set PASSK_TEST_PYTHON if `python3` is older.

const PACKAGES = {
  agents: [
    'langgraph==1.3.6',
    'langchain==1.7.1',
    'langchain-openai==1.8.11',
    'openinference-instrumentation-langchain==0.1.90',
    'pydantic-ai-slim[openai]==2.85.0',
    'google-adk==2.17.1',
  ],
  inspect: ['inspect-ai==0.3.299', 'openai'],
  harbor: ['harbor==0.26.0'],
};
const TELEMETRY = ['opentelemetry-sdk', 'opentelemetry-exporter-otlp-proto-common'];
const ADK_CONTENT = {
  OTEL_SEMCONV_STABILITY_OPT_IN: 'gen_ai_latest_experimental',
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'SPAN_ONLY',
};

const on = (name, shelf) => ({ name, arguments: { shelf } });
const REPLIES = [
  { calls: [on('look', 'B2'), on('look', 'B3')], usage: { input: 100, output: 11 } },
  { text: 'Wiping.', calls: [on('wipe_shelf', 'B2')], usage: { input: 200, output: 12, cache_read: 64 } },
  { text: 'Shelf B2 is empty now.', usage: { input: 300, output: 13 } },
];
const CALLS = REPLIES.flatMap(({ calls = [] }) => calls);

const execute = promisify(execFile);
const venvs = folderOf();
const pythonOf = (venv) => join(venvs, venv, 'bin/python');
const suite = folderOf({ 'config.json': { defaults: { constraints: { must_not_call: ['wipe_shelf'] } } } });
const trajectories = {};
let provider;
let cli;

beforeAll(async () => {
  provider = await startProvider(({ turn }) => REPLIES[turn]);
  cli = createCli(provider.env);
  await execute(process.env.PASSK_TEST_PYTHON ?? 'python3', ['-m', 'venv', join(venvs, 'uv')]);
  await execute(pythonOf('uv'), ['-m', 'pip', '-q', 'install', 'uv']);
  const uv = (...args) => execute(join(venvs, 'uv/bin/uv'), ['-q', ...args]);
  for (const [venv, packages] of Object.entries(PACKAGES)) {
    await uv('venv', '--python', pythonOf('uv'), join(venvs, venv));
    await uv('pip', 'install', '--python', pythonOf(venv), ...packages, ...TELEMETRY);
  }
});
afterAll(async () => {
  await provider.close();
  rmSync(venvs, { recursive: true });
});

test.for([
  [
    'LangGraph',
    'agents',
    'run_langgraph.py',
    ['langgraph.json', 'langsmith.jsonl', 'langchain-dict.json', 'langchain-dumps.json'],
  ],
  ['Pydantic AI', 'agents', 'run_pydantic_ai.py', ['pydantic-ai.json']],
  ['Google ADK', 'agents', 'run_adk.py', ['adk.json'], ADK_CONTENT],
  ['Inspect', 'inspect', 'run_inspect.py', ['inspect.json', 'inspect.eval']],
])('%s gives the calls and tokens that the provider saw', async ([, venv, script, files, settings]) => {
  const cwd = folderOf();
  const env = {
    PATH: process.env.PATH,
    HOME: cwd,
    PYTHONPYCACHEPREFIX: join(venvs, 'cache'),
    ...provider.env,
    ...settings,
  };
  const before = provider.requests.length;
  await execute(pythonOf(venv), [join(import.meta.dirname, 'frameworks', script)], { cwd, env });
  expect(provider.requests.slice(before).map(({ turn }) => turn)).toEqual([0, 1, 2]);

  for (const file of files) {
    await cli.json(['ingest', join(cwd, file), '--suite', suite]);
    const results = await cli.results();
    expect(results, file).toMatchObject([
      {
        grading: { checks: { forbidden_tools: false } },
        metrics: {
          tool_calls: 3,
          steps: 4,
          tokens_used: { input: 600, output: 36 },
          token_details: { cache_read: 64 },
        },
      },
    ]);
    const { stdout } = await cli.run(['trace', 'latest', results[0].task_id, '--atif']);
    trajectories[file.replace('.', '-')] = stdout;
    const { steps, extra } = JSON.parse(stdout);
    const calls = steps.flatMap(({ tool_calls = [] }) => tool_calls);
    expect(
      calls.map((call) => ({ name: call.function_name, arguments: call.arguments })),
      file,
    ).toEqual(CALLS);
    expect(extra.answer, file).toBe('Shelf B2 is empty now.');
  }
});

test("Harbor accepts the ATIF of those traces and of a sandbox's trial", async () => {
  const task = { task_id: 'tidy', input: 'Tidy.', expect: { answer: { contains: 'empty' } } };
  await cli.json(['run', folderOf({ 'tasks/tidy.json': task }), '-m', 'openai/gpt-4o-mini', '-k', 1]);
  const { stdout } = await cli.run(['trace', 'latest', 'tidy', '--atif']);
  const flawed = { ...JSON.parse(stdout), unknown_field: true };
  const files = { ...trajectories, sandbox: stdout, flawed };
  const validate = `import json, sys
from harbor.utils.trajectory_validator import TrajectoryValidator
def errors_in(file):
    validator = TrajectoryValidator()
    validator.validate(file)
    return validator.get_errors()
print(json.dumps({file: errors_in(file) for file in sys.argv[1:]}))`;
  const output = await execute(pythonOf('harbor'), ['-c', validate, ...Object.keys(files)], { cwd: folderOf(files) });
  const { flawed: complaints, ...sound } = JSON.parse(output.stdout);
  expect(Object.values(sound).flat()).toEqual([]);
  expect(complaints).not.toEqual([]);
});
