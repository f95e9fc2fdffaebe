import { isNamed } from '../core/graders/checks/calls.ts';
import { addTask } from '../core/importers/promote/add-task.ts';
import { mask } from '../core/importers/promote/mask.ts';
import { type Promotion, promoteTrace } from '../core/importers/promote/promote-trace.ts';
import type { Task } from '../core/schemas/task.ts';
import { taskOf } from '../core/schemas/task-of.ts';
import { loadSuite } from '../core/suite/load.ts';
import { count } from '../core/util/text.ts';
import { connectStore } from './open-store.ts';
import { resolveTrial } from './run-reference.ts';

export interface PromoteOptions {
  /** The suite that gets the new task. */
  suite: string;
  trial: number;
  /** The new task's id. */
  name?: string;
}

interface Promoted extends Promotion, Awaited<ReturnType<typeof addTask>> {
  task_id: string;
  advice: string[];
  /** False where the suite has no version, so that a run must name a model. */
  hasVersions: boolean;
}

/** Makes a new task out of a stored trace. */
export async function promoteTrial(reference: string, taskId: string, options: PromoteOptions): Promise<Promoted> {
  const loaded = await loadSuite(options.suite, { allowNoTasks: true });
  const store = await connectStore();
  const { run, entry, trace } = await resolveTrial(store, reference, taskId, options.trial);
  const graded = taskOf(await store.suites.get(run.suite.hash), taskId);
  const broken = entry.result.grading.failures.map(({ check }) => check);
  const promotion = promoteTrace({ trace, graded, broken, defaults: loaded.suite.defaults });

  const origin = mask(taskId).value;
  const id = options.name ?? `promoted-${origin.replace(/[^\w-]+/g, '-').slice(0, 80)}`;
  const fault = broken.length > 0 ? `, which broke: ${broken.join(', ')}` : '';
  const task = { description: `From ${origin} of run ${run.run_id}${fault}`, tags: ['promoted'], ...promotion.task };
  const files = await addTask(loaded, id, task, promotion.recording);
  const advice = adviceOn(promotion, loaded.suite.defaults);
  return { ...promotion, ...files, task, task_id: id, advice, hasVersions: loaded.suite.versions.length > 0 };
}

function adviceOn({ task, recording, masked }: Promotion, defaults: Task): string[] {
  const secrets = [count(masked.key, 'key'), count(masked.card, 'card number'), count(masked.email, 'e-mail')];
  const required = task.constraints?.must_call ?? defaults.constraints.must_call ?? [];
  const unrecorded = required.filter((name) => !recording.some((call) => isNamed(call, name)));
  const demandsWork =
    required.length > 0 ||
    [task, defaults].some(
      ({ expect: { answer, any_reply, calls, answer_rubric, rubrics } = {}, verification, graders }) =>
        [answer, any_reply, calls, answer_rubric, rubrics, verification, graders].some(Boolean),
    );
  return [
    `Masked: ${secrets.join(', ')}.`,
    'Names, addresses and other personal data remain, so read both files before you commit them.',
    unrecorded.length > 0 &&
      `must_call names ${unrecorded.join(', ')}, which the trace never called. Add such a call to the recording, to answer an agent that does.`,
    !demandsWork &&
      'These checks only forbid. To fail an agent that does nothing, add constraints.must_call or expect.answer.',
  ].filter((line) => line !== false);
}
