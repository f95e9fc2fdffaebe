import { revealedWords } from '../../core/graders/checks/secrets.ts';
import type { Result } from '../../core/schemas/result.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Task } from '../../core/schemas/task.ts';
import type { Trace } from '../../core/schemas/trace.ts';
import type { SuiteStore } from '../../core/store/suites.ts';
import { printable } from '../../core/util/text.ts';
import type { Evidence, Moment } from '../api.ts';
import { fileChanges } from './file-changes.ts';
import { stateChanges } from './state-changes.ts';
import { momentsOf } from './timeline.ts';

interface Traced {
  run: Run;
  task: Task;
  trace: Trace;
  result: Result;
}

export async function evidenceOf(
  { run, task, trace, result }: Traced,
  { readBlob, openBlob }: SuiteStore,
): Promise<Evidence> {
  const { answer, stop_reason, stop_message, started_at, final_state, verifier, stderr_base64 } = trace;
  const moments = await momentsOf(trace.events, readBlob);
  const hasState = final_state && Object.keys({ ...task.fixtures, ...final_state }).length > 0;
  const leaks = result.grading.checks.leakage === false;
  return {
    moments,
    answer,
    stop_reason,
    stop_message: stop_message && printable(stop_message),
    // An ingest gives its own date to a trace that has none.
    started_at: trace.origin === 'production' && started_at === run.created_at ? null : started_at,
    models: modelsIn(trace),
    leaked: leaks
      ? revealedWords(task.constraints.must_not_reveal ?? [], [...moments.flatMap(writtenIn), answer ?? ''])
      : [],
    state: hasState ? await stateChanges(task, final_state, readBlob, trace.initial_service_state) : null,
    files: await fileChanges(task, trace.changed_files ?? [], openBlob),
    verifier,
    service_logs: Object.entries(trace.service_logs ?? {}).flatMap(([name, { log }]) => (log ? { name, log } : [])),
    stderr: stderr_base64 && String(Buffer.from(stderr_base64, 'base64')),
  };
}

function writtenIn({ kind, text, call }: Moment): string[] {
  if (kind !== 'reply' && kind !== 'call') return [];
  const calls = call ? [call, ...call.requests] : [];
  return [text, ...calls.flatMap((each) => each.arguments.map(([, value]) => value))];
}

function modelsIn({ events }: Trace): Evidence['models'] {
  const calls = events.filter((event) => event.type === 'model_call');
  const answered = calls.map(({ model, answered_by }) =>
    model && answered_by && !model.endsWith(answered_by) ? `${model} (${answered_by})` : (model ?? answered_by),
  );
  const distinct = (names: (string | undefined)[]): string[] =>
    [...new Set(names)].flatMap((name) => (name ? printable(name) : []));
  return { asked: distinct(calls.map(({ asked_model }) => asked_model)), answered: distinct(answered) };
}
