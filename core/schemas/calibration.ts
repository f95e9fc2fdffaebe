import { z } from 'zod';

/** With fewer labels than this, agreement and kappa are rough. */
export const FEW_LABELS = 30;

/** How the judge and people agree on one question. */
const agreementSchema = z.object({
  question: z.string(),
  labels: z.int(),
  agreement: z.number(),
  /** Cohen's. Null where both always gave one and the same grade, so that chance explains it all. */
  kappa: z.number().nullable(),
  /** Counts, by the person's grade and then the judge's. */
  confusion: z.record(z.string(), z.record(z.string(), z.int())),
});
export type Agreement = z.infer<typeof agreementSchema>;

/** The figures at the top are those of the first question that has labels: pass or fail, where people gave that. */
export const calibrationSchema = agreementSchema.extend({
  format: z.literal(1),
  fingerprint: z.string(),
  model: z.string(),
  run_id: z.string(),
  created_at: z.string(),
  other_questions: z.array(agreementSchema),
});
export type Calibration = z.infer<typeof calibrationSchema>;

export function agreementOf(question: string, pairs: readonly { label: string; judge: string }[]): Agreement {
  const grades = [...new Set(pairs.flatMap(({ label, judge }) => [label, judge]))].sort();
  const total = pairs.length;
  const agreed = pairs.filter(({ label, judge }) => label === judge).length;
  const countOf = (side: 'label' | 'judge', grade: string): number =>
    pairs.filter((pair) => pair[side] === grade).length;
  const byChance = grades.reduce((sum, grade) => sum + countOf('label', grade) * countOf('judge', grade), 0);
  const row = (label: string): Record<string, number> =>
    Object.fromEntries(
      grades.map((judge) => [judge, pairs.filter((pair) => pair.label === label && pair.judge === judge).length]),
    );
  return {
    question,
    labels: total,
    agreement: agreed / total,
    kappa: byChance === total ** 2 ? null : (agreed * total - byChance) / (total ** 2 - byChance),
    confusion: Object.fromEntries(grades.map((label) => [label, row(label)])),
  };
}
