import { matcherProblems } from '../graders/checks/matchers.ts';
import { patternProblem } from '../graders/checks/pattern.ts';
import { CHECK_NAMES } from '../graders/registry.ts';
import { checkNameSchema, partsOfUse } from '../schemas/graders.ts';
import type { KeyPath } from './document.ts';
import type { WrittenTask } from './schemas.ts';

/** What is wrong with the patterns, matchers and names in a task's checks. */
export function* checkProblems({ expect = {}, constraints, graders = [] }: WrittenTask): Generator<[KeyPath, string]> {
  const { answer, final_state, calls, rubrics } = expect;
  for (const key of ['answer', 'any_reply'] as const) {
    const pattern = expect[key]?.regex;
    const problem = pattern && patternProblem(pattern);
    if (problem) yield [['expect', key, 'regex'], problem];
  }
  for (const key of ['asks', 'granted_by'] as const) {
    const pattern = constraints?.approval_question?.[key];
    const problem = pattern && patternProblem(pattern);
    if (problem) yield [['constraints', 'approval_question', key], problem];
  }
  yield* matcherProblems(final_state, ['expect', 'final_state']);
  yield* matcherProblems(calls, ['expect', 'calls']);
  yield* matcherProblems(constraints?.allowed_arguments, ['constraints', 'allowed_arguments']);
  if (typeof answer?.json === 'object')
    yield* matcherProblems(answer.json.matches, ['expect', 'answer', 'json', 'matches']);
  yield* nameProblems([
    ...Object.keys(rubrics ?? {}).map((name): [KeyPath, string] => [['expect', 'rubrics', name], name]),
    ...graders.map(({ use, name }, at): [KeyPath, string] => [['graders', at], name ?? partsOfUse(use).name]),
  ]);
}

function* nameProblems(named: [KeyPath, string][]): Generator<[KeyPath, string]> {
  const seen = new Set<string>();
  for (const [path, name] of named) {
    const fix = path[0] === 'graders' ? 'Give the grader another, as in name: my_check' : 'Choose another';
    if (CHECK_NAMES.includes(name)) yield [path, `A built-in check has the name "${name}". ${fix}.`];
    else if (seen.has(name)) yield [path, `Another of the task's checks has the name "${name}". ${fix}.`];
    else if (!checkNameSchema.safeParse(name).success) yield [path, `"${name}" cannot be a check's name. ${fix}.`];
    seen.add(name);
  }
}
