import { someOf } from '../../util/format.ts';
import { comparisonDetails, comparisonsBesideGate, headlineOf, leadOf, NO_VERDICT } from '../comparison-words.ts';
import type { Comparison, Finding, Report } from '../types.ts';
import { awaitsVerdict, findingsToShow } from '../verdict.ts';
import { figuresTable, notesOf, type Table, trialsInWords, versionDetails, versionsOf, warningsOf } from '../words.ts';
import { oneLine, paragraphs } from './screen.ts';

const MARKS = { RED: '🔴', YELLOW: '🟡', GREEN: '🟢', NOTE: '⚪' };
/** GitHub takes 65,536 characters in a comment. */
const LONGEST = 60_000;

/** A summary for a pull request. */
export function reportMarkdown(report: Report): string {
  const { gate, next } = report;
  const versions = versionsOf(report);
  const { verdict, words } = headlineOf(report);
  const lead = verdict ? `${MARKS[verdict]} ${words}` : words;
  const [summary, awaited] = [leadOf(report), awaitsVerdict(report)];
  const basis = gate?.baseline ? `held to ${code(`${gate.baseline.run_id}:${gate.baseline.version}`)}` : 'no baseline';
  return fitted([
    [`## passk: ${lead} · ${plain(report.suite)}`],
    summary === null ? [] : [plain(summary)],
    [`${trialsInWords(report)} · ${report.status} · run ${code(report.run_id)} · ${basis}`],
    warningsOf(report).map((warning) => `- ⚠️ ${plain(warning)}`),
    tableLines(figuresTable('version', versions)),
    findingLines(findingsToShow(gate?.findings ?? [], awaited)),
    next ? [`To ${next.purpose}: ${code(next.command)}`] : [],
    ...(gate?.comparisons ?? []).map((comparison) => comparisonLines(comparison, 'the baseline', [], awaited)),
    ...comparisonsBesideGate(report).map((each) => comparisonLines(each, each.base.version, each.findings, awaited)),
    ...versions.map(([name, version]) => [`### ${plain(name)}`, '', ...detailLines(versionDetails(version))]),
    [notesOf(report).map(plain).join(' ')],
  ]);
}

function fitted(blocks: string[][]): string {
  const text = paragraphs(blocks);
  if (text.length <= LONGEST) return text;
  return `${text.slice(0, text.lastIndexOf('\n', LONGEST))}\n\nThe rest is in \`passk report --json\`.\n`;
}

function comparisonLines(comparison: Comparison, base: string, findings: Finding[], awaited: boolean): string[] {
  const { candidate, verdict } = comparison;
  return [
    `### ${plain(candidate.version)} against ${plain(base)}: ${awaited ? NO_VERDICT : `${MARKS[verdict]} ${verdict}`}`,
    '',
    ...detailLines(comparisonDetails(comparison)),
    ...findingLines(findingsToShow(findings, awaited)),
  ];
}

function findingLines(findings: readonly Finding[]): string[] {
  return findings.flatMap(({ level, rule, version, message, tasks, command }) => [
    `- ${MARKS[level]} **${level}** ${code(rule)} · ${plain(version)}: ${plain(message)}`,
    `  - Tasks: ${someOf(tasks.map(code), 10)}`,
    ...(command === null ? [] : [`  - ${code(command)}`]),
  ]);
}

function detailLines(details: readonly [string, string][]): string[] {
  return details.map(([label, text]) => `- **${label}:** ${plain(text)}`);
}

function tableLines({ head, rows }: Table): string[] {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const alignments = head.map((_, column) => (column === 0 ? ':--' : '--:'));
  return [line(head), line(alignments), ...rows.map((row) => line(row.map(plain)))];
}

/** Text that makes no markup, link, formula or mention. An underscore inside a word makes none anyway. */
function plain(text: string): string {
  return oneLine(text)
    .replace(/[\\`*[\]|~$]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi, '\\$&')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/[@#]/g, '$&&#8203;');
}

function code(text: string): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = '`'.repeat(longestRun + 1);
  const space = longestRun > 0 ? ' ' : '';
  return `${fence}${space}${oneLine(text)}${space}${fence}`;
}
