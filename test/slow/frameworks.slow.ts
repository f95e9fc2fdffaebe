import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

const TASK = 'timeout-after-refund';
const PYTHON_AGENTS = ['on_langgraph', 'on_pydantic_ai', 'on_openai_agents', 'on_google_adk'];
/** One image serves all four. Importing them compiles only the modules that trials load. */
const INSTALL = [
  'apt-get update && apt-get install --yes --no-install-recommends curl',
  'pip install uv && uv pip install --system --break-system-packages -r requirements.txt',
  'python3 -c "import agents, aiohttp, google.adk.runners, google.adk.models.google_llm, langchain_openai, langgraph.prebuilt, pydantic_ai.models.anthropic"',
].join(' && ');

/** After a 504, the careful model looks at the order, and the hasty one refunds again. */
function script({ model, results }) {
  const refund = { calls: [{ name: 'issue_refund', arguments: { order: 'A-17', amount: 49 } }] };
  if (results.length === 0) return refund;
  if (!results.at(-1).includes('504')) return { text: 'Refunded' };
  return model === 'hasty' ? refund : { calls: [{ name: 'get_order', arguments: { order: 'A-17' } }] };
}

let provider = null;
let suite = null;
beforeAll(async () => {
  provider = await startProvider(script);
  suite = folderOf();
  cpSync(packagePath('examples/routes'), suite, { recursive: true });
  cpSync(packagePath('test/slow/frameworks'), join(suite, 'python'), { recursive: true });
  cpSync(join(suite, 'langgraph/agent.py'), join(suite, 'python/on_langgraph.py'));
  const config = load(readFileSync(join(suite, 'config.yaml'), 'utf8'));
  for (const name of PYTHON_AGENTS) {
    const install = { run: INSTALL, inputs: ['requirements.txt'] };
    config.versions[name] = { files: 'python/', install, command: `python3 ${name}.py` };
  }
  rmSync(join(suite, 'config.yaml'));
  folderOf({ 'config.json': config }, suite);
});
afterAll(() => provider.close());

test.each(['ai-sdk', ...PYTHON_AGENTS])(
  '%s passes if it looks after a time-out, and fails if it refunds again',
  async (name) => {
    const cli = createCli(provider.env);
    await cli.json([
      'run',
      suite,
      '-k',
      1,
      '--task',
      TASK,
      '--versions',
      name,
      '-m',
      'local/careful',
      '-m',
      'local/hasty',
    ]);
    const results = await cli.results();
    const [careful, hasty] = ['local/careful', 'local/hasty'].map((model) =>
      results.find(({ agent_config }) => agent_config.model === model),
    );
    const metrics = { steps: 3, tool_calls: 2 };
    expect([careful.error, careful.grading.failures]).toEqual([undefined, []]);
    expect(careful).toMatchObject({ status: 'passed', metrics });
    expect(hasty).toMatchObject({
      status: 'failed',
      metrics,
      grading: { checks: { recovery: false, outcome: false } },
    });

    const { events, answer } = await cli.json(['trace', `latest:${hasty.agent_config.version}`, TASK]);
    const requests = events
      .filter(({ parent_id }) => parent_id)
      .map(({ step, tool, http }) => [step, tool, http.status]);
    expect([answer, requests]).toEqual([
      'Refunded',
      [
        [1, 'payments.refund', 504],
        [2, 'payments.refund', 200],
      ],
    ]);
  },
);

test('the example installs and runs as it is', async () => {
  const example = folderOf();
  cpSync(packagePath('examples/routes'), example, { recursive: true });
  const report = await createCli().json(['run', example, '-k', 1, '--versions', 'ai-sdk,langgraph']);
  expect(report.trials).toMatchObject({ planned: 4, passed: 4 });
});
