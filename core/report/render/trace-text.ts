import { reasoningOf, textOf } from '../../schemas/model.ts';
import type { Result } from '../../schemas/result.ts';
import {
  type NestedEvent,
  nestRequests,
  requestLineOf,
  shownText,
  type ToolCallEvent,
  type Trace,
} from '../../schemas/trace.ts';
import { decimal, evidenceOf, seconds, usd } from '../../util/format.ts';
import { clip, count, printable } from '../../util/text.ts';
import { oneLine, paint, paragraphs } from './screen.ts';

const STATUS_COLOURS = { passed: 'green', failed: 'red', errored: 'yellow', pending: 'yellow' } as const;
const LONGEST_TEXT = 1_500;
const MOST_FILES = 20;

/** A labelled piece of a trace, with its text beneath. */
interface Passage {
  title: string;
  text?: string | null;
  /** Why the trial failed here. */
  faults?: string[];
}

/** The verdict first, then what happened in order, with each failure beside its step. */
export function traceText(trace: Trace, result: Result, { full }: { full: boolean }): string {
  const faultsAt = (step: number | null): string[] =>
    result.grading.failures.filter((failure) => step !== null && failure.step === step).map(({ check }) => check);
  const passages = [
    ...nestRequests(trace.events).flatMap((event) => passagesOf(event, faultsAt)),
    ...endings(trace, result, full),
  ];
  const lines = passages.map(({ title, text, faults = [] }) => [
    paint('bold', oneLine(title)) + (faults.length > 0 ? paint('red', `  ✗ ${faults.join(', ')}`) : ''),
    ...(text ? [indented(full ? text : clip(text, LONGEST_TEXT))] : []),
  ]);
  return paragraphs([headLines(trace, result), checkLines(result), lines.flat()]);
}

function headLines(trace: Trace, { status, metrics, agent_config }: Result): string[] {
  const { tokens_used: tokens } = metrics;
  const facts = [
    agent_config.model,
    trace.stop_reason,
    metrics.steps === null ? null : count(metrics.steps, 'step'),
    tokens && `${decimal(tokens.input, 0)} tokens in, ${decimal(tokens.output, 0)} out`,
    metrics.cost_usd === null ? 'cost unknown' : usd(metrics.cost_usd),
    trace.time_seconds === null ? null : seconds(trace.time_seconds),
  ];
  const name = oneLine(`${trace.task_id} · trial ${trace.trial} · ${trace.run_id}:${trace.version}`);
  return [
    `${paint(['bold', STATUS_COLOURS[status]], status.toUpperCase())}  ${name}`,
    paint('dim', oneLine(facts.filter((fact) => fact !== null).join(' · '))),
    ...modelsIn(trace).map((line) => paint('dim', oneLine(line))),
  ];
}

function modelsIn({ events }: Trace): string[] {
  const lines = events.flatMap((event) => {
    if (event.type !== 'model_call' || !event.asked_model) return [];
    const { asked_model, model, answered_by } = event;
    const snapshot = answered_by && !model?.endsWith(`/${answered_by}`) ? ` (${answered_by})` : '';
    return `Asked for ${asked_model}, answered by ${model}${snapshot}`;
  });
  return [...new Set(lines)];
}

function checkLines({ grading, error, warnings = [] }: Result): string[] {
  const having = (holds: boolean | null): string[] =>
    Object.entries(grading.checks).flatMap(([name, value]) => (value === holds ? [name] : []));
  const [held, undecided] = [having(true), having(null)];
  return [
    ...grading.failures.map((failure) => {
      const { check, step } = failure;
      const where = step === null ? '' : ` at step ${step}`;
      return `${paint('red', `✗ ${check}${where}:`)} ${indented(evidenceOf(failure)).trimStart()}`;
    }),
    ...(held.length > 0 ? [`${paint('green', '✓')} ${held.join(', ')}`] : []),
    ...(undecided.length > 0 ? [`? ${undecided.join(', ')}: the trace lacks what these need`] : []),
    ...[error ?? [], warnings].flat().map((message) => paint('yellow', `! ${oneLine(message)}`)),
  ];
}

