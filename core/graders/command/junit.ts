import { SaxesParser } from 'saxes';
import { count } from '../../util/text.ts';
import { oneLine } from '../verifier-output.ts';

const MAX_DEPTH = 100;
const MAX_NAMED = 3;
/** `node --test` reports a file that holds no test as a test that passed. */
const SCRIPT_PATH = /^\S+\.[cm]?[jt]s$/;

export interface TestCase {
  name: string;
  /** Its class and the suites around it. */
  groups: string[];
  outcome: 'passed' | 'failed' | 'skipped';
  message: string;
}

/** Reads the test cases of a JUnit report. Throws where it is not well-formed XML, or is nested too deeply. */
export function parseJUnit(xml: string): TestCase[] {
  const cases: TestCase[] = [];
  const open: { tag: string; name: string }[] = [];
  let current: TestCase | undefined;
  const parser = new SaxesParser();
  parser.on('opentag', ({ name: tag, attributes }) => {
    const { name = '', classname = '', message = '', status = '' } = attributes;
    if (open.push({ tag, name }) > MAX_DEPTH) throw new Error(`it is nested over ${MAX_DEPTH} levels deep`);
    if (tag === 'testcase') {
      const suites = open.filter((element) => element.tag === 'testsuite').map((suite) => suite.name);
      const outcome = /^(notrun|skipped|disabled)$/.test(status) ? 'skipped' : 'passed';
      current = { name, groups: [classname, ...suites].filter(Boolean), outcome, message: '' };
      cases.push(current);
    } else if (tag === 'skipped' && current) {
      // Node reports a `todo` test that throws as both skipped and failed, and does not count it.
      if (current.outcome === 'passed') current.outcome = 'skipped';
    } else if (tag === 'failure' || tag === 'error') {
      if (!current) cases.push({ name: open.at(-2)?.name || 'The suite', groups: [], outcome: 'failed', message });
      else if (current.outcome === 'passed') Object.assign(current, { outcome: 'failed', message });
    }
  });
  parser.on('closetag', ({ name: tag }) => {
    open.pop();
    if (tag === 'testcase') current = undefined;
  });
  // Runners copy a test's colour codes into the report, although XML forbids control characters.
  parser.write(xml.replace(/(?![\t\n\r])\p{Cc}|&#(x1b|27);/giu, '').trimStart()).close();
  return cases.filter(({ name, outcome }) => outcome !== 'passed' || !SCRIPT_PATH.test(name));
}

/** `score` is the share that passed, of the tests that ran and those of `mustPass` that did not. */
export function judgeTests(
  cases: readonly TestCase[],
  mustPass: readonly string[],
): { passed: boolean; score: number; summary: string } {
  const ran = cases.filter(({ outcome }) => outcome !== 'skipped');
  const failed = ran.filter(({ outcome }) => outcome === 'failed');
  const namesRun = new Set(mustPass.length > 0 ? ran.flatMap(namesOf) : []);
  const namesSkipped = new Set(cases.filter(({ outcome }) => outcome === 'skipped').flatMap(namesOf));
  const missing = mustPass.filter((name) => !namesRun.has(dotted(name)) || namesSkipped.has(dotted(name)));
  const passed = ran.length - failed.length;
  const failures = failed.map(({ name, message }) => (message ? `${name} (${oneLine(message, 150)})` : name));
  const summary = [
    ran.length === 0 ? 'No test ran' : `${passed} of ${count(ran.length, 'test')} passed`,
    failed.length > 0 && `Failed: ${listed(failures)}`,
    missing.length > 0 && `In must_pass, but skipped or not in the report: ${listed(missing)}`,
  ];
  return {
    passed: passed > 0 && failed.length + missing.length === 0,
    score: passed && passed / (ran.length + missing.length),
    summary: summary.filter(Boolean).join('. '),
  };
}

/** A test answers to its name, with or without pytest's parameters, after any ending of its class or suite. */
function namesOf({ name, groups }: TestCase): string[] {
  const prefixes = groups.flatMap((group) => {
    const parts = dotted(group).split('.').slice(-MAX_DEPTH);
    return parts.map((_, index) => `${parts.slice(index).join('.')}.`);
  });
  const names = [...new Set([name, name.split('[', 1)[0] ?? name])].map(dotted);
  return ['', ...prefixes].flatMap((prefix) => names.map((own) => prefix + own));
}

/** `tests/test_calc.py::TestAdd::test_two` and `add > two` are written with dots, as a report's class names are. */
function dotted(name: string): string {
  return name.trim().replace(/(\.py)?::|\/| > /g, '.');
}

function listed(items: readonly string[]): string {
  const more = items.length > MAX_NAMED ? `, and ${items.length - MAX_NAMED} more` : '';
  return (
    items
      .slice(0, MAX_NAMED)
      .map((item) => oneLine(item, 300))
      .join(', ') + more
  );
}
