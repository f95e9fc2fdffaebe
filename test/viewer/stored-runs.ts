import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { packagePath } from '../../core/package-path.ts';
import { pendingResult, trialAt } from '../../core/schemas/plan.ts';
import { keys } from '../../core/store/keys.ts';
import { folderOf } from '../support/cli.ts';
import { madeUpTrace } from '../support/results.ts';
import { seedRun } from '../support/seed-run.ts';

/* Made-up runs, each with what one kind of screen needs. */

const JUDGE = { model: 'local/judge', fingerprint: 'judge' };
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const ANSWER = `**Refunded** in full. <img src=x onerror=alert(1)> [Run](javascript:alert(1))

| Order | Amount |
|---|---|
| A-17 | 49 |

![pixel](http://127.0.0.1:1/p.png)

تم رد المبلغ بالكامل.`;

const fileOf = (path, text, change = 'added') => ({ path, change, bytes: text.length, base64: btoa(text) });

/** `calls` are the fields in which each differs from a plain shell call. */
function traceWith(result, calls, fields = {}) {
  const trace = madeUpTrace(result);
  const [prompt, call, reply] = trace.events;
  const steps = calls.map((each, index) => ({ ...call, result: 'ok', step: index + 1, ...each }));
  return { ...trace, events: [prompt, ...steps, { ...reply, step: steps.at(-1).step + 1 }], ...fields };
}

/** `before` is the baseline of `after`, in which six of eight tasks broke. */
async function seedShop(store, cli) {
  const refund = (amount) => ({ tool: 'refund', arguments: { order: 'A-17', amount } });
  const traceOf = (result) => {
    const passed = result.status === 'passed';
    const changed_files = [fileOf('receipt.txt', `Refunded ${passed ? 49 : 94} dollars\n`)];
    return traceWith(result, passed ? [{}, refund(49)] : [{}, refund(94), { tool: 'email' }], { changed_files });
  };
  const shop = (run_id, system_prompt, git) => ({
    run_id,
    suite: 'shop',
    tasks: 8,
    versions: [{ name: 'current', model: 'local/model', system_prompt }],
    git,
    traceOf,
  });
  await seedRun(store, shop('before', 'Be careful.', { commit: 'a'.repeat(40), branch: 'main', dirty: false }));
  const suite = folderOf({ 'task.json': { input: 'Unused', expect: { answer: { equals: 'x' } } } });
  await cli.json(['baseline', 'pin', 'before', '--suite', suite]);
  await seedRun(store, {
    ...shop('after', 'Be brief.', { commit: 'b'.repeat(40), branch: 'shorter-prompt', dirty: true }),
    baseline: readFileSync(join(suite, 'baseline.json')),
    outcomeOf: ({ task: { task_id }, trial }) => ({
      status: task_id < 'task-2',
      scores: { coverage: 0.5 },
      ...(task_id === 'task-5' &&
        trial === 2 && { evidence: `${'Long. '.repeat(80)}Refunded without approval (twice)` }),
    }),
  });
}

function seedJudged(store) {
  function traceOf(result) {
    const rubric_met = result.status === 'passed';
    Object.assign(result.grading, { rubric_met, judge_reasons: { answer_rubric: 'The judge thinks so.' } });
    return traceWith(result, [{}]);
  }
  return seedRun(store, {
    run_id: 'judged',
    tasks: 4,
    trials: 1,
    judge: JUDGE,
    task: { expect: { answer_rubric: 'Says the refund was made' } },
    outcomeOf: ({ task }) => ({ status: task.task_id < 'task-2', evidence: 'The judge found the rubric unmet' }),
    traceOf,
  });
}

/** Its one trial has a trace, and the judge was down. */
async function seedUnjudged(store) {
  const outcomeOf = () => ({ status: 'errored', error: 'judge: The judge local/judge gave no verdict' });
  const run = await seedRun(store, { run_id: 'unjudged', tasks: 1, trials: 1, judge: JUDGE, outcomeOf });
  const result = pendingResult(run, trialAt(run, 0));
  const fields = { started_at: run.created_at, stop_reason: 'finished', time_seconds: 2 };
  const trace = await store.trials.putTrace(0, 'seeded', traceWith(result, [{}], fields));
  await store.trials.commitRecord(run, 0, { format: 1, trace, result: null, spent_usd: 0 });
}

async function seedDecided(store) {
  await seedRun(store, { run_id: 'decided', decide: true, outcomeOf: ({ trial }) => trial === 0 || 'pending' });
  await store.documents.put(keys.rounds('decided'), { format: 1, rounds: [{ trials: 1, reruns: [] }], ended: true });
}

