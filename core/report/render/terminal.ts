import { someOf } from '../../util/format.ts';
import { count } from '../../util/text.ts';
import {
  comparisonDetails,
  comparisonLead,
  comparisonsBesideGate,
  headlineOf,
  leadOf,
  NO_VERDICT,
} from '../comparison-words.ts';
import type { Comparison, Finding, Gate, Level, Report, Verdict } from '../types.ts';
import { awaitsVerdict, findingsToShow } from '../verdict.ts';
import { figuresTable, notesOf, trialsInWords, versionDetails, versionsOf, warningsOf } from '../words.ts';
import { oneLine, paint, paragraphs, tableLines } from './screen.ts';

const COLOURS = { RED: 'red', YELLOW: 'yellow', GREEN: 'green', NOTE: 'dim' } as const;
const SCREEN_LINES = 40;

/** How much each part says. The report takes the first of these that fits on a screen. */
const DETAILS = [
  { findings: 8, versions: true, comparisons: true },
  { findings: 6, versions: true, comparisons: false },
  { findings: 3, versions: true, comparisons: false },
  { findings: 4, versions: false, comparisons: false },
  { findings: 2, versions: false, comparisons: false },
];
type Detail = (typeof DETAILS)[number];

export function reportText(report: Report): string {
  let text = '';
  for (const detail of DETAILS) {
    text = textAt(detail, report);
    if (text.split('\n').length <= SCREEN_LINES) break;
  }
  return text;
}

export function comparisonText(comparison: Comparison): string {
  const [base, candidate] = [comparison.base, comparison.candidate].map((of) => oneLine(`${of.run_id}:${of.version}`));
  const awaited = comparison.unfinished !== undefined;
  const findings = findingsToShow(comparison.findings, awaited);
  return paragraphs([
    [
      `${verdictBadge(comparison, awaited)}  ${paint('bold', candidate ?? '')} against ${base}`,
      oneLine(comparisonLead(comparison)),
    ],
    findingLines(findings, findings.length, false),
    detailLines(comparisonDetails(comparison)),
  ]);
}

function textAt(detail: Detail, report: Report): string {
  const versions = versionsOf(report);
  const { gate, next } = report;
  const awaited = awaitsVerdict(report);
  const details = versions.map(([name, version]) => {
    const lines = detailLines(versionDetails(version).filter(([label]) => detail.versions || label === 'left open'));
    return versions.length > 1 && lines.length > 0 ? [paint('bold', oneLine(name)), ...lines] : lines;
  });
  return paragraphs([
    headLines(report),
    findingLines(findingsToShow(gate?.findings ?? [], awaited), detail.findings, versions.length > 1),
    tableLines(figuresTable('version', versions)),
    details.flat(),
    ...(gate ? baselineBlocks(gate, detail, awaited) : []),
    ...comparisonBlocks(comparisonsBesideGate(report), detail, awaited),
    [
      ...warningsOf(report).map((warning) => paint('yellow', oneLine(warning))),
      ...notesOf(report).map(oneLine),
      ...(next ? [`To ${next.purpose}: ${paint('cyan', oneLine(next.command))}`] : []),
    ],
  ]);
}

function headLines(report: Report): string[] {
  const { gate, status } = report;
  const { verdict, words } = headlineOf(report);
  const lead = verdict
    ? paint(['bold', COLOURS[verdict]], words)
    : paint(status === 'complete' ? 'bold' : ['bold', 'yellow'], words.toUpperCase());
  const summary = leadOf(report);
  const basis = gate?.baseline
    ? `held to the baseline ${gate.baseline.run_id}:${gate.baseline.version}`
    : 'no baseline';
  return [
    `${lead}  ${paint('bold', oneLine(report.suite))} · ${trialsInWords(report)}`,
    ...(summary === null ? [] : [oneLine(summary)]),
    paint(
      'dim',
      oneLine([`${report.kind} ${report.run_id}`, ...(words === status ? [] : [status]), basis].join(' · ')),
    ),
  ];
}

function badge(verdict: Verdict | Level, width = 0): string {
  return paint(['bold', COLOURS[verdict]], verdict.padEnd(width));
}

function verdictBadge({ verdict }: Comparison, awaited: boolean): string {
  return awaited ? paint('bold', NO_VERDICT.toUpperCase()) : badge(verdict);
}

function findingLines(findings: readonly Finding[], most: number, withVersion: boolean): string[] {
  const indent = ' '.repeat(10);
  const commands = new Set<string>();
  const lines = findings.slice(0, most).flatMap(({ level, rule, message, version, tasks, command }) => {
    const words = oneLine(withVersion ? `${version}: ${message}` : message);
    const repeated = command === null || commands.has(command);
    if (command !== null) commands.add(command);
    return [
      `  ${badge(level, 8)}${words}`,
      `${indent}${paint('dim', `${rule}:`)} ${oneLine(someOf(tasks))}`,
      ...(repeated ? [] : [`${indent}${paint('cyan', oneLine(command))}`]),
    ];
  });
  const rest = findings.slice(most);
  const rules = someOf([...new Set(rest.map((finding) => finding.rule))]);
  return rest.length === 0 ? lines : [...lines, `${indent}${count(rest.length, 'more finding')} in --json: ${rules}`];
}

function detailLines(details: readonly [string, string][]): string[] {
  return details.map(([label, text]) => `  ${paint('dim', label.padEnd(12))}${oneLine(text)}`);
}

function baselineBlocks({ comparisons }: Gate, detail: Detail, awaited: boolean): string[][] {
  const brief = detail.versions
    ? ['completion', 'scores', 'broke', 'fixed', 'compared', 'undecided']
    : ['completion', 'compared'];
  return grouped(comparisons, detail, (comparison) => [
    `${paint('bold', oneLine(comparison.candidate.version))} against the baseline: ${verdictBadge(comparison, awaited)}`,
    ...detailLines(comparisonDetails(comparison).filter(([label]) => detail.comparisons || brief.includes(label))),
  ]);
}

function comparisonBlocks(comparisons: readonly Comparison[], detail: Detail, awaited: boolean): string[][] {
  return grouped(comparisons, detail, (comparison) => {
    const { candidate, base, verdict, findings } = comparison;
    const rules = [...new Set(findings.filter(({ level }) => level === verdict).map(({ rule }) => rule))];
    const why = rules.length > 0 && !awaited ? paint('dim', ` [${someOf(rules)}]`) : '';
    const brief = detail.versions ? ['completion', 'scores', 'broke', 'fixed'] : ['completion'];
    return [
      `${paint('bold', oneLine(candidate.version))} against ${oneLine(base.version)}: ${verdictBadge(comparison, awaited)}${why}`,
      ...detailLines(comparisonDetails(comparison).filter(([label]) => detail.comparisons || brief.includes(label))),
    ];
  });
}

/** Full comparisons each get a block, and brief ones share one. */
function grouped(
  comparisons: readonly Comparison[],
  detail: Detail,
  linesOf: (comparison: Comparison) => string[],
): string[][] {
  return detail.comparisons ? comparisons.map(linesOf) : [comparisons.flatMap(linesOf)];
}
