import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseCsv } from 'csv-parse/sync';
import { marked } from 'marked';
import { SaxesParser } from 'saxes';
import { beforeAll, describe, expect, test } from 'vitest';
import { readBaselineFile } from '../../core/report/baseline-file.ts';
import { reportText } from '../../core/report/render/terminal.ts';
import { checkBaseline } from '../../core/runs/check-baseline.ts';
import { readReport } from '../../core/runs/read-report.ts';
import { putCalibration } from '../../core/store/calibrations.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { played, times } from '../support/reports.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore } from '../support/store.ts';

const cli = createCli();
const MODEL = 'local/qwen3:8b';
const NASTY = '=1+1 <img src=x> [a](b) | `c` @all www.example.org \u001b[31m \u0000 \uffff \ud800 ]]> "q" \'';
let store;
let baselineFile;

/** The elements of a document that a strict parser accepts. */
function elementsOf(xml) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => elements.push({ element: name, ...attributes }));
  parser.write(xml).close();
  return elements;
}

beforeAll(async () => {
  store = await openTestStore(cli);
  const versions = [
    { name: 'current', command: 'agent', env: { TOKEN: 'hunter2' }, files: { text: { '.env': 'hunter2' } } },
  ];
  await seedRun(store, { run_id: 'good', versions, ...played(times(4, 'PPP')) });
  const suite = folderOf();
  baselineFile = (await cli.json(['baseline', 'pin', 'good', '--suite', suite])).file;
  const baseline = readFileSync(baselineFile);
  await seedRun(store, {
    run_id: 'bad',
    baseline,
    ...played(['PPP', 'PFF', 'PPE', 'PP-']),
    thresholds: { strict: true },
  });
  await seedRun(store, { run_id: 'partial', baseline, ...played(['PPP', 'PPE']), unselected: ['t2', 't3'] });
  await seedRun(store, {
    run_id: 'swap',
    versions: ['current', MODEL],
    ...played(times(4, 'PPP')),
    outcomeOf: ({ version, task }) => version.name === 'current' || task.task_id !== 't2',
  });
});

