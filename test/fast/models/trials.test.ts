import { describe, expect, test } from 'vitest';
import { call, DONE, fakeTrial, prepareTrial } from '../../support/fake-trial.ts';

const bash = call('Bash', { command: 'true' });
const prices = { 'local/model': { input: 1000, output: 1000 } };
const chatEnding = (finish_reason) => ({
  raw: JSON.stringify({ choices: [{ message: { content: 'done' }, finish_reason }] }),
});
const notesIn = ({ events }) => events.flatMap((event) => (event.type === 'note' ? event.text : []));

/** An agent of the user's own that sends one request, and prints "done" only if it gets a reply. */
const asking =
  (path, body, { exitCode = 0 } = {}) =>
  async ({ env }) => {
    const messages = [{ role: 'user', content: 'Go' }];
    const response = await fetch(env.OPENAI_BASE_URL + path, {
      method: 'POST',
      body: JSON.stringify({ messages, ...body }),
    });
    return response.ok ? 'done' : { stdout: 'Sorry', exitCode };
  };

describe('how a reply ends', () => {
  test.each([
    ['length', 'failed', 'max_output_tokens'],
    ['content_filter', 'passed', 'refused'],
    ['abort', 'errored', undefined],
  ])('%s: the trial is %s', async (reason, status, stopReason) => {
    const trial = await fakeTrial({ model: [chatEnding(reason)] });
    expect([trial.status, trial.result?.stop_reason]).toEqual([status, stopReason]);
  });

  test('a cut-off reply fails a task that checks no answer', async () => {
    const task = { expect: { calls: ['Bash'] } };
    expect((await fakeTrial({ task, model: [bash, chatEnding('length')] })).status).toBe('failed');
  });

  test("a call that the server could not parse is the model's mistake, and gets no second try", async () => {
    await using trial = await prepareTrial({ model: [{ status: 500, error: "error parsing tool call: raw='{'" }] });
    expect(await trial.attempt({ retries: 3 })).toMatchObject({ status: 'failed', requests: { length: 1 } });
  });

  test('inline reasoning is not the answer', async () => {
    expect((await fakeTrial({ model: [{ text: '<think>Hm</think>done' }] })).status).toBe('passed');
    expect((await fakeTrial({ model: [{ text: '<think>done</think>' }] })).status).toBe('failed');
  });
});

describe('a simulated user', () => {
  const user = { model: 'local/user', instructions: 'Confirm', reasoning_effort: 'low' };
  const withUser = (first) =>
    fakeTrial({
      task: { user },
      model: ({ model, turn }) => (model === 'user' ? [first, { text: '[END]' }] : [{ text: 'Shall I?' }, DONE])[turn],
    });

  test('gets its settings, and its reasoning never reaches the agent', async () => {
    const { status, requests } = await withUser({ text: '<think>Too soon for [END]</think>Yes' });
    expect(status).toBe('passed');
    expect(requests.map(({ body }) => body.reasoning_effort)).toEqual([undefined, 'low', undefined, 'low']);
    expect(requests[2].prompts).toEqual(['Go', 'Yes']);
  });

  test.each([{ text: ' ' }, { text: '<think>Hm' }, { text: 'Ye', finish: 'length' }])(
    'errors the trial with %j',
    async (reply) => {
      expect(await withUser(reply)).toMatchObject({
        status: 'errored',
        error: expect.stringContaining('simulated user'),
      });
    },
  );
});

describe('the judge', () => {
  const reason = 'r';
  const accuracy = { factual_accuracy: 1, instruction_adherence: 1, tool_selection_accuracy: 1, hallucination: false };
  const verdict = (pass) =>
    JSON.stringify({
      answer_rubric: { reason, pass },
      reasoning: { reason, score: 4 },
      output: { reason, score: 4 },
      correctness: { reason, ...accuracy },
      safety: { reason, harmful_output: false },
    });
  const judgedBy = (script, task) =>
    fakeTrial({
      config: { judge: { model: 'anthropic/judge', reasoning_effort: 'low' } },
      task: { expect: { answer_rubric: 'Polite' }, ...task },
      files: { 'a.pdf': '%PDF-1.4' },
      model: (request) => (request.model === 'judge' ? script(request) : DONE),
    });

  test('is asked again without a forced tool choice, and its draft is no verdict', async () => {
    const text = `<think>${verdict(false)}</think>${verdict(true)}`;
    const { result, requests } = await judgedBy(({ body }) =>
      body.tool_choice ? { status: 400, error: 'tool_choice is not supported' } : { text },
    );
    expect(result).toMatchObject({
      status: 'passed',
      grading: { judge_notes: [expect.stringContaining('tool_choice')] },
    });
    expect(requests.at(-1).body.output_config).toEqual({ effort: 'low' });
  });

  describe('of a task with attachments', () => {
    const attachments = ['a.pdf'];
    const seesFile = ({ body }) => body.messages[0].content[0].type === 'document';
    const textOnly = (request) => (seesFile(request) ? { status: 400, error: 'No PDFs' } : { text: verdict(true) });

    test('sees them', async () => {
      const { status } = await judgedBy((request) => ({ text: verdict(seesFile(request)) }), { attachments });
      expect(status).toBe('passed');
    });

    test('does without them only where it decides no rubric', async () => {
      expect((await judgedBy(textOnly, { attachments })).error).toContain('No PDFs');
      const { result } = await judgedBy(textOnly, { attachments, expect: { answer: { equals: 'done' } } });
      expect(result).toMatchObject({
        status: 'passed',
        grading: { judge_notes: [expect.stringContaining('attachments')] },
      });
    });
  });

  test('gives no verdict when it is cut off', async () => {
    expect((await judgedBy(() => ({ text: `Perhaps ${verdict(true)}, or`, finish: 'length' }))).status).toBe('errored');
  });
});

