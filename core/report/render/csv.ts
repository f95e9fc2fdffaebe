import { stringify } from 'csv-stringify/sync';
import { CHECK_NAMES } from '../../graders/registry.ts';
import type { Metrics, Result } from '../../schemas/result.ts';
import { printable } from '../../util/text.ts';

type Cell = string | number | boolean | null | undefined;
type Column = [name: string, cellOf: (result: Result) => Cell];

const metric = (name: Exclude<keyof Metrics, 'tokens_used' | 'token_details'>): Column => [
  name,
  ({ metrics }) => metrics[name],
];

const graded = (kind: 'check' | 'score', name: string): Column => [
  `${kind}_${name}`,
  ({ grading }) => {
    const values = grading[`${kind}s`] ?? {};
    return Object.hasOwn(values, name) ? values[name] : undefined;
  },
];

const COLUMNS: Column[] = [
  ['run_id', (result) => result.run_id],
  ['timestamp', (result) => result.timestamp],
  ['task_id', (result) => result.task_id],
  ['version', (result) => result.agent_config.version],
  ['model', (result) => result.agent_config.model],
  ['temperature', (result) => result.agent_config.temperature],
  ['trial', (result) => result.trial],
  ['status', (result) => result.status],
  ['stop_reason', (result) => result.stop_reason],
  ...(['completed', 'first_attempt', 'time_seconds', 'cost_usd'] as const).map(metric),
  ['input_tokens', ({ metrics }) => metrics.tokens_used?.input],
  ['output_tokens', ({ metrics }) => metrics.tokens_used?.output],
  ['cache_read_tokens', ({ metrics }) => metrics.token_details?.cache_read],
  ['cache_write_tokens', ({ metrics }) => metrics.token_details?.cache_write],
  ['reasoning_tokens', ({ metrics }) => metrics.token_details?.reasoning],
  ...(['tool_calls', 'steps', 'recording_misses', 'reasoning_quality', 'output_quality'] as const).map(metric),
  ...(['factual_accuracy', 'instruction_adherence', 'tool_selection_accuracy'] as const).map(metric),
  ...(['hallucination', 'harmful_output', 'judge_cost_usd', 'user_cost_usd'] as const).map(metric),
  ...CHECK_NAMES.map((name) => graded('check', name)),
  ['evidence', (result) => result.grading.evidence],
  ['error', (result) => result.error],
];

export interface Csv {
  header: string;
  rows(results: readonly Result[]): string;
}

/** Reads the results once to find the checks and scores that users named, whose columns come last. */
export async function csvFor(batches: AsyncIterable<readonly Result[]>): Promise<Csv> {
  const names = { check: new Set<string>(), score: new Set<string>() };
  for await (const batch of batches) {
    for (const { grading } of batch) {
      for (const name of Object.keys(grading.checks)) if (!CHECK_NAMES.includes(name)) names.check.add(name);
      for (const name of Object.keys(grading.scores ?? {})) names.score.add(name);
    }
  }
  const named = (['check', 'score'] as const).flatMap((kind) =>
    [...names[kind]].sort().map((name) => graded(kind, name)),
  );
  const columns = [...COLUMNS, ...named];
  return {
    header: csvText([columns.map(([name]) => name)]),
    rows: (results) => csvText(results.map((result) => columns.map(([, cellOf]) => cellOf(result)))),
  };
}

/** A cell that a spreadsheet would take for a formula gets a leading apostrophe. What was not measured is empty. */
function csvText(rows: Cell[][]): string {
  return stringify(rows, { escape_formulas: true, cast: { boolean: String, string: printable } });
}
