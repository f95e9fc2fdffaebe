import { z } from 'zod';
import { UsageError } from '../schemas/errors.ts';
import { isObject, jsonObjectSchema } from '../schemas/json.ts';
import type { Run } from '../schemas/run.ts';
import type { Version } from '../schemas/suite.ts';
import { hashJson } from '../util/hash.ts';
import { figuresOf } from './figures.ts';
import { type RunSide, taskSummarySchema } from './side.ts';

const baselineSchema = z.strictObject({
  format: z.literal(1),
  suite: z.string(),
  run_id: z.string(),
  created_at: z.string(),
  version: z.string(),
  /** `config`, `judge` and `summary` are for the reader of a diff. The gate goes by `tasks`. */
  config: jsonObjectSchema,
  judge: z.string().nullable(),
  summary: jsonObjectSchema,
  left_out: z.array(z.string()),
  tasks: z.array(taskSummarySchema).min(1),
});
export type Baseline = z.infer<typeof baselineSchema>;

/** The same results always give the same baseline. */
export function baselineOf(run: Run, version: Version, { tasks, left_out, tallies }: RunSide): Baseline {
  const { completion_rate, reliability, cost_per_success_usd, trials } = figuresOf([...tallies.values()]);
  return {
    format: 1,
    suite: run.suite.name,
    run_id: run.run_id,
    created_at: run.created_at,
    version: version.name,
    config: configOf(version),
    judge: run.judge?.model ?? null,
    summary: { completion_rate, reliability, cost_per_success_usd, ...trials },
    left_out: [...left_out],
    tasks,
  };
}

/** A baseline is committed, and the values in `env` or the agent's files may be secret. */
function configOf({ name: _name, env, files, ...settings }: Version): Baseline['config'] {
  return {
    ...settings,
    ...(env && { env_names: Object.keys(env).sort() }),
    ...(files && { files_hash: hashJson(files) }),
  };
}

/** JSON with one line for each task, so that a diff shows which tasks moved. */
export function baselineText({ tasks, ...head }: Baseline): string {
  const lines = tasks.map((task) => `    ${JSON.stringify(task)}`);
  return `${JSON.stringify(head, null, 2).slice(0, -2)},\n  "tasks": [\n${lines.join(',\n')}\n  ]\n}\n`;
}

const MEND = 'Restore it, or write it again with `passk baseline pin RUN --suite SUITE`.';

/** `source` names the file in errors. */
export function parseBaseline(bytes: Uint8Array, source: string): Baseline {
  const text = new TextDecoder().decode(bytes);
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (cause) {
    const why = /^<{7} /m.test(text) ? 'holds an unresolved merge conflict' : `is not JSON in UTF-8 (${cause})`;
    throw new UsageError(`${source} ${why}. ${MEND}`, { cause });
  }
  if (isObject(document) && Number(document.format) > 1) {
    throw new UsageError(`${source} was written by a newer passk (format ${document.format}). Upgrade passk.`);
  }
  const parsed = z.compile(baselineSchema).safeParse(document);
  if (!parsed.success) {
    const problems = z.prettifyError({ issues: parsed.error.issues.slice(0, 3) });
    throw new UsageError(`${source} is not a baseline. ${MEND}\n${problems}`);
  }
  const seen = new Set<string>();
  for (const { task_id } of parsed.data.tasks) {
    if (seen.has(task_id)) throw new UsageError(`${source} has the task "${task_id}" twice. ${MEND}`);
    seen.add(task_id);
  }
  return parsed.data;
}
