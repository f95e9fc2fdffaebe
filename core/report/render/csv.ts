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
  ...CHECK_NAMES.map((name): Column => [`check_${name}`, ({ grading }) => grading.checks[name]]),
  ['evidence', (result) => result.grading.evidence],
  ['error', (result) => result.error],
];

/** A row whose last columns are not known yet. As text, the other cells take far less memory than their result. */
interface Row {
  start: string;
  named: Record<string, boolean | number | null>;
}

/** The lines of a table. The checks and scores that users named come last, so it starts only once all are known. */
export async function* csvLines(batches: AsyncIterable<readonly Result[]>): AsyncGenerator<string> {
  const rows: Row[] = [];
  const names = new Set<string>();
  for await (const batch of batches) {
    for (const result of batch) {
      const named = namedCellsOf(result);
      for (const name of Object.keys(named)) names.add(name);
      rows.push({ start: csvText(COLUMNS.map(([, cellOf]) => cellOf(result))), named });
    }
  }
  const last = [...names].sort();
  yield `${csvText([...COLUMNS.map(([name]) => name), ...last])}\n`;
  for (const { start, named } of rows) yield `${[start, ...last.map((name) => named[name])].join(',')}\n`;
}

function namedCellsOf({ grading: { checks, scores = {} } }: Result): Row['named'] {
  const own = Object.entries(checks).filter(([name]) => !CHECK_NAMES.includes(name));
  return Object.fromEntries([
    ...own.map(([name, holds]) => [`check_${name}`, holds]),
    ...Object.entries(scores).map(([name, score]) => [`score_${name}`, score]),
  ]);
}

/** A cell that a spreadsheet would take for a formula gets a leading apostrophe. What was not measured is empty. */
function csvText(cells: Cell[]): string {
  return stringify([cells], { eof: false, escape_formulas: true, cast: { boolean: String, string: printable } });
}