function passagesOf(event: NestedEvent, faultsAt: (step: number | null) => string[]): Passage[] {
  const at = event.at === null ? '' : `  [${seconds(event.at)}]`;
  switch (event.type) {
    case 'message':
      return [{ title: event.role, text: shownText(event) }];
    case 'history':
      return [{ title: `${event.role}, in the task's history`, text: event.text }];
    case 'note':
      return [{ title: `note${at}`, text: event.text }];
    case 'side_call':
      return [{ title: `call to ${event.model}, ${usd(event.cost_usd)}${at}` }];
    case 'tool_call':
      return [
        { title: `step ${event.step}  ${toolTitle(event)}${at}`, text: toolText(event), faults: faultsAt(event.step) },
        ...event.requests.map((request) => ({ title: `  ↳ ${toolTitle(request)}`, text: toolText(request) })),
      ];
    case 'model_call': {
      const { parts } = event.reply;
      const reasoning = reasoningOf(parts);
      const reply = { text: textOf(parts), faults: faultsAt(event.step) };
      const title = `${event.step === null ? '' : `step ${event.step}  `}assistant${at}`;
      return [
        ...(reasoning ? [{ title: `reasoning${at}`, text: reasoning }] : []),
        ...(reply.text || event.step !== null ? [{ title, ...reply }] : []),
      ];
    }
  }
}

function toolTitle({ tool, effect, approved, outcome, fault, deduplicated }: ToolCallEvent): string {
  const remarks = [
    ...(effect === 'irreversible' ? [effect] : []),
    ...(approved === null ? [] : [approved ? 'approved' : 'not approved']),
    ...(deduplicated ? ['repeats an idempotency key'] : []),
    ...(outcome === 'ok' ? [] : [fault ? `injected ${fault}` : outcome]),
  ];
  return remarks.length > 0 ? `${tool} (${remarks.join(', ')})` : tool;
}

function toolText(call: ToolCallEvent): string {
  const input = typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments);
  return [requestLineOf(call) ?? [], input, call.result === null ? [] : `→ ${call.result}`].flat().join('\n');
}

function endings(trace: Trace, result: Result, full: boolean): Passage[] {
  const lastReply = trace.events.findLast((event) => event.type === 'model_call');
  const files = (trace.changed_files ?? []).map(({ change, path }) => `${change} ${path}`);
  const hidden = full ? 0 : Math.max(0, files.length - MOST_FILES);
  const state = trace.final_state && Object.keys(trace.final_state).length > 0 ? trace.final_state : null;
  const passages: Passage[] = [
    { title: 'answer', text: lastReply && textOf(lastReply.reply.parts) === trace.answer ? null : trace.answer },
    { title: 'stopped', text: trace.stop_message },
    { title: 'standard error', text: trace.stderr_base64 && Buffer.from(trace.stderr_base64, 'base64').toString() },
    ...Object.entries(trace.service_logs ?? {}).map(([name, { log }]) => ({ title: `log of ${name}`, text: log })),
    { title: 'files', text: (hidden > 0 ? [...files.slice(0, MOST_FILES), `and ${hidden} more`] : files).join('\n') },
    { title: 'final state', text: state && JSON.stringify(state) },
    { title: 'verifier', text: trace.verifier && `${trace.verifier.evidence}\n${trace.verifier.output}` },
    ...Object.entries(result.grading.judge_reasons ?? {}).map(([asked, text]) => ({
      title: `judge, on ${asked}`,
      text,
    })),
  ];
  return passages.filter(({ text }) => text);
}

/** Every line is set in, so that no text of an agent's can pass for a heading. */
function indented(text: string): string {
  return printable(text).trimEnd().replace(/^/gm, '    ');
}
