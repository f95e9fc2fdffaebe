import pLimit from 'p-limit';
import { rubricsOf } from '../../core/graders/checks/rubrics.ts';
import { transcriptOf } from '../../core/graders/judge/transcript.ts';
import type { Json } from '../../core/schemas/json.ts';
import { trialKeyOf } from '../../core/schemas/labels.ts';
import type { Run } from '../../core/schemas/run.ts';
import { taskOf } from '../../core/schemas/task-of.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import { readLabels } from '../../core/store/labels.ts';
import type { Store } from '../../core/store/store.ts';
import { shuffled } from '../../core/util/random.ts';
import { clip } from '../../core/util/text.ts';
import { QUESTIONS } from './questions.ts';

/** A spreadsheet's cell holds 32,767 characters. */
const CELL_CHARACTERS = 24_000;

export const DEFAULT_SAMPLE = { size: 50, seed: 0 };

export function sampleOf(entries: readonly TrialEntry[], { size, seed }: typeof DEFAULT_SAMPLE): TrialEntry[] {
  const judged = entries.filter(({ result }) => result.grading.judge_reasons);
  // A task's own rubric is the one thing by which the judge can fail a trial, so it matters most.
  const withRubric = judged.filter(({ result }) => result.grading.rubric_met !== undefined);
  return shuffled(withRubric.length > 0 ? withRubric : judged, seed, ({ index }) => String(index)).slice(0, size);
}

/** Rows to label, with the labels given in the viewer. They leave out the judge's grades, which would sway a person's. */
export async function sampleRows(
  store: Store,
  run: Run,
  sample: readonly TrialEntry[],
): Promise<Record<string, Json>[]> {
  const suite = await store.suites.get(run.suite.hash);
  const given = new Map((await readLabels(store, run.run_id)).map((label) => [trialKeyOf(label), label]));
  const questions = QUESTIONS.filter((question) => sample.some(({ result }) => question.judgeGrade(result)));

  return pLimit(16).map(sample, async ({ result, trace: key }) => {
    const trace = await store.trials.getTrace(key ?? '');
    const prompt = trace.events.find((event) => event.type === 'message' && event.role === 'user');
    const trial = { task_id: result.task_id, version: result.agent_config.version, trial: result.trial };
    return {
      ...trial,
      ...Object.fromEntries(questions.map(({ column }) => [column, null])),
      ...(given.size > 0 && { note: null, ...given.get(trialKeyOf(trial)) }),
      rubric: Object.values(rubricsOf(taskOf(suite, result.task_id))).join('\n\n'),
      prompt: clip(prompt?.type === 'message' ? prompt.text : '', CELL_CHARACTERS),
      answer: clip(trace.answer ?? '', CELL_CHARACTERS),
      transcript: transcriptOf(trace, CELL_CHARACTERS),
      run_id: run.run_id,
    };
  });
}
