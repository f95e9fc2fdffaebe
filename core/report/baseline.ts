import { z } from 'zod';
import { UsageError } from '../schemas/errors.ts';
import { isObject, jsonObjectSchema } from '../schemas/json.ts';
import { type Run, setupSchema } from '../schemas/run.ts';
import { meanOf, ratio, sumOf } from '../util/numbers.ts';
import { rateOf } from './permutation.ts';
import { poolTasks } from './pool.ts';
import { type RunSide, taskSummarySchema, trialsIn } from './side.ts';

const baselineSchema = z.strictObject({
  format: z.literal(1),
  suite: z.string(),
  run_id: z.string(),
  created_at: z.string(),
  version: z.string(),
  /** The further runs that were pooled with `run_id`. */
  pooled: z.array(z.string()).optional(),
  commit: z.string().optional(),
  config: jsonObjectSchema,
  judge: z.string().nullable(),
  setup: setupSchema.optional(),
  /** For the reader of a diff. The gate goes by `tasks`. */
  summary: jsonObjectSchema,
  left_out: z.array(z.string()),
  tasks: z.array(taskSummarySchema).min(1),
});
export type Baseline = z.infer<typeof baselineSchema>;
const compiledSchema = z.lazy(() => z.compile(baselineSchema));

/** The same results always give the same baseline. Further sides are pooled with the first. */
export function baselineOf(run: Run, first: RunSide, others: readonly RunSide[] = []): Baseline {
  const sides = [first, ...others];
  const tasks = poolTasks(first, others);
  const scored = new Set(tasks.map((task) => task.task_id));
  const spend = tasks.every((task) => task.cost_usd) ? sumOf(tasks, (task) => task.cost_usd?.total ?? 0) : null;
  return {
    format: 1,
    suite: run.suite.name,
    run_id: run.run_id,
    created_at: run.created_at,
    version: first.version,
    pooled: others.length > 0 ? others.map((side) => side.run_id) : undefined,
    commit: sides.every((side) => side.commit === first.commit) ? first.commit : undefined,
    config: first.config,
    judge: first.judge,
    setup: first.setup,
    summary: {
      completion_rate: meanOf(tasks, rateOf),
      reliability: meanOf(tasks, (task) => Number(task.passed === task.trials)),
      cost_per_success_usd: ratio(
        spend,
        sumOf(tasks, (task) => task.passed),
      ),
      ...trialsIn(...sides),
    },
    left_out: [...new Set(sides.flatMap((side) => side.left_out))].filter((id) => !scored.has(id)).sort(),
    tasks,
  };
}

/** JSON with one line for each task, so that a diff shows which tasks moved. */
export function baselineText({ tasks, ...head }: Baseline): string {
  const lines = tasks.map((task) => `    ${JSON.stringify(task)}`);
  return `${JSON.stringify(head, null, 2).slice(0, -2)},\n  "tasks": [\n${lines.join(',\n')}\n  ]\n}\n`;
}

const FIX = 'Restore it, or write it again with `passk baseline pin RUN --suite SUITE`.';

/** `source` names the file in errors. */
export function parseBaseline(bytes: Uint8Array, source: string): Baseline {
  const text = new TextDecoder().decode(bytes);
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (cause) {
    const why = /^<{7} /m.test(text) ? 'holds an unresolved merge conflict' : `is not JSON in UTF-8 (${cause})`;
    throw new UsageError(`${source} ${why}. ${FIX}`, { cause });
  }
  if (isObject(document) && Number(document.format) > 1) {
    throw new UsageError(`${source} was written by a newer passk (format ${document.format}). Upgrade passk.`);
  }
  const parsed = compiledSchema.safeParse(document);
  if (!parsed.success) {
    const problems = z.prettifyError({ issues: parsed.error.issues.slice(0, 3) });
    throw new UsageError(`${source} is not a baseline. ${FIX}\n${problems}`);
  }
  const seen = new Set<string>();
  for (const { task_id } of parsed.data.tasks) {
    if (seen.has(task_id)) throw new UsageError(`${source} has the task "${task_id}" twice. ${FIX}`);
    seen.add(task_id);
  }
  return parsed.data;
}
