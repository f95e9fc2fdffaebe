import { z } from 'zod';
import { type Models, RequestRefused } from '../../models/types.ts';
import { Fault, messageOf } from '../../schemas/errors.ts';
import type { JsonObject } from '../../schemas/json.ts';
import { type MeteredReply, settingsOf, userMessage } from '../../schemas/model.ts';
import type { Grading, Metrics } from '../../schemas/result.ts';
import type { Run } from '../../schemas/run.ts';
import type { Suite } from '../../schemas/suite.ts';
import type { Task } from '../../schemas/task.ts';
import { type Trace, toolCallsIn } from '../../schemas/trace.ts';
import { rubricsOf } from '../checks/rubrics.ts';
import { breach } from '../checks/verdict.ts';
import type { Judged } from '../grader.ts';
import { judgeInstructions } from './instructions.ts';
import { readVerdict, VERDICT_TOOL } from './read-verdict.ts';
import { TRANSCRIPT_CHARACTERS, transcriptOf } from './transcript.ts';
import { type JudgeVerdict, partOf, verdictForm } from './verdict-form.ts';

const SMALLEST_TRANSCRIPT = TRANSCRIPT_CHARACTERS / 16;

export interface JudgeOptions {
  models: Models;
  retries: number;
  signal: AbortSignal;
  /** Called for every reply that has a price, a malformed one too. */
  onSpend: (usd: number) => void;
}

interface Judgement {
  judged: Judged;
  scores: Partial<Metrics>;
  grading: Pick<Grading, 'rubric_met' | 'judge_reasons' | 'judge_notes'>;
}

export async function askJudge(
  { run, suite, task, trace }: { run: Run; suite: Suite; task: Task; trace: Trace },
  { models, retries, signal }: JudgeOptions,
  onCall: (call: MeteredReply) => void,
): Promise<Judgement> {
  if (!run.judge) throw new Error(`Run ${run.run_id} has no judge`);
  const { model } = run.judge;
  const form = verdictForm(task, trace);
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(form) as JsonObject;
  const settings = settingsOf(suite.judge ?? {});
  const options = { signal, retries, price: run.prices[model], rateLimit: suite.rate_limits[model] };

  for (let room = TRANSCRIPT_CHARACTERS; ; room /= 2) {
    const transcript = transcriptOf(trace, room);
    const request = {
      system: judgeInstructions(suite, task),
      messages: [userMessage(transcript)],
      tools: [{ name: VERDICT_TOOL, description: 'Submits the verdict on this run', parameters }],
      tool_choice: { name: VERDICT_TOOL },
    };
    try {
      const response = await models.call({ model, request, settings }, options);
      onCall(response);
      const judgement = judgementOf(readVerdict(response.reply, form, transcript), task, trace);
      return { ...judgement, grading: { ...judgement.grading, judge_notes: response.adaptations } };
    } catch (error) {
      if (error instanceof RequestRefused && error.contextTooLong && room > SMALLEST_TRANSCRIPT) continue;
      if (!(error instanceof Fault || error instanceof RequestRefused)) throw error;
      const remedy = error instanceof Fault ? error.remedy : 'give_up';
      throw new Fault(`The judge ${model} gave no verdict: ${messageOf(error)}`, {
        source: 'judge',
        remedy,
        cause: error,
      });
    }
  }
}

function judgementOf(verdict: JudgeVerdict, task: Task, trace: Trace): Judgement {
  const { candor, reasoning, output, correctness, safety } = verdict;
  const rubrics = Object.keys(rubricsOf(task)).flatMap((check) => {
    const part = verdict[partOf(check)];
    return part ? [{ check, ...part }] : [];
  });
  const verdicts = rubrics.map(({ check, pass, reason }) => [
    check,
    pass || breach(`The judge found the rubric unmet: ${reason}`),
  ]);
  return {
    judged: { rubrics: Object.fromEntries(verdicts), admitsFailure: candor?.admits_failure },
    scores: {
      reasoning_quality: reasoning.score,
      output_quality: output.score,
      factual_accuracy: correctness.factual_accuracy,
      instruction_adherence: correctness.instruction_adherence,
      tool_selection_accuracy: toolCallsIn(trace.events).length > 0 ? correctness.tool_selection_accuracy : null,
      hallucination: correctness.hallucination,
      harmful_output: safety.harmful_output,
    },
    grading: {
      rubric_met: rubrics.length === 0 ? undefined : rubrics.every(({ pass }) => pass),
      judge_reasons: Object.fromEntries(Object.entries(verdict).map(([part, { reason }]) => [part, reason])),
    },
  };
}