describe('report', () => {
  test('leads with the verdict, exits 1 for RED though incomplete, and names a command that works', async () => {
    const folder = folderOf();
    const files = ['--junit', join(folder, 'new/junit.xml'), '--markdown', join(folder, 'summary.md')];
    const { status, stdout } = await cli.run(['report', 'bad', ...files]);
    expect(status).toBe(1);
    expect(stdout).toMatch(/^RED .*12 trials: 8 passed, 2 failed, 1 errored, 1 pending/);
    expect(stdout).toMatch(/left open +completion 66\.7–83\.3%/);
    expect(stdout).toContain('1 trial errored: provider: overloaded');
    expect(stdout.split('\n').length).toBeLessThanOrEqual(40);

    const shown = await cli.run(/passk (trace .*)/.exec(stdout)[1].split(' '));
    expect(shown.stdout).toMatch(/^FAILED +t1 · trial 1.*✗ outcome at step 1: Expected 42.*step 1 +Bash.*✗ outcome/s);

    expect(readFileSync(join(folder, 'summary.md'), 'utf8')).toMatch(/^## passk: 🔴 RED/);
    const elements = elementsOf(readFileSync(join(folder, 'new/junit.xml'), 'utf8'));
    expect(elements[0]).toMatchObject({ tests: '5', failures: '2', errors: '1', skipped: '1' });
  });

  test('exits 3 for an incomplete run, and does not miss unselected tasks', async () => {
    const { gate } = await cli.json(['report', 'part'], { status: 3 });
    expect(gate).toMatchObject({
      verdict: 'YELLOW',
      findings: [{ rule: 'incomplete', command: 'passk retry partial' }],
    });
  });

  test('exits 0 where only a comparison within the run is RED', async () => {
    expect(await cli.json(['report', 'swap'])).toMatchObject({ gate: null, comparisons: [{ verdict: 'RED' }] });
  });

  test('lists tasks, the least completed first', async () => {
    const { stdout } = await cli.run(['report', 'bad', '--by', 'task']);
    expect(stdout.split('\n')[2]).toMatch(/^t1 +outcome +3\/3 +33\.3% +yes +no/);
  });

  test('says whether this judge, with these rubrics, is calibrated', async () => {
    const judge = { model: 'local/judge', fingerprint: 'rubrics-1' };
    const run = await store.runs.resolve('good');
    const textWith = async (fingerprint) =>
      reportText(await readReport(store, { ...run, judge: { ...judge, fingerprint } }));
    const found = { question: 'pass', labels: 40, agreement: 0.9, kappa: 0.8, confusion: {}, other_questions: [] };
    await putCalibration(store, { format: 1, run_id: 'good', created_at: run.created_at, ...judge, ...found });
    expect(await textWith('rubrics-1')).toContain('is calibrated: 90% agreement with 40 labels, kappa 0.8.');
    expect(await textWith('rubrics-2')).toContain('The judge, local/judge, is not calibrated');
  });

  test('refuses a file that it cannot write', async () => {
    const folder = folderOf({ file: '' });
    const { status, stdout, stderr } = await cli.run(['report', 'good', '--junit', join(folder, 'file/junit.xml')]);
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain('--junit cannot write');
  });

  test.runIf(existsSync('/dev/full'))('still prints the report when the disk is full', async () => {
    const { status, stdout, stderr } = await cli.run(['report', 'good', '--json', '--junit', '/dev/full']);
    expect([status, JSON.parse(stdout).run_id]).toEqual([3, 'good']);
    expect(stderr).toMatch(/--junit could not write .*ENOSPC.*passk report good --junit FILE/);
  });
});

test('text from users and agents stays text in every format', async () => {
  const taskId = `-${NASTY.replace(/[\0\ud800]/gu, '').replace('\u001b', '')}`;
  await seedRun(store, {
    run_id: 'nasty',
    suite: NASTY,
    versions: ['=v <b>|'],
    tasks: [taskId, '__proto__'],
    thresholds: { min_reliability: 1 },
    outcomeOf: ({ trial }) => ({ status: trial ? 'failed' : 'errored', evidence: NASTY, error: `provider: ${NASTY}` }),
  });
  const folder = folderOf();
  const report = await cli.run(['report', 'nasty', '--junit', 'junit.xml', '--markdown', 'summary.md'], {
    cwd: folder,
  });

  const cases = elementsOf(readFileSync(join(folder, 'junit.xml'), 'utf8')).filter(
    ({ element }) => element === 'testcase',
  );
  expect(cases.map(({ name }) => name)).toEqual([taskId.replace('\uffff', '\ufffd'), '__proto__', 'gate']);

  const html = marked.parse(readFileSync(join(folder, 'summary.md'), 'utf8'));
  expect(html).not.toMatch(/<(img|a|b)\b/);
  expect(html.replace(/<code>.*?<\/code>/g, '')).not.toContain('@all');
  expect(html).toContain('>=v &lt;b&gt;|</td>');

  const csv = (await cli.run(['results', 'nasty', '--csv'])).stdout;
  const rows = parseCsv(csv, { columns: true });
  expect(rows.flatMap(Object.values).filter((cell) => /^[=+\-@]/.test(cell))).toEqual([]);
  expect(rows[0]).toMatchObject({ status: 'errored', cost_usd: '', version: "'=v <b>|" });

  const [, words] = /passk (trace .*)/.exec(report.stdout);
  const args = execFileSync('sh', ['-c', `printf '%s\\n' ${words}`], { encoding: 'utf8' });
  const trace = await cli.run(args.trimEnd().split('\n'));
  expect(trace.stdout).toMatch(/^FAILED/);
  for (const text of [report.stdout, trace.stdout, csv]) expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

test('results gives every trial, as lines or as one array, across shards', async () => {
  await seedRun(store, { run_id: 'sharded', shard_size: 2, ...played(['PF', 'PP', 'E-', 'FP']) });
  const lines = await cli.results('sharded');
  expect(lines.map(({ status }) => status[0]).join('')).toBe('pfppepfp');
  expect(await cli.json(['results', 'sharded', '--status', 'failed'])).toEqual([lines[1], lines[6]]);
  expect(await cli.json(['results', 'good', '--status', 'failed'])).toEqual([]);
});

test('runs lists the newest first, with how each stands', async () => {
  const runs = await cli.json(['runs']);
  expect(runs.slice(-2)).toMatchObject([
    { run_id: 'bad', status: 'incomplete', trials: { planned: 12, passed: 8, failed: 2, errored: 1, pending: 1 } },
    { run_id: 'good', status: 'complete', spent_usd: 0.12 },
  ]);
  expect((await cli.run(['runs'])).stdout).toMatch(/\ngood .* complete +12 +0 +0 +0\n$/);
});

test('trace takes a version whose name holds a slash and a colon', async () => {
  const trace = await cli.json(['trace', `swap:${MODEL}`, 't2', '--trial', 2]);
  expect(trace).toMatchObject({ version: MODEL, task_id: 't2', trial: 2, result: { status: 'failed' } });
});

test('compare holds the second to the first', async () => {
  const worse = await cli.json(['compare', 'good', `swap:${MODEL}`], { status: 1 });
  expect(worse).toMatchObject({ verdict: 'RED', completion_delta: -0.25, broke: [{ task_id: 't2' }] });
  expect(worse.interval[0]).toBeLessThan(-0.25);
  expect((await cli.run(['compare', `swap:${MODEL}`, 'good'])).stdout).toMatch(/^GREEN.*fixed +t2/s);
  expect(await cli.json(['compare', 'partial', 'swap'], { status: 3 })).toMatchObject({ verdict: 'YELLOW' });
});

test.each([
  [['trace', 'good', 't11'], 'The nearest is "t1"'],
  [['trace', 'good', 't1', '--trial', 3], 'counted from 0'],
  [['trace', 'bad', 't2', '--trial', 2], 'it errored (provider: overloaded)'],
  [['trace', 'swap:other', 't1'], `It has current, ${MODEL}`],
  [['compare', 'swap', 'swap'], 'Name one, as in swap:current'],
  [['compare', 'good', 'nasty'], 'no task in common'],
])('%j is refused, saying %s', async (args, words) => {
  expect(await cli.run(args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(words) });
});

describe('a baseline', () => {
  test('is the same each time, with a line for each task and no secret', async () => {
    const text = readFileSync(baselineFile, 'utf8');
    const again = await cli.json(['baseline', 'pin', 'good', '--suite', folderOf()]);
    expect(readFileSync(again.file, 'utf8')).toBe(text);
    expect(text.split('\n').filter((line) => line.includes('"task_id"'))).toHaveLength(4);
    expect(JSON.parse(text).config).toMatchObject({ command: 'agent', env_names: ['TOKEN'] });
    expect(text).not.toContain('hunter2');
  });

  test('of an incomplete run needs --force', async () => {
    const suite = folderOf();
    const refused = await cli.run(['baseline', 'pin', 'partial', '--suite', suite]);
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('--force') });
    expect(existsSync(join(suite, 'baseline.json'))).toBe(false);
    const { file } = await cli.json(['baseline', 'pin', 'partial', '--suite', suite, '--force']);
    expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({
      left_out: ['t2', 't3'],
      tasks: [{ trials: 3 }, { trials: 2 }],
    });
  });

  test('reads as Windows saves it, and otherwise names what is wrong', async () => {
    const text = readFileSync(baselineFile, 'utf8');
    const read = (content) => readBaselineFile(join(folderOf({ 'baseline.json': content }), 'baseline.json'));
    const bytes = await read(`\ufeff${text.replaceAll('\n', '\r\n')}`);
    expect(() => checkBaseline(bytes, [{ task_id: 't1', fingerprint: 'same' }])).not.toThrow();
    expect(() => checkBaseline(bytes, [{ task_id: 't1', fingerprint: 'other' }])).toThrow('Edited since: t1');
    await expect(read(`<<<<<<< HEAD\n${text}`)).rejects.toThrow('merge conflict');
    await expect(read(text.replace('"format": 1', '"format": 2'))).rejects.toThrow('newer passk');
    await expect(read(text.replace('"passed":3', '"passed":4'))).rejects.toThrow('tasks[0].passed');
    await expect(read(text.replace('"t1"', '"t0"'))).rejects.toThrow('"t0" twice');
  });
});
