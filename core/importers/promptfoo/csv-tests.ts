import { parse } from 'csv-parse/sync';
import { messageOf, UsageError } from '../../schemas/errors.ts';
import type { JsonObject } from '../../schemas/json.ts';
import { readText } from '../../suite/read-text.ts';

/** In a cell, any other word before a colon is part of the expected text. */
const TYPES =
  'answer-relevance|bleu|classifier|contains(?:-all|-any|-html|-json|-sql|-xml)?|context-[a-z]+|' +
  'conversation-relevance|cost|equals|factuality|finish-reason|g-eval|gleu|guardrails|icontains(?:-all|-any)?|' +
  'is-[a-z-]+|javascript|latency|levenshtein|llm-rubric|meteor|model-graded-[a-z]+|moderation|perplexity(?:-score)?|' +
  'pi|python|regex|rouge-n|ruby|search-rubric|similar|skill-used|starts-with|tool-call-f1|trace-[a-z-]+|' +
  'trajectory:[a-z-]+|webhook|word-count|fn|eval|grade';
const ASSERTION = new RegExp(String.raw`^(not-)?(${TYPES})(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?$`, 's');
const ALIASES: Record<string, string> = { fn: 'javascript', eval: 'javascript', grade: 'llm-rubric' };
const DEFAULT_THRESHOLD = 0.75;

/** One test for each row. Columns that start with two underscores are settings, and the others are variables. */
export function readCsvTests(path: string): JsonObject[] {
  const text = readText(path);
  try {
    const options = { columns: distinct, relax_quotes: true, skip_empty_lines: true } as const;
    return parse<Record<string, string>>(text, options).map(testOfRow);
  } catch (cause) {
    if (cause instanceof UsageError) throw new UsageError(`${path}: ${cause.message}`);
    throw new UsageError(`${path}: ${messageOf(cause)}. Separate cells by commas, and quote those that hold one.`);
  }
}

function distinct(columns: string[]): string[] {
  const seen = new Set<string>();
  const repeat = columns.find((column) => column.trim() !== '' && seen.size === seen.add(column.trim()).size);
  if (repeat) throw new UsageError(`Two columns are named ${repeat}. Number them, as in __expected1 and __expected2.`);
  return columns;
}

function testOfRow(row: Record<string, string>): JsonObject {
  const [vars, options, metadata, test]: [JsonObject, JsonObject, JsonObject, JsonObject] = [{}, {}, {}, {}];
  const assert: JsonObject[] = [];
  for (const [header, cell] of Object.entries(row)) {
    const column = header.trim();
    const setting = /^__(.+)/.exec(column)?.[1];
    if (setting === undefined) vars[column] = cell;
    else if (cell.trim() === '') continue;
    else if (setting.startsWith('expected')) assert.push(assertionOfCell(cell.trim()));
    else if (setting === 'prefix' || setting === 'suffix') options[setting] = cell;
    else if (setting === 'threshold') test.threshold = Number.parseFloat(cell);
    else if (setting.startsWith('metadata:')) {
      const key = setting.slice('metadata:'.length);
      const items = cell.split(/(?<!\\),/).map((item) => item.trim().replace('\\,', ','));
      metadata[key.replace(/\[\]$/, '')] = key.endsWith('[]') ? items : cell;
    } else test[setting] = cell;
  }
  const { metric, ...rest } = test;
  return { ...rest, vars, options, metadata, assert: metric ? assert.map((each) => ({ ...each, metric })) : assert };
}

function assertionOfCell(cell: string): JsonObject {
  if (/^file:\/\/.*\.[cm]?[jt]s(:|$)/.test(cell)) return { type: 'javascript', value: cell };
  if (/^file:\/\/.*\.py(:|$)/.test(cell)) return { type: 'python', value: cell };
  const [, not = '', name, threshold, value] = ASSERTION.exec(cell) ?? [];
  if (name === undefined) return { type: 'equals', value: cell };
  const type = not + (ALIASES[name] ?? name);
  if (/^(cost|latency|levenshtein)$/.test(name)) {
    return { type, value: value?.trim() ?? null, threshold: Number(threshold ?? DEFAULT_THRESHOLD) };
  }
  if (value === undefined) return { type };
  return { type, value: /-(all|any)$/.test(name) ? value.split(',').map((item) => item.trim()) : value.trim() };
}
