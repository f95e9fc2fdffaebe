import { describe, expect, test, vi } from 'vitest';
import { argumentOf } from '../../../core/graders/functions/argument.ts';
import { GraderPool } from '../../../core/graders/functions/pool.ts';
import { Fault } from '../../../core/schemas/errors.ts';
import { fingerprintOf } from '../../../core/schemas/fingerprint.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { unpackFiles } from '../../../core/util/archive.ts';
import { folderOf } from '../../support/cli.ts';
import { grade } from './support.ts';

function gradeEnding(ending, { min, task, trace } = {}) {
  const graders = [{ name: 'mine', file: 'g.ts', line: 3, function: 'mine', min }];
  return grade({ graders, ...task }, trace, { observed: { endings: new Map([['mine', ending]]) } });
}

describe('what a grader returns', () => {
  test.for([
    [true, undefined, true, 1],
    [false, undefined, false, 0],
    [false, 0, false, 0],
    [0.2, undefined, undefined, 0.2],
    [0.7 + 0.1, 0.8, true, 0.7 + 0.1],
    [0.79, 0.8, false, 0.79],
    [{ pass: true, score: 0.5 }, 0.8, false, 0.5],
    [{ pass: false, score: 1 }, 0.8, false, 1],
    [{ pass: true, score: null, reason: null }, undefined, true, 1],
  ])('%j with min %j', ([returned, min, check, score]) => {
    const { checks, scores, status } = gradeEnding({ returned }, { min });
    expect([checks.mine, scores.mine, status]).toEqual([check, score, check === false ? 'failed' : 'passed']);
  });

  test.for([
    null,
    'true',
    1.5,
    -1,
    {},
    { reason: 'a' },
    { pass: 1 },
    { pass: null, score: 1 },
    { passed: false, score: 1 },
  ])('%j errors the trial', (returned) => {
    expect(gradeEnding({ returned })).toMatchObject({ status: 'errored', error: expect.stringContaining('g.ts:3') });
  });

  test('a task that cannot fail gets a warning', () => {
    expect(gradeEnding({ returned: 0 }).warnings).toEqual([expect.stringContaining('only report scores')]);
  });

  test('a broken grader errors a production trace, where one that lacks data is left out', () => {
    const setting = { task: { expect: { answer: { equals: 'Done' } } }, trace: { origin: 'production' } };
    expect(gradeEnding({ threw: 'Error' }, setting).status).toBe('errored');
    expect(gradeEnding({ read: ['state'] }, setting)).toMatchObject({ status: 'passed', checks: { mine: null } });
  });

  test('a broken grader does not take a failure out of the score', () => {
    const { status, warnings } = gradeEnding({ threw: 'Error' }, { task: { expect: { answer: { equals: 'No' } } } });
    expect([status, warnings]).toEqual(['failed', [expect.stringContaining('broke at g.ts:3')]]);
  });
});

test('a file whose content was not stored is unseen, and a deleted one is not', () => {
  const changed_files = ['deleted', 'added'].map((change) => ({ path: change, change, base64: null }));
  const trace = { origin: 'sandbox', events: [], answer: null, final_state: {}, changed_files };
  expect(argumentOf({ task: { input: 'Hi' }, trace, calls: [] }).unseen).toEqual([['files', 'added']]);
});

describe('loading', () => {
  const load = (graders, files) => loadSuite(folderOf({ 'tasks/a.json': { input: 'Hi', graders }, ...files }));
  const FILES = { 'g.ts': 'export const answer = () => true;\nfunction hidden() {}', 'g.py': 'def polite(t): pass' };

  test.for([
    [[{ use: 'g.ts' }], 'as in graders.ts#coverage'],
    [[{ use: 'h.ts#a' }], 'does not exist'],
    [[{ use: 'g.py#polit' }], 'Did you mean "polite"'],
    [[{ use: 'g.ts#hidden' }], 'that the file exports it'],
    [[{ use: 'g.ts#answer' }], 'A built-in check has the name'],
    [[{ use: 'g.py#polite' }, { use: 'g.ts#answer', name: 'polite' }], "Another of the task's checks"],
    [[{ use: 'g.py#polite', min: 80 }], 'min'],
  ])('refuses %j', ([graders, message]) => expect(load(graders, FILES)).rejects.toThrow(message));

  test('a task changes with the code that its grader runs, and with nothing else in the file', async () => {
    const print = async (code) => fingerprintOf((await load([{ use: 'g.ts#a' }], { 'g.ts': code })).suite.tasks[0]);
    const original = await print('export const a = () => true;');
    expect(await print('// Why\nexport const b = () => 0;\nexport const a = () => true;')).toBe(original);
    expect(await print('export const a = () => false;')).not.toBe(original);
  });

  test('a workspace takes neither a grader nor what it imports', async () => {
    const { suite, blobs } = await loadSuite(
      folderOf({
        'tasks/a.json': { input: 'Hi', files: 'work', graders: [{ use: 'work/g.ts#a' }] },
        'work/g.ts': `import right from './right.json'; export const a = ({ answer }) => answer === right;`,
        'work/right.json': '"42"',
        'work/notes.txt': '',
      }),
    );
    const files = await unpackFiles(suite.tasks[0].files, async (hash) => blobs.get(hash));
    expect(files.map(({ path }) => path)).toEqual(['notes.txt']);
  });

  test("a Python grader takes along the suite's files that it imports", async () => {
    const used = {
      'g/main.py':
        'import os, near as n\nfrom lib import (\n  a,  # first\n  b,\n)\ndef f(t):\n    from .late import x',
      ...{
        'g/near.py': '',
        'g/late.py': '',
        'lib/__init__.py': '',
        'lib/a.py': 'from . import c',
        'lib/b.py': '',
        'lib/c.py': '',
      },
    };
    const { suite, blobs } = await load([{ use: 'g/main.py#f' }], { ...used, 'lib/unused.py': '' });
    const files = await unpackFiles(suite.tasks[0].graders[0], async (hash) => blobs.get(hash));
    expect(files.map(({ path }) => path)).toEqual(Object.keys(used).sort());
  });
});

describe('the pool', () => {
  const opener = () => vi.fn(async () => ({ isReusable: true, close: vi.fn() }));

  test('serves quick calls from one sandbox, and replaces one that was left unclean', async () => {
    const pool = new GraderPool(opener());
    const work = async (sandbox, call) => Object.assign(sandbox, { isReusable: call !== 1 });
    const used = await Promise.all([0, 1, 2, 3].map((call) => pool.use((sandbox) => work(sandbox, call))));
    expect(used.map((sandbox) => used.indexOf(sandbox))).toEqual([0, 0, 2, 2]);
    expect(used[0].close).toHaveBeenCalled();
  });

  test('does not keep calls waiting behind one that hangs', async ({ onTestFinished }) => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const pool = new GraderPool(opener());
    pool.use(() => new Promise(() => {}));
    const second = pool.use(async () => 'done');
    await vi.advanceTimersByTimeAsync(1_000);
    expect(await second).toBe('done');
  });

  test('tries a new sandbox once after a fault', async () => {
    const open = opener();
    const fault = new Fault('Gone', { source: 'sandbox', remedy: 'retry' });
    await expect(new GraderPool(open).use(() => Promise.reject(fault))).rejects.toBe(fault);
    expect(open).toHaveBeenCalledTimes(2);
  });
});
