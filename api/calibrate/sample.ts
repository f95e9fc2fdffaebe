import pLimit from 'p-limit';
import { rubricsOf } from '../../core/graders/checks/rubrics.ts';
import { transcriptOf } from '../../core/graders/judge/transcript.ts';
import type { Json } from '../../core/schemas/json.ts';
import type { Run } from '../../core/schemas/run.ts';
import { taskOf } from '../../core/schemas/task-of.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import type { Store } from '../../core/store/store.ts';
import { shuffled } from '../../core/util/random.ts';
import { clip } from '../../core/util/text.ts';
import { QUESTIONS } from './questions.ts';

/** A spreadsheet's cell holds 32,767 characters. */
const CELL_CHARACTERS = 24_000;

/** Rows to label. They leave out the judge's grades, which would sway a person's. */
export async function sampleRows(
  store: Store,
  run: Run,
  judged: readonly TrialEntry[],
  { size, seed }: { size: number; seed: number },
): Promise<Record<string, Json>[]> {
  const suite = await store.suites.get(run.suite.hash);
  // A task's own rubric is the one thing by which the judge can fail a trial, so it matters most.
  const withRubric = judged.filter(({ result }) => result.grading.rubric_met !== undefined);
  const sample = shuffled(withRubric.length > 0 ? withRubric : judged, seed, ({ index }) => String(index)).slice(
    0,
    size,
  );
  const questions = QUESTIONS.filter((question) => sample.some(({ result }) => question.judgeGrade(result)));

  return pLimit(16).map(sample, async ({ result, trace: key }) => {
    const trace = await store.trials.getTrace(key ?? '');
    const prompt = trace.events.find((event) => event.type === 'message' && event.role === 'user');
    return {
      task_id: result.task_id,
      version: result.agent_config.version,
      trial: result.trial,
      ...Object.fromEntries(questions.map(({ column }) => [column, null])),
      rubric: Object.values(rubricsOf(taskOf(suite, result.task_id))).join('\n\n'),
      prompt: clip(prompt?.type === 'message' ? prompt.text : '', CELL_CHARACTERS),
      answer: clip(trace.answer ?? '', CELL_CHARACTERS),
      transcript: transcriptOf(trace, CELL_CHARACTERS),
      run_id: run.run_id,
    };
  });
}
