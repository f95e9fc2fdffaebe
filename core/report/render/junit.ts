import { someOf, traceCommand } from '../../util/format.ts';
import { sumOf } from '../../util/numbers.ts';
import { printable } from '../../util/text.ts';
import type { Gate, Report, TaskFigures, VersionOfRun } from '../types.ts';
import { uncheckedInWords, versionsOf } from '../words.ts';

interface TestCase {
  name: string;
  seconds: number;
  problem?: { kind: 'failure' | 'error' | 'skipped'; message: string; details?: string };
  output?: string;
}

/** A test suite for each version with a test case for each task, and one more suite for the gate. */
export function reportJunit(report: Report): string {
  const suites = versionsOf(report).map(([version, figures]) => ({
    name: `${report.suite}.${version}`,
    cases: Object.entries(figures.by_task).map(([id, task]) => taskCase({ run_id: report.run_id, version }, id, task)),
    notes: uncheckedInWords(figures),
  }));
  if (report.gate) suites.push({ name: `${report.suite} gate`, cases: [gateCase(report.gate)], notes: [] });
  const all = suites.flatMap((suite) => suite.cases);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ name: report.suite, ...totalsOf(all) })}>`,
    ...suites.flatMap(({ name, cases, notes }) => [
      `  <testsuite${attributes({ name, ...totalsOf(cases), timestamp: report.created_at.slice(0, 19) })}>`,
      ...cases.map((testCase) => `    ${caseXml(name, testCase)}`),
      ...notes.map((note) => `    <system-out>${escaped(note)}</system-out>`),
      '  </testsuite>',
    ]),
    '</testsuites>\n',
  ].join('\n');
}

function taskCase(of: VersionOfRun, id: string, task: TaskFigures): TestCase {
  const { trials, first_failure, first_error } = task;
  const time = task.metrics.time_seconds;
  const output = task.unchecked && `Not checked, for lack of data: ${task.unchecked.join(', ')}`;
  const testCase = { name: id, seconds: time ? time.mean * time.trials : 0, output };
  const share = (status: keyof typeof trials): string => `${trials[status]} of ${trials.planned} trials ${status}`;
  if (first_failure) {
    const message = `${share('failed')}: ${Object.keys(task.failure_modes).join(', ')}`;
    const details = `${first_failure.evidence}\n${traceCommand(of, id, first_failure.trial)}`;
    return { ...testCase, problem: { kind: 'failure', message, details } };
  }
  if (first_error)
    return { ...testCase, problem: { kind: 'error', message: share('errored'), details: first_error.message } };
  return trials.pending > 0 ? { ...testCase, problem: { kind: 'skipped', message: share('pending') } } : testCase;
}

function gateCase({ verdict, findings }: Gate): TestCase {
  const details = findings
    .map(({ level, rule, version, message, tasks, command }) =>
      [`${level} ${rule}, ${version}: ${message}`, someOf(tasks, 10), command ?? []].flat().join('\n  '),
    )
    .join('\n');
  const testCase = { name: 'gate', seconds: 0 };
  if (verdict !== 'RED') return { ...testCase, output: `${verdict}\n${details}`.trimEnd() };
  return { ...testCase, problem: { kind: 'failure', message: 'The gate is RED', details } };
}

function totalsOf(cases: readonly TestCase[]): Record<string, string | number> {
  const having = (kind: string): number => cases.filter((testCase) => testCase.problem?.kind === kind).length;
  return {
    tests: cases.length,
    failures: having('failure'),
    errors: having('error'),
    skipped: having('skipped'),
    time: sumOf(cases, (testCase) => testCase.seconds).toFixed(3),
  };
}

function caseXml(classname: string, { name, seconds, problem, output }: TestCase): string {
  const inside = [
    problem &&
      `<${problem.kind}${attributes({ message: problem.message })}>${escaped(problem.details ?? '')}</${problem.kind}>`,
    output && `<system-out>${escaped(output)}</system-out>`,
  ];
  return `<testcase${attributes({ name, classname, time: seconds.toFixed(3) })}>${inside.join('')}</testcase>`;
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(String(value))}"`)
    .join('');
}

/** XML has no way at all to hold control characters, half of a surrogate pair, U+FFFE or U+FFFF. */
function escaped(text: string): string {
  return printable(text)
    .replace(/[\p{Surrogate}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
