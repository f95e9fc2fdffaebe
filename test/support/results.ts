import { pendingResult, trialsOf } from '../../core/schemas/plan.ts';
import { UNMEASURED } from '../../core/schemas/result.ts';

/** A run as it is frozen, made up. Versions may be names, and tasks may be ids or a count. */
export function madeUpRun({ versions = ['current'], tasks = 3, trials = 3, suite = 'made-up', ...rest } = {}) {
  const listed = typeof tasks === 'number' ? Array.from({ length: tasks }, (_, index) => `task-${index}`) : tasks;
  const runTask = (task) => ({ trials, difficulty: null, category: null, tags: [], fingerprint: 'same', ...task });
  return {
    format: 1,
    run_id: 'made-up',
    created_at: new Date().toISOString(),
    kind: 'run',
    source_run_id: null,
    suite: { name: suite, hash: '0'.repeat(64), results_file: null },
    versions: versions.map((each) => (typeof each === 'string' ? { name: each, model: 'local/model' } : each)),
    tasks: listed.map((task) => runTask(typeof task === 'string' ? { task_id: task } : task)),
    shard_size: 500,
    tools: [],
    images: {},
    prices: {},
    judge: null,
    baseline: null,
    thresholds: {},
    weights: {},
    ...rest,
  };
}

/**
 * An entry for each planned trial. `outcomeOf({ task, version, trial, index })` gives true or false, a status, or
 * `{ status, metrics, checks, scores, stop_reason, evidence, error, warnings, spent_usd }`. A scored trial costs a cent and
 * takes two seconds unless its `metrics` say otherwise.
 */
export function madeUpEntries(run, outcomeOf = () => true, planned = trialsOf(run)) {
  return planned.map((trial) => {
    const given = outcomeOf(trial);
    const outcome = typeof given === 'object' ? given : { status: given };
    const status = { true: 'passed', false: 'failed' }[outcome.status] ?? outcome.status;
    const result = resultOf(pendingResult(run, trial), status, outcome);
    return { index: trial.index, trace: null, spent_usd: outcome.spent_usd ?? result.metrics.cost_usd ?? 0, result };
  });
}

function resultOf(pending, status, outcome) {
  if (status === 'pending') return pending;
  if (status === 'errored') return { ...pending, status, error: outcome.error ?? 'provider: overloaded' };
  const pass = status === 'passed';
  const checks = outcome.checks ?? { outcome: pass };
  const evidence = outcome.evidence ?? (pass ? 'All checks hold' : 'Expected 42, got 41');
  const failures = Object.keys(checks).flatMap((check) =>
    checks[check] === false ? { check, step: 1, evidence } : [],
  );
  return {
    ...pending,
    timestamp: '2026-01-01T00:00:00.000Z',
    status,
    stop_reason: outcome.stop_reason ?? 'finished',
    metrics: {
      ...UNMEASURED,
      completed: pass,
      first_attempt: pass,
      time_seconds: 2,
      cost_usd: 0.01,
      tokens_used: { input: 900, output: 100 },
      tool_calls: 1,
      steps: 2,
      ...outcome.metrics,
    },
    grading: { method: 'code', pass, evidence, checks, failures, scores: outcome.scores },
    warnings: outcome.warnings,
  };
}

/** A short trace that goes with a scored result: a prompt, one tool call and an answer. */
export function madeUpTrace(result) {
  const call = { type: 'tool_call', at: 0.5, seconds: 0.1, step: 1, id: 'call_1', tool: 'Bash', cost_usd: 0 };
  const metered = { usage: null, raw_usage: null, cost_usd: result.metrics.cost_usd, request_hash: null };
  const reply = { parts: [{ type: 'text', text: 'Done.' }], finish: 'stop' };
  return {
    format: 1,
    run_id: result.run_id,
    task_id: result.task_id,
    version: result.agent_config.version,
    trial: result.trial,
    origin: 'sandbox',
    started_at: result.timestamp,
    time_seconds: result.metrics.time_seconds,
    events: [
      { type: 'message', role: 'user', text: `Do ${result.task_id}`, at: 0 },
      {
        ...call,
        arguments: { command: 'cat answer' },
        result: result.grading.evidence,
        outcome: 'ok',
        effect: 'write',
        applied: true,
        approved: null,
        fault: null,
      },
      { type: 'model_call', at: 1, seconds: 1, step: 2, model: result.agent_config.model, reply, ...metered },
    ],
    answer: 'Done.',
    stop_reason: result.stop_reason,
    stop_message: null,
    final_state: null,
    changed_files: [],
    stderr_base64: null,
    verifier: null,
    user_cost_usd: null,
  };
}