async function seedRich(store) {
  const blob = await store.suites.putBlob(Buffer.from(PIXEL, 'base64'));
  const passing = Array.from({ length: 2_000 }, (_, index) => `test_${index} passed`);
  function traceOf(result) {
    const http = { method: 'POST', url: 'https://pay.example/refunds', status: 200 };
    const calls = [
      { tool: 'orders.find', result: `{"id":12345678901234567890,"status":"paid","note":"${'long '.repeat(12)}"}` },
      { tool: 'email', arguments: { body: 'Your card 4111 1111 1111 1111 is refunded' } },
      { tool: 'payments.refund', step: 2, parent_id: 'call_1', http },
    ];
    const trace = traceWith(result, calls, {
      answer: ANSWER,
      user_cost_usd: 0.02,
      service_logs: { db: { log: 'database is \u001b[32mready\u001b[0m\n', truncated: false } },
      verifier: {
        passed: false,
        evidence: 'The command exited with status 1',
        output: [...passing, '\u001b[31mFAILED\u001b[0m test_mean', ...passing].join('\n'),
      },
      changed_files: [
        ...Array.from({ length: 800 }, (_, index) => fileOf(`node_modules/lib/${index}.js`, 'x')),
        fileOf('src/mean.py', 'return 2\n', 'modified'),
      ],
    });
    const [prompt, last] = [trace.events[0], trace.events.at(-1)];
    prompt.attachments = [{ name: 'receipt.png', media_type: 'image/png', blob }];
    const parts = [
      { type: 'reasoning', text: 'The order must be found first.' },
      { type: 'text', text: ANSWER },
    ];
    Object.assign(last, { asked_model: 'gpt-6', answered_by: 'model-0613', reply: { parts, finish: 'stop' } });
    result.grading.failures = [
      { check: 'leakage', step: 2, evidence: 'Step 2: email was given entry 1 of must_not_reveal' },
    ];
    return trace;
  }
  const task = {
    files: { text: { 'src/mean.py': 'return 1\n' } },
    verification: { type: 'command', command: 'pytest -q' },
    constraints: { must_not_reveal: ['4111111111111111'] },
  };
  const outcome = {
    status: false,
    checks: { leakage: false },
    scores: { coverage: 0.25 },
    metrics: { user_cost_usd: 0.02 },
  };
  await seedRun(store, { run_id: 'rich', tasks: 1, trials: 1, task, outcomeOf: () => outcome, traceOf });
}

function seedIngested(store) {
  function traceOf(result) {
    const trace = traceWith(result, [{}], { origin: 'production', started_at: '2026-01-02T12:00:00Z' });
    trace.events[0].text = 'Where is my order?';
    return trace;
  }
  const outcomeOf = () => ({ status: 'passed', checks: { steps: true, leakage: null } });
  return seedRun(store, { run_id: 'ingested', kind: 'ingest', tasks: ['0af7651916cd'], trials: 1, outcomeOf, traceOf });
}

function seedRecorded(store) {
  const traceOf = ({ task_id }) =>
    JSON.parse(readFileSync(packagePath(`test/fixtures/traces/${task_id}.json`), 'utf8'));
  const text = {
    'mean.py': 'def mean(xs):\n    return sum(xs) / (len(xs) + 1)\n',
    'run.sh': 'echo hi\n',
    'notes.txt': 'one\ntwo\n',
  };
  const tasks = ['claude-code', 'real-model'];
  return seedRun(store, {
    run_id: 'recorded',
    tasks,
    trials: 1,
    task: { files: { text } },
    outcomeOf: () => false,
    traceOf,
  });
}

export function seedAll(store, cli) {
  return Promise.all(
    [seedShop, seedJudged, seedUnjudged, seedDecided, seedRich, seedIngested, seedRecorded].map((seed) =>
      seed(store, cli),
    ),
  );
}

/** So many like runs of the suite `nightly`, and then three that are not like them. */
export async function seedTrend(store, nights) {
  const like = Array.from({ length: nights }, (_, night) => ({ run_id: `night-${night}` }));
  const unlike = [
    { run_id: 'one-task', tasks: 1, unselected: ['task-1'] },
    { run_id: 'one-trial', trials: 1 },
    { run_id: 'regraded', kind: 'regrade', source_run_id: 'night-0' },
  ];
  await pLimit(8).map([...like, ...unlike], (run, day) => {
    const created_at = new Date(Date.UTC(2026, 0, 1 + day)).toISOString();
    return seedRun(store, { suite: 'nightly', tasks: 2, trials: 2, traced: 0, created_at, ...run });
  });
}
