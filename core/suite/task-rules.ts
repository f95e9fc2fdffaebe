import { functionNamedIn } from '../graders/checks/function-name.ts';
import { isObject } from '../schemas/json.ts';
import { modelNameSchema } from '../schemas/suite.ts';
import { checkProblems } from './check-rules.ts';
import { type Document, valueAt } from './document.ts';
import type { Problems } from './problems.ts';
import { resolveScalars } from './scalars.ts';
import type { WrittenTask } from './schemas.ts';

const NEEDS_JUDGE = 'A rubric needs a judge. Add this to config.yaml: judge: { model: PROVIDER/MODEL }';

/** The rules that span keys, for a task and for the suite's defaults alike. */
export function checkRules(task: WrittenTask, document: Document, hasJudge: boolean, problems: Problems): void {
  const report = (key: string, message: string): void => problems.add(document.locate(key.split('.')), message);
  const { expect, sandbox, constraints } = task;

  if (task.input !== undefined && task.task !== undefined)
    report('task', 'Both input and task are the prompt. Keep one.');
  if (task.tools_available && task.metadata?.tools_available) {
    report('metadata.tools_available', 'tools_available is given twice. Keep one.');
  }
  if (sandbox?.image && sandbox.dockerfile) report('sandbox.dockerfile', 'Give either image or dockerfile.');
  const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;
  const needsTools = ([key, value]: [string, unknown]): boolean => !isEmptyList(value) && !task.services?.[key]?.state;
  if (task.recording && Object.entries(expect?.final_state ?? {}).some(needsTools)) {
    report(
      'recording',
      'Recorded tools change no state, so expect.final_state would see only the fixtures. Remove one of the two.',
    );
  }
  if (!hasJudge && expect?.answer_rubric) report('expect.answer_rubric', NEEDS_JUDGE);
  if (!hasJudge && expect?.rubrics) report('expect.rubrics', NEEDS_JUDGE);
  if (!hasJudge && task.verification?.type === 'rubric') report('verification.rubric', NEEDS_JUDGE);
  const prompt = task.input ?? task.task;
  if (task.verification?.type === 'code' && prompt && !(task.verification.function ?? functionNamedIn(prompt))) {
    report(
      'verification.function',
      'Missing, and the prompt does not plainly ask for one function by name. Say which one to call.',
    );
  }
  const badModel = task.user && 'model' in task.user && modelNameSchema.safeParse(task.user.model).error;
  if (badModel) report('user.model', `${badModel.issues[0]?.message}.`);
  for (const tool of constraints?.must_call ?? []) {
    if (constraints?.must_not_call?.includes(tool)) {
      report('constraints.must_call', `"${tool}" is also in must_not_call, so no trial can pass. Remove one.`);
    }
  }
  for (const [path, message] of checkProblems(task)) problems.add(document.locate(path), message);
}

/** In YAML, `equals: NULL` and a `contains:` whose text was read as a comment are empty, and would check nothing. */
export function checkNoEmptyChecks(own: Document, defaults: Document, problems: Problems): void {
  const paths = ['answer', 'any_reply'].flatMap((check) => {
    const keys = valueAt(own.value, ['expect', check]);
    return Object.keys(isObject(keys) ? keys : {}).map((key) => ['expect', check, key]);
  });
  for (const path of [...paths, ['constraints', 'must_not_reveal']]) {
    if (valueAt(own.value, path) !== null || valueAt(defaults.value, path) !== undefined) continue;
    const place = own.locate(path);
    if (!/\.ya?ml$/i.test(place.file)) continue;
    problems.add(
      place,
      'YAML reads this as empty, so it would check nothing. Put the text in quotes, or remove the key.',
    );
  }
}

/**
 * Whether a trial could fail for what it did. Prose is only shown and scored. A limit counts only under the task's
 * own `constraints`, or one in `defaults` would hide every task whose checks were forgotten.
 */
export function hasSomethingToCheck(task: WrittenTask, own: Document): boolean {
  const { max_steps, max_seconds, max_tokens, max_cost_usd, ...rules } = task.constraints ?? {};
  const ownConstraints = resolveScalars(valueAt(own.value, ['constraints']) ?? null);
  const { final_state, no_other_changes, answer, any_reply, calls, answer_rubric, rubrics } = task.expect ?? {};
  const stateCanChange = !task.recording || Object.values(task.services ?? {}).some(({ state }) => state);
  const checks = [
    stateCanChange && final_state,
    stateCanChange && no_other_changes,
    answer_rubric,
    answer?.equals !== undefined,
    answer?.contains,
    answer?.not_contains,
    answer?.regex,
    answer?.number !== undefined,
    answer?.json !== undefined,
    any_reply?.contains,
    any_reply?.regex,
    calls,
    rubrics,
    task.graders,
    task.verification,
    task.faults,
    ...Object.values(rules),
    ...(isObject(ownConstraints) ? Object.values(ownConstraints) : []),
  ];
  return checks.some((check) => (typeof check === 'object' && check !== null ? Object.keys(check).length > 0 : check));
}
