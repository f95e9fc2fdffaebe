import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { loadSuite } from '../../../core/suite/load.ts';
import { MAX_ROWS } from '../../../core/suite/table.ts';
import { unpackFiles } from '../../../core/util/archive.ts';
import { folderOf } from '../../support/cli.ts';

const TEMPLATE = { task_id: '{{id}}', input: 'Q: {{question}}', expect: { answer: { contains: '{{answer}}' } } };
const load = (name, table, task = {}, files = {}) =>
  loadSuite(folderOf({ 'tasks/t.json': { each: name, ...TEMPLATE, ...task }, [name]: table, ...files }));
const tasksOf = async (...args) => (await load(...args)).suite.tasks;
const rowsOf = async (...args) =>
  (await tasksOf(...args)).map(({ task_id, input, expect }) => [task_id, input, ...expect.answer.contains]);

describe('each', () => {
  const json = [
    '{"id": "007", "question": "a, \\"b\\"\\nc", "answer": 20.00}',
    '{"id": 8, "question": "{{id}}", "answer": "TRUE"}',
  ];
  it.each([
    ['a.csv', 'id,question,answer\n007,"a, ""b""\nc",20.00\n8,{{id}},TRUE'],
    ['a.CSV', '\ufeff;;\r\nID;Question ;Answer;\r\n007;"a, ""b""\r\nc";20.00;\r\n;;;\r\n\r\n8; {{id}};TRUE;\r\n'],
    ['a.csv', 'sep=|\nid|question|answer\n007|"a, ""b""\nc"|20.00\n8|{{id}}|TRUE'],
    ['a.tsv', 'note\tid\tquestion\tanswer\n\t007\t"a, ""b""\nc"\t20.00\n\t8\t{{id}}\tTRUE\n'],
    ['tasks/a.jsonl', json.join('\n')],
    ['tasks/z.json', `[${json}]`],
  ])('reads %s', async (name, table) => {
    expect(await rowsOf(name, table)).toEqual([
      ['007', 'Q: a, "b"\nc', '20.00'],
      ['8', 'Q: {{id}}', 'TRUE'],
    ]);
  });

  it('reads back any cell that a CSV writer wrote', async () => {
    const cell = fc
      .string({ unit: fc.constantFrom(...'a1.0,;\t"\n é|{}'), minLength: 1 })
      .filter((text) => text === text.trim());
    await fc.assert(
      fc.asyncProperty(cell, cell, fc.constantFrom(',', ';', '\t'), async (question, answer, delimiter) => {
        const table = stringify(
          [
            ['id', 'question', 'answer'],
            ['1', question, answer],
          ],
          { delimiter },
        );
        expect(await rowsOf('a.csv', table)).toEqual([['1', `Q: ${question}`, answer]]);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  it('gives a whole value the type of its cell', async () => {
    const final_state = { n: '{{answer}}', text: '{{answer | text}}', zip: '{{id}}', '{{id}}': String.raw`\{{id}}` };
    const table = 'id,question,answer,level\n007,q,49.50,\n';
    const [task] = await tasksOf('a.csv', table, { difficulty: '{{level}}', expect: { final_state } });
    expect(task.expect.final_state).toEqual({ n: 49.5, text: '49.50', zip: '007', '007': '{{id}}' });
    expect(task.difficulty).toBeUndefined();
    const row = [{ id: 1, question: { a: [1] }, answer: ['x', 'y'] }];
    expect(await rowsOf('a.json', row, { input: '{{question.a}}!' })).toEqual([['1', '[1]!', 'x', 'y']]);
  });

  it.each([
    { expect: { answer: { equals: 'x' }, any_reply: { contains: '{{none}}' } } },
    { expect: { answer: { equals: 'x' }, final_state: '{{none}}' } },
    { verification: { type: 'tests', command: 'true', must_pass: '{{none}}' } },
  ])('lets no null remove the check %j', async (task) => {
    const rows = [{ id: 1, question: 'q', answer: 'a', none: null }];
    await expect(load('a.json', rows, task)).rejects.toThrow(/a\.json:\d: (expect|verification)/);
  });

  it('keeps a null that a check compares with', async () => {
    const data = { n: '{{none}}' };
    const task = { expect: { final_state: data, answer: { json: { matches: data } } } };
    const [{ expect: frozen }] = await tasksOf('a.json', [{ id: 1, question: 'q', none: null }], task);
    expect([frozen.final_state, frozen.answer.json.matches]).toEqual([{ n: null }, { n: null }]);
  });

  it('reads a cell as a number where the key takes one', async () => {
    const task = { expect: { answer: { number: '{{answer}}' } } };
    const tasks = await tasksOf('a.csv', 'id,question,answer\n1,q,1.2205E+03\n2,q,049', task);
    expect(tasks.map(({ expect }) => expect.answer.number.value)).toEqual([1220.5, 49]);
  });

  it('leaves braces alone in a task with no table', async () => {
    const { suite } = await loadSuite(folderOf({ 'a.json': TEMPLATE }));
    expect(suite.tasks[0].input).toBe('Q: {{question}}');
  });

  it('keeps the table, and the hidden files that its rows name, out of the workspace', async () => {
    const task = { files: 'data', verification: { type: 'command', command: 'true', files: 'data/{{id}}' } };
    const { suite, blobs } = await load('data/a.csv', 'id,question,answer\nx,q,a', task, {
      'data/x/t': '',
      'data/b': '',
    });
    const entries = await unpackFiles(suite.tasks[0].files, async (hash) => blobs.get(hash));
    expect(entries.map(({ path }) => path)).toEqual(['b']);
  });

  it('refuses a filter that it lacks, which would otherwise be sent as text', async () => {
    const task = { each: 'a.csv', input: '{{id | upper}}', expect: { answer: { contains: 'x' } } };
    const folder = folderOf({ 'tasks/t.json': task, 'a.csv': 'id\n1' });
    await expect(loadSuite(folder)).rejects.toThrow(/only filter is "text", not "upper"/);
  });

  const HEAD = 'id,question,answer\n';
  it.each([
    [
      'a missing column',
      'a.csv',
      'id,question,answr\n1,q,a\n2,q,a',
      /1 error\.\n.*t\.json:7: .*no column "answer".*"answr"/,
    ],
    [
      'an empty cell in a check',
      'a.csv',
      `${HEAD}1,"q\nq",a\n2,q,`,
      /a\.csv:4: expect\.answer\.contains\[0\]: Must not be empty/,
    ],
    ['null in a check', 'a.jsonl', '{"id": 1, "question": "q", "answer": null}', /a\.jsonl:1: .*Must not be empty/],
    [
      'a row that lacks a key',
      'a.jsonl',
      `${json[0]}\n{"id": 2, "question": "q"}`,
      /a\.jsonl:2: This row has no "answer"/,
    ],
    ['a long row', 'a.csv', `${HEAD}1,q,a,b`, /a\.csv:2: This row has 4 cells/],
    ['a short row', 'a.csv', `${HEAD}1,q`, /a\.csv:2: This row has 2 cells/],
    ['an open quote', 'a.csv', `${HEAD}1,q,a\n2,"q,a\n3,q,a`, /a\.csv:3: A quote/],
    ['a repeated header', 'a.csv', `${HEAD}1,q,a\n${HEAD}`, /a\.csv:3: This row repeats the header/],
    ['a repeated column', 'a.csv', 'id,id\n1,2', /Two columns are named "id"/],
    ['a repeated id', 'a.csv', `${HEAD}1,q,a\n1,q,b`, /a\.csv:3: task_id: "1" is also the id at .*a\.csv:2/],
    ['no rows', 'a.csv', HEAD, /no rows/],
    ['a workbook', 'a.xlsx', '', /Save a workbook as CSV/],
    ['too many rows', 'a.jsonl', '{}\n'.repeat(MAX_ROWS + 1), /at most 200,000 rows/],
  ])('names %s', async (_name, file, table, message) => {
    await expect(load(file, table)).rejects.toThrow(message);
  });
});

describe('files that a task or a version names', () => {
  const TASK = { input: 'x', expect: { answer: { equals: 'x' } } };
  const version = (settings) => ({
    'config.json': { versions: { a: settings } },
    'tasks/a.json': TASK,
    'p.md': 'Hi\r\n',
  });

  it('freezes system_prompt_file as the system prompt', async () => {
    const { suite } = await loadSuite(folderOf(version({ system_prompt_file: 'p.md' })));
    expect(suite.versions).toEqual([{ name: 'a', system_prompt: 'Hi\n' }]);
  });

  it.each([
    [
      { 'tasks/a.json': TASK, 'tasks/cases.csv': 'a,b' },
      /cases\.csv: A table is not a task file.*each: tasks\/cases\.csv/,
    ],
    [{ 'a.json': { ...TASK, input: 'file://prompt.md' } }, /input: This would be sent as text/],
    [{ 'a.json': { ...TASK, files: 'file://repo' } }, /without file:\/\/, as repo/],
    [version({ system_prompt: 'file://p.md' }), /Write system_prompt_file: p\.md/],
    [version({ system_prompt: 'Hi', system_prompt_file: 'p.md' }), /Give either/],
    [version({ system_prompt_file: 'q.md' }), /Did you mean "p\.md"/],
  ])('says what to write in place of %j', async (files, message) => {
    await expect(loadSuite(folderOf(files))).rejects.toThrow(message);
  });
});
