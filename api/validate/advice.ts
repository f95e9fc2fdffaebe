import { isOwnAgent, type Suite } from '../../core/schemas/suite.ts';
import { DIFFICULTIES, type Difficulty, type Task } from '../../core/schemas/task.ts';
import type { ToolSpec } from '../../core/schemas/tools.ts';
import { count } from '../../core/util/text.ts';

const ADVISED: Record<Difficulty, number> = { easy: 10, medium: 15, hard: 5 };
const ADVISED_TASKS = ADVISED.easy + ADVISED.medium + ADVISED.hard;
const ADVISED_TRIALS = 3;

export function countByDifficulty(tasks: readonly Task[]): Record<Difficulty, number> {
  const of = (level: Difficulty): number => tasks.filter(({ difficulty }) => difficulty === level).length;
  return { easy: of('easy'), medium: of('medium'), hard: of('hard') };
}

/** What would make a valid suite's numbers more worth trusting. */
export function* adviceOn(suite: Suite, tools: readonly ToolSpec[]): Generator<string> {
  const { tasks, versions } = suite;
  const counts = countByDifficulty(tasks);
  const mix = DIFFICULTIES.map((level) => `${ADVISED[level]} ${level}`).join(', ');
  const unrated = tasks.filter(({ difficulty }) => !difficulty).length;
  const thin = DIFFICULTIES.filter((level) => counts[level] < ADVISED[level]);

  if (tasks.length < ADVISED_TASKS) {
    yield `With ${count(tasks.length, 'task')}, only a large change will show. Aim for at least ${ADVISED_TASKS}: ${mix}.`;
  } else if (thin.length > 0 && unrated < tasks.length) {
    yield `The suite has few ${thin.join(' or ')} tasks. Stratify it by difficulty, with at least ${mix}.`;
  }
  if (unrated > 0) {
    yield `No difficulty is set on ${count(unrated, 'task')}. Set it, so that samples are stratified and the gate can guard easy tasks.`;
  }
  const rushed = tasks.filter(({ trials }) => (trials ?? suite.trials ?? ADVISED_TRIALS) < ADVISED_TRIALS).length;
  if (rushed > 0)
    yield `Fewer than ${ADVISED_TRIALS} trials are set for ${count(rushed, 'task')}, which hides flakiness.`;
  const unproven = tasks.filter(({ solution }) => solution === undefined).length;
  if (unproven > 0)
    yield `There is no solution for ${count(unproven, 'task')}. With one, --run shows that a task can be passed.`;
  const stateless = suite.tools ? 0 : tasks.filter(({ expect }) => expect.final_state).length;
  const unchangeable = suite.tools ? 0 : tasks.filter(({ expect }) => expect.no_other_changes).length;
  if (unchangeable > 0)
    yield `There is no tools.ts to change any state, so no_other_changes cannot fail in ${count(unchangeable, 'task')}. It does not look at files.`;
  if (stateless > 0)
    yield `There is no tools.ts to change the state that expect.final_state checks in ${count(stateless, 'task')}.`;
  const guarded = tasks.filter(({ constraints }) => constraints.irreversible_actions_require).length;
  if (guarded > 0 && !tools.some(({ effect }) => effect === 'irreversible'))
    yield `No tool in tools.ts is irreversible, so the approval check of ${count(guarded, 'task')} cannot fail.`;
  if (versions.length === 0) yield 'There is no version. Add one to config.yaml, or run with --model PROVIDER/MODEL.';
  for (const version of versions) {
    if (!version.model && !isOwnAgent(version))
      yield `Version ${version.name} has no model, so it runs only with --model.`;
  }
}
