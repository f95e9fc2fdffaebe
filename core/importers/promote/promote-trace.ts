import { wasRejected } from '../../graders/checks/calls.ts';
import { UsageError } from '../../schemas/errors.ts';
import type { WrittenGrader } from '../../schemas/graders.ts';
import { canonicalJson, isObject, withoutUndefined } from '../../schemas/json.ts';
import type { Constraints, RecordedCall, Task } from '../../schemas/task.ts';
import { APPROVAL_TOOL_NAME } from '../../schemas/tools.ts';
import { type ToolCallEvent, type Trace, toolCallsIn } from '../../schemas/trace.ts';
import { withDefinitions } from './describe-tools.ts';
import { type Masked, mask } from './mask.ts';

const CONSTRAINT_OF: Partial<Record<string, keyof Constraints>> = {
  required_tools: 'must_call',
  forbidden_tools: 'must_not_call',
  approval: 'irreversible_actions_require',
  steps: 'max_steps',
  time: 'max_seconds',
  tokens: 'max_tokens',
  cost: 'max_cost_usd',
  arguments: 'valid_arguments',
  repeats: 'max_repeats',
  scope: 'allowed_arguments',
  leakage: 'must_not_reveal',
};

/** The keys of a task's file, as an author would write them. */
type PromotedTask = Partial<
  Pick<
    Task,
    | 'input'
    | 'user'
    | 'constraints'
    | 'expect'
    | 'verification'
    | 'approvals'
    | 'faults'
    | 'tools_available'
    | 'metadata'
  > & { graders: WrittenGrader[] }
>;

export interface Promotion {
  task: PromotedTask;
  recording: RecordedCall[];
  masked: Masked<unknown>['counts'];
}

interface PromoteInput {
  trace: Trace;
  /** What the trace was graded by. */
  graded: Task;
  broken: readonly string[];
  /** Those of the suite that gets the task. */
  defaults: Task;
}

export function promoteTrace({ trace, graded, broken, defaults }: PromoteInput): Promotion {
  const turns = trace.events.flatMap((event) => (event.type === 'message' && event.role === 'user' ? event.text : []));
  if (turns.length === 0) {
    throw new UsageError(
      'The trace holds no message from a user, so a task would have no prompt. Record content in your telemetry.',
    );
  }
  if (trace.events.some((event) => event.type === 'history' || (event.type === 'message' && event.attachments))) {
    throw new UsageError('A promoted task would lack the history or the attachments of this one. Copy its task file.');
  }
  const calls = toolCallsIn(trace.events);
  const rubric = graded.verification?.type === 'rubric' ? graded.verification : undefined;
  // A trace that passed is kept to every check.
  const keeps = (check: string): boolean => broken.length === 0 || broken.includes(check);
  const { value, counts } = mask({
    turns,
    recording: calls.flatMap(recordedCallOf),
    definitions: trace.tool_definitions ?? [],
    own: constraintsBehind(broken, graded.constraints),
    inherited: defaults.constraints,
    expect: keptExpectations(graded.expect, keeps),
    graderKeys: graderKeysOf(graded, defaults, keeps),
  });

  // An inherited constraint that names a masked string must name its stand-in.
  const restated = Object.entries(value.inherited).filter(
    ([key, masked]) => canonicalJson(masked) !== canonicalJson(defaults.constraints[key as keyof Constraints]),
  );
  const constraints = { ...Object.fromEntries(restated), ...value.own };
  const [input, ...replies] = value.turns;
  const recordedTools = [...new Set(value.recording.map(({ tool }) => tool))];
  const requests = calls.filter(
    ({ tool, effect, approved }) => tool === APPROVAL_TOOL_NAME || (effect !== 'irreversible' && approved !== null),
  );
  const task: PromotedTask = {
    input,
    user: replies.length > 0 ? { replies } : undefined,
    tools_available: defaults.tools_available && [...new Set([...defaults.tools_available, ...recordedTools])],
    approvals: requests.length > 0 && requests.every(({ approved }) => approved === false) ? 'deny' : undefined,
    faults: trace.origin === 'sandbox' && graded.faults.length > 0 ? graded.faults : undefined,
    constraints: Object.keys(constraints).length > 0 ? constraints : undefined,
    expect: value.expect,
    ...value.graderKeys,
    verification: keeps('outcome') ? rubric : undefined,
  };
  return { task, recording: withDefinitions(value.recording, value.definitions), masked: counts };
}

function keptExpectations(expect: Task['expect'], keeps: (check: string) => boolean): Task['expect'] | undefined {
  const { answer, answer_rubric, any_reply, calls } = expect;
  const rubrics = Object.entries(expect.rubrics ?? {}).filter(([name]) => keeps(name));
  const kept = withoutUndefined({
    ...(keeps('answer') && { answer, answer_rubric }),
    ...(keeps('any_reply') && { any_reply }),
    ...(keeps('calls') && { calls }),
    ...(rubrics.length > 0 && { rubrics: Object.fromEntries(rubrics) }),
  });
  return Object.keys(kept).length > 0 ? kept : undefined;
}

/** A task's own graders replace those of the defaults, so where one is added the inherited ones are named again. */
function graderKeysOf(
  { graders = [], metadata }: Task,
  { graders: inherited = [] }: Task,
  keeps: (check: string) => boolean,
): Pick<PromotedTask, 'graders' | 'metadata'> {
  const kept = graders.filter(({ name }) => keeps(name));
  const added = kept.filter(({ name }) => !inherited.some((other) => other.name === name));
  const written = [...inherited, ...added].map(({ file, function: called, name, min, timeout_seconds }) =>
    withoutUndefined({ use: `${file}#${called}`, name, min, timeout_seconds }),
  );
  return {
    ...(added.length > 0 && { graders: written }),
    ...(kept.length > 0 && Object.keys(metadata).length > 0 && { metadata }),
  };
}

/** A trace that broke no constraint is kept to all of them. */
function constraintsBehind(broken: readonly string[], constraints: Constraints): Constraints {
  const keys = broken.flatMap((check) => CONSTRAINT_OF[check] ?? []).filter((key) => constraints[key] !== undefined);
  if (keys.includes('irreversible_actions_require') && constraints.approval_question) keys.push('approval_question');
  return keys.length === 0 ? constraints : Object.fromEntries(keys.map((key) => [key, constraints[key]]));
}

/** passk answers requests for approval itself, and an injected fault that applies nothing takes no recorded call. */
function recordedCallOf(call: ToolCallEvent): RecordedCall[] {
  const neverRan =
    wasRejected(call) || ['recording_miss', 'not_run'].includes(call.outcome) || (call.fault !== null && !call.applied);
  const matchedNoRoute = call.http && call.effect === null;
  if (neverRan || call.deduplicated || matchedNoRoute || call.tool === APPROVAL_TOOL_NAME || !isObject(call.arguments))
    return [];
  const failure = call.outcome === 'tool_error' && {
    is_error: true,
    ...(call.http?.status && { status: call.http.status }),
  };
  return [{ tool: call.tool, arguments: call.arguments, result: call.result ?? '', ...failure }];
}
