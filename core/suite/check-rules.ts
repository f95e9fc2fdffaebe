import { matcherProblems } from '../graders/checks/matchers.ts';
import { patternProblem } from '../graders/checks/pattern.ts';
import { CHECK_NAMES } from '../graders/registry.ts';
import type { KeyPath } from './document.ts';
import type { WrittenTask } from './schemas.ts';

/** What is wrong with the patterns, matchers and names in a task's checks. */
export function* checkProblems({ expect = {}, constraints }: WrittenTask): Generator<[KeyPath, string]> {
  const { answer, final_state, calls, rubrics } = expect;
  for (const key of ['answer', 'any_reply'] as const) {
    const pattern = expect[key]?.regex;
    const problem = pattern && patternProblem(pattern);
    if (problem) yield [['expect', key, 'regex'], problem];
  }
  yield* matcherProblems(final_state, ['expect', 'final_state']);
  yield* matcherProblems(calls, ['expect', 'calls']);
  yield* matcherProblems(constraints?.allowed_arguments, ['constraints', 'allowed_arguments']);
  if (typeof answer?.json === 'object')
    yield* matcherProblems(answer.json.matches, ['expect', 'answer', 'json', 'matches']);
  for (const name of Object.keys(rubrics ?? {}).filter((name) => CHECK_NAMES.includes(name))) {
    yield [['expect', 'rubrics', name], 'A built-in check has this name. Choose another.'];
  }
}
