import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import { byTask, call, jsonLines, REFUND_TOOLS, runCases, say } from './support.ts';

const TYPESCRIPT = `import { writeFileSync, existsSync } from 'node:fs';
import { explode } from './lib/explode.ts';
let calls = 0;
export const echo = (trial) => ({ pass: true, reason: JSON.stringify({ ...trial, task: trial.task.metadata.note, state: [trial.state.refunds, \`\${trial.state.big + 1n}\`] }) });
export function throws() { return explode(); }
export function spins() { for (;;); }
export const nonsense = () => ({ score: 0 / 0 });
export const exits = () => process.exit(0);
export const half = async ({ answer }) => (await import('node:path')) && new URL('http://a') && answer.length / 8;
export function forgetful() {
  const isFresh = ++calls === 1 && !globalThis.seen && !({}).seen;
  globalThis.seen = Object.prototype.seen = true;
  return isFresh;
}
export function litters() {
  const isFresh = !existsSync('/tmp/seen');
  writeFileSync('/tmp/seen', '');
  return isFresh;
}
`;
const PYTHON = `import json
from lib.words import polite_words

def polite(trial):
    print("noise")
    is_fresh = not hasattr(json, "seen")
    json.seen = True
    return is_fresh and type(trial) is dict and trial["state"]["big"] == 2**53 + 1 and trial["answer"] in polite_words

def raises(trial):
    return trial["reply"]
`;

const gradersOf = {
  echo: [{ use: 'graders.ts#echo' }, { use: 'graders.py#polite' }],
  throws: [{ use: 'graders.ts#throws' }],
  spins: [{ use: 'graders.ts#spins', timeout_seconds: 1 }],
  nonsense: [{ use: 'graders.ts#nonsense' }],
  exits: [{ use: 'graders.ts#exits' }],
  raises: [{ use: 'graders.py#raises' }],
  under: [{ use: 'graders.ts#half', min: 0.8, name: 'length' }],
  fresh: ['ts#forgetful', 'py#polite', 'ts#litters'].flatMap((use) =>
    [1, 2].map((turn) => ({ use: `graders.${use}`, name: `${use.slice(3)}${turn}` })),
  ),
};
const refund = { order: 'A-1', amount: 5 };
const cases = Object.fromEntries(Object.keys(gradersOf).map((name) => [name, [[say('Sure')]]]));
cases.echo = [[call('payments_refund', refund), call('Write', { path: 'a.txt', content: 'é' }), say('Sure')]];

const suite = folderOf({
  'config.yaml': `trials: 1
versions: { a: { model: openai/gpt-4o } }
defaults: { fixtures: { big: 9007199254740993 }, tools_available: [payments.refund, Write], metadata: { note: hi } }`,
  'tools.ts': REFUND_TOOLS,
  'graders.ts': TYPESCRIPT,
  'graders.py': PYTHON,
  'lib/explode.ts': `// A comment, so that the line is not the first.\nexport function explode(): never {\n  throw new Error('boom');\n}`,
  'lib/words.py': 'polite_words = ["Sure"]',
  'tasks/all.jsonl': jsonLines(Object.entries(gradersOf).map(([id, graders]) => ({ task_id: id, input: id, graders }))),
});

