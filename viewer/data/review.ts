import { type JudgedRun, measureReview, readJudgedRun } from '../../api/calibrate/calibrate.ts';
import { DEFAULT_SAMPLE, sampleOf } from '../../api/calibrate/sample.ts';
import { FEW_LABELS } from '../../core/schemas/calibration.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { type TrialLabel, trialKeyOf } from '../../core/schemas/labels.ts';
import { putCalibration } from '../../core/store/calibrations.ts';
import { putLabel, readLabels } from '../../core/store/labels.ts';
import type { Store } from '../../core/store/store.ts';
import type { Review, ReviewOutcome } from '../api.ts';
import type { ReadTrial } from './trials.ts';

interface Reviews {
  sample(run: string): Promise<Review>;
  label(run: string, label: TrialLabel): Promise<TrialLabel>;
  outcome(run: string): Promise<ReviewOutcome>;
  /** Stores the outcome as the judge's calibration, as `passk calibrate RUN` does. */
  calibrate(run: string): Promise<ReviewOutcome>;
}

export function createReviews(store: Store, readTrial: ReadTrial): Reviews {
  const readRun = async (reference: string): Promise<JudgedRun> =>
    readJudgedRun(store, await store.runs.resolve(reference));

  async function outcome(reference: string): Promise<ReviewOutcome> {
    const judged = await readRun(reference);
    const { calibration, disagreements } = await measureReview(store, judged);
    const byTrial = new Map(disagreements.map((each) => [trialKeyOf(each), each]));
    return {
      calibration,
      rough: calibration.labels < FEW_LABELS,
      disagreements: (await readLabels(store, judged.run.run_id)).flatMap((label) => {
        const found = byTrial.get(trialKeyOf(label));
        return found ? { ...label, judge: found.judge, reason: found.reason } : [];
      }),
    };
  }

  return {
    outcome,
    async sample(reference) {
      const { run, entries } = await readRun(reference);
      const trials = sampleOf(entries, DEFAULT_SAMPLE)
        .filter(({ result }) => result.grading.rubric_met !== undefined)
        .map(({ result: { task_id, agent_config, trial } }) => ({ task_id, version: agent_config.version, trial }));
      return { trials, labels: await readLabels(store, run.run_id) };
    },
    async label(run, label) {
      const { ref, result } = await readTrial({ run, task: label.task_id, version: label.version, trial: label.trial });
      if (result.grading.rubric_met === undefined) {
        throw new UsageError(`The judge has not graded trial ${ref.trial} of "${ref.task}" by a rubric.`);
      }
      await putLabel(store, ref.run, label);
      return label;
    },
    async calibrate(reference) {
      const found = await outcome(reference);
      await putCalibration(store, found.calibration);
      return found;
    },
  };
}