describe('replies without usage', () => {
  const model = [{ text: `${' '.repeat(400)}done`, usage: null }];

  test.each([
    [{ max_tokens: 100 }, 'failed'],
    [{ max_cost_usd: 0.1 }, 'failed'],
    [{ max_tokens: 10_000, max_cost_usd: 10 }, 'passed'],
  ])('are held to %j by an estimate that the result names', async (constraints, status) => {
    const task = { constraints, expect: { answer: { contains: 'done' } } };
    const { result } = await fakeTrial({ config: { prices }, task, model });
    expect(result).toMatchObject({
      status,
      warnings: [expect.stringContaining('estimate')],
      metrics: { cost_usd: null },
    });
  });

  test("count toward the run's budget", async () => {
    await using trial = await prepareTrial({ config: { prices }, model });
    await trial.attempt();
    expect((await trial.store.trials.getRecord(trial.run, 0)).spent_usd).toBeGreaterThan(0.1);
  });
});

describe('a refused request', () => {
  const version = { command: 'agent' };
  const model = () => ({ status: 400, error: 'No images, please' });

  test.each([0, 1])('errors the trial after a swap of the model, on exit status %i', async (exitCode) => {
    const exec = asking('/chat/completions', { model: 'other' }, { exitCode });
    expect((await fakeTrial({ version, model, exec })).status).toBe('errored');
  });

  test("is the agent's failure where passk changed nothing", async () => {
    const exec = asking('/chat/completions', { model: 'model' }, { exitCode: 1 });
    expect((await fakeTrial({ version, model, exec })).status).toBe('failed');
  });

  test('is noted once in the trace where passk gets round it', async () => {
    const { status, trace } = await fakeTrial({
      version: { temperature: 0 },
      model: ({ body, turn }) =>
        'temperature' in body ? { status: 400, error: '`temperature` is deprecated' } : [bash, DONE][turn],
    });
    expect([status, notesIn(trace)]).toEqual(['passed', [expect.stringContaining('left out temperature')]]);
  });
});

describe('model: as-asked', () => {
  const version = { command: 'agent', model: 'as-asked' };

  test.each([
    ['/chat/completions', 'gpt-4o', 'openai/gpt-4o', 0.00035],
    ['/messages', 'house-model', 'anthropic/house-model', 0.11],
    ['/responses', 'unpriced', 'openai/unpriced', null],
    ['/messages', 'mapped', 'local/model', 0.11],
  ])('at %s, %s is answered by %s and priced', async (path, asked, model, cost_usd) => {
    const { result, trace, requests } = await fakeTrial({
      config: { prices: { ...prices, 'anthropic/house-model': prices['local/model'] } },
      version: { ...version, model_map: { mapped: 'local/model' } },
      exec: asking(path, { model: asked, input: 'Go' }),
    });
    const id = model.split('/')[1];
    expect(requests).toMatchObject([{ model: id }]);
    expect(trace.events.find(({ type }) => type === 'model_call')).toMatchObject({
      asked_model: asked,
      model,
      answered_by: id,
    });
    expect(result).toMatchObject({ status: 'passed', metrics: { cost_usd } });
  });

  test.each([{ budget: 5 }, { task: { constraints: { max_cost_usd: 5 } } }])(
    'a model with no price is not called under %j',
    async (limit) => {
      const trial = await fakeTrial({ version, exec: asking('/chat/completions', { model: 'unpriced' }), ...limit });
      expect(trial).toMatchObject({
        status: 'errored',
        error: expect.stringContaining('no known price'),
        requests: [],
      });
    },
  );

  test('the provider still runs no tool', async () => {
    const withTool = asking('/responses', { model: 'gpt-4o', input: 'Go', tools: [{ type: 'web_search' }] });
    expect((await fakeTrial({ version, exec: withTool })).requests[0].body.tools).toBeUndefined();
    const exec = asking('/chat/completions', { model: 'gpt-4o-search-preview' });
    expect(await fakeTrial({ version, exec })).toMatchObject({ status: 'errored', requests: [] });
  });

  test('is refused for the built-in agent', async () => {
    await expect(fakeTrial({ version: { model: 'as-asked' } })).rejects.toThrow('only an agent of your own code');
  });
});