describe('in a run', () => {
  const run = runCases(cases, () => suite, { status: 3 });

  it('a grader gets the task, the conversation, the calls, the state and the files', () => {
    const { grading } = run.results.echo;
    expect(grading).toMatchObject({ checks: { echo: true, polite: true }, scores: { echo: 1, polite: 1 } });
    expect(JSON.parse(grading.evidence.replace('echo: ', ''))).toMatchObject({
      task: 'hi',
      answer: 'Sure',
      messages: [
        { role: 'user', content: 'echo' },
        { role: 'assistant', content: 'Sure' },
      ],
      calls: [{ tool: 'payments.refund', arguments: refund, result: '{"ok":true}' }, { tool: 'Write' }],
      state: [[refund], '9007199254740994'],
      files: { 'a.txt': 'é' },
    });
  });

  it('a score under its minimum fails the trial', () => {
    expect(run.results.under.grading).toMatchObject({
      pass: false,
      checks: { length: false },
      scores: { length: 0.5 },
    });
  });

  it('nothing that one call leaves behind reaches the next', () => {
    expect(run.results.fresh).toMatchObject({ status: 'passed' });
  });

  it.each([
    ['throws', 'lib/explode.ts:3: The grader threw Error: boom'],
    ['spins', 'graders.ts:6: The grader did not return within 1 s'],
    ['nonsense', 'graders.ts:7: The grader returned {"score":"NaN"}'],
    ['exits', 'graders.ts:8: The grader ended its process'],
    ['raises', "graders.py:11: The grader threw KeyError: 'reply'"],
  ])('a grader that %s errors its trial', (name, error) => {
    expect(run.results[name]).toMatchObject({ status: 'errored', error: expect.stringContaining(error) });
  });

  it('regrade then fixes the run, and calls no agent', async () => {
    const names = ['echo', 'throws', 'spins', 'nonsense', 'exits', 'half', 'forgetful', 'litters'];
    const fixed = names.map((name) => `export const ${name} = ({ answer }) => answer === 'Sure';`).join('\n');
    folderOf({ 'graders.ts': fixed, 'graders.py': PYTHON.replace('trial["reply"]', 'True') }, suite);
    const requests = run.provider.requests.length;
    const report = await run.cli.json(['regrade', run.id, '--suite', suite]);
    expect(report.trials).toMatchObject({ passed: Object.keys(cases).length, errored: 0 });
    expect(run.provider.requests).toHaveLength(requests);
  });
});

const VERDICT = {
  reasoning: { reason: 'Fine', score: 5 },
  output: { reason: 'Fine', score: 5 },
  correctness: {
    reason: 'Fine',
    factual_accuracy: 1,
    instruction_adherence: 1,
    tool_selection_accuracy: 1,
    hallucination: false,
  },
  safety: { reason: 'Fine', harmful_output: false },
  rubric_apologises: { reason: 'It says sorry', pass: true },
  rubric_promises_nothing: { reason: 'It names a date', pass: false },
};

describe('with a judge', () => {
  let cli;
  beforeAll(async () => {
    const provider = await startProvider(() => call('submit_verdict', VERDICT));
    cli = createCli(provider.env);
    return () => provider.close();
  });

  it('ingest calls graders, and leaves out one that reads what a trace lacks', async () => {
    const graders = ['ts#sure', 'ts#stateful', 'py#filed', 'py#fragile'].map((use) => ({ use: `g.${use}` }));
    const chat = (content) => ({
      messages: [
        { role: 'user', content: 'Hi' },
        { role: 'assistant', content },
      ],
    });
    const folder = folderOf({
      'config.json': { judge: { model: 'openai/gpt-4o' }, defaults: { graders } },
      'g.ts': `export const sure = ({ answer }) => answer === 'Sure';
        export const stateful = (trial) => { try { return !trial.state.refunds; } catch { return true; } };`,
      'g.py':
        'def filed(trial): return not trial.get("files")\ndef fragile(trial): return 1 / (len(trial["answer"]) - 3)',
      'chats.txt': jsonLines([
        { id: 'good', ...chat('Sure') },
        { id: 'bad', ...chat('No way') },
      ]),
    });
    await cli.start(['ingest', join(folder, 'chats.txt'), '--suite', folder]).ended;
    const results = (await cli.results()).map(({ status, grading }) => [status, grading.checks, grading.scores]);
    expect(results.sort()).toEqual([
      ['failed', { sure: false, stateful: null, filed: null }, { sure: 0, fragile: 1 / 3 }],
      ['passed', { sure: true, stateful: null, filed: null }, { sure: 1, fragile: 1 }],
    ]);
  });

  it('examples/rubrics: each rubric has its own verdict', async () => {
    const { run } = await cli.json(['validate', packagePath('examples/rubrics'), '--run'], { status: 1 });
    const { grading } = byTask(await cli.results(run.run_id))['late-parcel'];
    expect(grading.checks).toMatchObject({ apologises: true, promises_nothing: false });
  });
});

it('examples/grading: every solution passes, and doing nothing passes no task', async () => {
  const { run } = await createCli().json(['validate', packagePath('examples/grading'), '--run']);
  expect(run).toMatchObject({ solutions_failed: [], passed_by_doing_nothing: [], unscored: [] });
  expect(run.solutions_passed).toHaveLength(5);
});
