import { z } from 'zod';
import type { GraderSpec } from '../../schemas/graders.ts';
import type { Json } from '../../schemas/json.ts';
import { clip } from '../../util/text.ts';
import { breach, broken, show, undecided } from '../checks/verdict.ts';
import type { Grade, Grader } from '../grader.ts';
import type { GraderEnding } from './grader-sandbox.ts';

const MAX_TEXT = 2_000;

const scoreSchema = z.number().min(0).max(1);
const returnedSchema = z.union([
  z.boolean().transform((pass) => ({ pass })),
  scoreSchema.transform((score) => ({ score })),
  z
    .strictObject({ pass: z.boolean().optional(), score: scoreSchema.nullish(), reason: z.string().nullish() })
    .refine(({ pass, score }) => pass !== undefined || typeof score === 'number'),
]);

/** The verdicts and scores of the user's own functions, which have been called already. */
export const functions: Grader = {
  kind: 'goal',
  readsState: true,
  grade: ({ task, endings }) => (task.graders ?? []).map((spec) => gradeOf(spec, endings?.get(spec.name))),
};

function gradeOf(spec: GraderSpec, ending: GraderEnding | undefined): Grade {
  const { name } = spec;
  if (!ending) return { name, verdict: undecided('The grader was not called. Regrade the run.') };
  if ('read' in ending) {
    const why = ending.read.length > 1 && ending.read[0] === 'files' ? ': it is a link, or too large to store' : '';
    return { name, verdict: undecided(`The grader reads ${ending.read.join('.')}, which the trace lacks${why}.`) };
  }
  if ('threw' in ending) return brokenGrade(spec, `threw ${clip(ending.threw, MAX_TEXT)}`, ending.at);
  return 'broke' in ending ? brokenGrade(spec, ending.broke) : gradeOfValue(spec, ending.returned);
}

function gradeOfValue(spec: GraderSpec, value: Json): Grade {
  const { name, min } = spec;
  const returned: { pass?: boolean; score?: number | null; reason?: string | null } | undefined =
    returnedSchema.safeParse(value).data;
  if (!returned) {
    const what = value === null ? 'nothing' : show(value);
    return brokenGrade(spec, `returned ${what}, and not a boolean, a score from 0 to 1 or { pass, score, reason }`);
  }
  const score = returned.score ?? Number(returned.pass);
  const reason = clip(returned.reason ?? '', MAX_TEXT);
  // The slack lets 0.7 + 0.1 reach a minimum of 0.8.
  if (returned.pass !== false && min !== undefined && score < min - 1e-9) {
    const shortfall = `The score ${Number(score.toPrecision(9))} is under the minimum of ${min}`;
    return { name, score, verdict: breach(reason ? `${shortfall}: ${reason}` : shortfall) };
  }
  if (returned.pass === false)
    return { name, score, verdict: breach(reason || `${spec.file}#${spec.function} failed it`) };
  const isOnlyReported = returned.pass === undefined && min === undefined;
  return { name, score, ...(!isOnlyReported && { verdict: true }), ...(reason && { summary: `${name}: ${reason}` }) };
}

function brokenGrade({ name, file, line }: GraderSpec, what: string, at?: string | null): Grade {
  const place = at ?? `${file}:${line}`;
  return {
    name,
    verdict: broken(`${place}: The grader ${what.replace(/\.$/, '')}. Fix it, then run \`passk regrade\`.`),
    // A trial that another check has failed stays failed, and the report should still say that this one broke.
    warning: `The grader ${name} broke at ${place}, so some trials lack its score. Fix it, then run \`passk regrade\`.`,
  };
}
