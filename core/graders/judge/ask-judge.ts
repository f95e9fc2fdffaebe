import { z } from 'zod';
import { readAttachments } from '../../models/attachments.ts';
import { type Models, RequestRefused } from '../../models/types.ts';
import { Fault, messageOf } from '../../schemas/errors.ts';
import type { ReadBlob } from '../../schemas/files.ts';
import type { JsonObject } from '../../schemas/json.ts';
import { type Message, type MeteredReply, settingsOf } from '../../schemas/model.ts';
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
const WITHOUT_FILES = "The judge refused the task's attachments, and scored the trial without them.";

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
  { run, suite, task, trace, readBlob }: { run: Run; suite: Suite; task: Task; trace: Trace; readBlob: ReadBlob },
  { models, retries, signal }: JudgeOptions,
  onCall: (call: MeteredReply) => void,
): Promise<Judgement> {
  if (!run.judge) throw new Error(`Run ${run.run_id} has no judge`);
  const { model } = run.judge;
  const form = verdictForm(task, trace);
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(form) as JsonObject;
  const settings = settingsOf(suite.judge ?? {});
  const options = { signal, retries, price: run.prices[model], rateLimit: suite.rate_limits[model] };
  let files = await readAttachments(trace.origin === 'sandbox' ? (task.attachments ?? []) : [], readBlob);
  let room = TRANSCRIPT_CHARACTERS;
  const notes: string[] = [];

  for (;;) {
    const transcript = transcriptOf(trace, room);
    const message: Message = { role: 'user', parts: [...files, { type: 'text', text: transcript }] };
    const request = {
      system: judgeInstructions(suite, task),
      messages: [message],
      tools: [{ name: VERDICT_TOOL, description: 'Submits the verdict on this run', parameters }],
      tool_choice: { name: VERDICT_TOOL },
    };
    try {
      const response = await models.call({ model, request, settings }, options);
      onCall(response);
      const judgement = judgementOf(readVerdict(response.reply, form, transcript), task, trace);
      notes.push(...(response.adaptations ?? []));
      return { ...judgement, grading: { ...judgement.grading, ...(notes.length > 0 && { judge_notes: notes }) } };
    } catch (error) {
      if (error instanceof RequestRefused && error.contextTooLong && room > SMALLEST_TRANSCRIPT) {
        room /= 2;
        continue;
      }
      // A rubric may be about what a file shows, so a verdict on one without the files would be a guess.
      if (error instanceof RequestRefused && files.length > 0 && Object.keys(rubricsOf(task)).length === 0) {
        files = [];
        notes.push(WITHOUT_FILES);
        continue;
      }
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
