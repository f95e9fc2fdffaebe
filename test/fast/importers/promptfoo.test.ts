import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { importTasks } from '../../../api/import-tasks.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { unpackFiles } from '../../../core/util/archive.ts';
import { BUNDLE_FILE } from '../../../sandbox-images/graders/protocol.ts';
import { folderOf } from '../../support/cli.ts';

const CONTAINS = { type: 'contains', value: 'x' };

function convert(config, files = {}, options = {}) {
  const whole = { prompts: ['Say {{a}}'], providers: ['openai:m'], tests: [{ assert: [CONTAINS] }], ...config };
  const out = folderOf();
  return { out, ...importTasks(folderOf({ 'promptfooconfig.yaml': whole, ...files }), { out, ...options }) };
}
const suiteOf = async (...args) => (await loadSuite(convert(...args).out)).suite;

describe('a promptfoo config', () => {
  it('gives a task for each prompt, test and combination of variables', async () => {
    const { tasks } = await suiteOf(
      {
        prompts: ['file://p.txt'],
        defaultTest: { vars: { b: 'file://b.txt' }, assert: [{ $ref: '#/assertionTemplates/echo' }] },
        assertionTemplates: { echo: { type: 'icontains', value: '{{a}}' } },
        tests: [{ vars: { a: ['#1', '007'] } }, 'file://*.csv'],
      },
      {
        'p.txt': '{{a}} {{b | upper}}\n---\n{{a}}',
        'b.txt': 'b\n',
        't.csv': '\ufeffa,__expected\r\n20.00,not-icontains: no\r\n',
      },
    );
    expect(tasks.map(({ task_id, input }) => `${task_id}: ${input}`)).toEqual([
      'test-1-1-prompt-1: #1 B',
      'test-1-1-prompt-2: #1',
      'test-1-2-prompt-1: 007 B',
      'test-1-2-prompt-2: 007',
      'test-2-prompt-1: 20.00 B',
      'test-2-prompt-2: 20.00',
    ]);
    expect(tasks[5].expect.answer).toEqual({ contains: ['20.00'], not_contains: ['no'], ignore_case: true });
    expect(tasks[5].tools_available).toEqual([]);
  });

  it('gives a chat prompt as history, providers as versions, and rubrics a judge', async () => {
    const chat = [
      { role: 'system', content: 'Be {{a}}' },
      { role: 'user', content: 'Hi' },
    ];
    const { tasks, versions, judge } = await suiteOf(
      {
        prompts: 'file://chat.json',
        providers: [
          { id: 'anthropic:messages:c', label: 'my c', config: { max_tokens: 9, top_p: 0.5 } },
          'ollama:chat:l:8b',
        ],
        defaultTest: { options: { provider: 'google:g' } },
        scenarios: [
          { config: [{ vars: { a: '"brief"' } }], tests: [{ assert: [{ type: 'llm-rubric', value: 'Is {{a}}' }] }] },
        ],
        tests: [],
      },
      { 'chat.json': chat },
    );
    expect(tasks).toMatchObject([
      {
        history: [{ role: 'system', content: 'Be "brief"' }],
        input: 'Hi',
        expect: { rubrics: { rubric_1: 'Is "brief"' } },
      },
    ]);
    expect([judge.model, ...versions]).toEqual([
      'gemini/g',
      { name: 'my-c', model: 'anthropic/c', max_output_tokens: 9, extra_body: { top_p: 0.5 } },
      { name: 'l:8b', model: 'ollama/l:8b' },
    ]);
  });

  it('names what it does not carry over, and no key', () => {
    const { notes } = convert({
      prompts: ['Say', 'file://prompt.py'],
      providers: ['file://agent.py', { id: 'openai:m', config: { apiKey: 'hunter2', tools: [] } }],
      redteam: {},
    });
    const names = ['redteam', 'prompt.py', 'agent.py', 'config.apiKey', 'config.tools'];
    expect(notes).toEqual(names.map((name) => expect.stringContaining(name)));
    expect(notes.join()).not.toContain('hunter2');
  });

  it.each([
    [{ assert: [CONTAINS, { type: 'similar', value: 'x' }] }, /similar/],
    [{ assert: [{ type: 'javascript', value: 'context.providerResponse.cached' }] }, /providerResponse/],
    [{ assert: [{ type: 'llm-rubric', value: 'x' }], threshold: 0.5 }, /threshold/],
    [{ assert: [CONTAINS], options: { storeOutputAs: 'a' } }, /options.storeOutputAs/],
    [{ assert: [{ type: 'contains', value: '{{ env.HOME }}' }] }, /reads env/],
    [{ assert: [{ type: 'contains', value: '{{ missing }}' }] }, /value is empty/],
    [{ assert: [{ type: 'contains-any', value: '"a, b' }] }, /stray quote/],
    [{ assert: [{ type: 'is-json', value: '{ a: [' }] }, /not valid YAML/],
    [{ assert: [{ type: 'equals', value: '{{ range.constructor("return 1")() }}' }] }, /not data/],
    [{ assert: [{ type: 'equals', value: '{{ ""["constr" + "uctor"] }}' }] }, /not data/],
    [{ assert: [{ type: 'equals', value: '{{ 1 | valueOf }}' }] }, /as a name/],
    [{ assert: [{ type: 'equals', value: `{% set 'a"' = 1 %}` }] }, /as a name/],
    [{ assert: [{ type: 'equals', value: '{{ range(1000000000) }}' }] }, /A range/],
    [{ vars: { a: 1 } }, /nothing to check/],
  ])('refuses the test %j', (test, message) => {
    const { tasks, out } = convert({ tests: [test] });
    expect(tasks).toMatchObject([
      { status: 'refused', messages: expect.arrayContaining([expect.stringMatching(message)]) },
    ]);
    expect(existsSync(join(out, 'config.yaml'))).toBe(false);
  });

  it('fills in loops, filters and methods, and keeps a template in a variable as text', async () => {
    const config = {
      prompts: ['{% for n in range(2) %}{{ loop.index }}{{ o.list[n] | upper }}{% endfor %} {{ a.trim() }}'],
      tests: [{ vars: { a: ' {{ 7 * 7 }}', o: { list: ['x', 'y'] } }, assert: [CONTAINS] }],
    };
    const { tasks, out } = convert(config);
    expect(tasks[0].messages).toEqual([expect.stringContaining('variable a holds a template')]);
    expect((await loadSuite(out)).suite.tasks[0].input).toBe('1X2Y {{ 7 * 7 }}');
  });

  it("names a prompt's label, a provider that is a template and a judge's settings", () => {
    const { notes } = convert({
      prompts: [{ raw: 'Say', label: 'short' }],
      providers: ['openai:m', 'openai:{{ env.MODEL }}'],
      defaultTest: { options: { provider: { id: 'openai:j', config: { temperature: 1 } } } },
      tests: [{ assert: [{ type: 'llm-rubric', value: 'x' }] }],
    });
    const names = ['label of prompt 1', 'is a template', "judge's temperature", 'openai/j'];
    expect(notes).toEqual(names.map((name) => expect.stringContaining(name)));
  });

  it.each([
    ['t.csv', 'a,__expected,__expected\n1,x,y\n', /Two columns/],
    ['t.yaml', '- vars: { a: 1 }\n---\n- vars: { a: 2 }\n', /several documents/],
  ])('refuses %s, of which it would read only a part', (name, text, message) => {
    expect(() => convert({ tests: [`file://${name}`] }, { [name]: text })).toThrow(message);
  });

  it('refuses variables that multiply each other', () => {
    const vars = { a: '{{b}}'.repeat(200), b: '{{c}}'.repeat(200), c: 'x'.repeat(10_000) };
    expect(convert({ tests: [{ vars, assert: [CONTAINS] }] }).tasks[0].messages.join()).toContain('expand too far');
  });

  it('refuses scenarios that multiply past the limit', () => {
    const many = Array.from({ length: 500 }, () => ({}));
    expect(() => convert({ scenarios: [{ config: many, tests: many }] })).toThrow(/at most/);
  });

  it('keeps the other assertions with --partial', () => {
    const { tasks } = convert({ tests: [{ assert: [CONTAINS, { type: 'bleu', value: 'x' }] }] }, {}, { partial: true });
    expect(tasks).toMatchObject([{ status: 'imported', messages: [expect.stringContaining('bleu')] }]);
  });

  it('checks the other assertions in a grader', async () => {
    const js = (value, more) => ({ type: 'javascript', value, ...more });
    const cases = [
      [[{ type: 'not-regex', value: '\\d' }], 'a', 'a1'],
      [[{ type: 'starts-with', value: 'a' }], 'ab', 'ba'],
      [[{ type: 'icontains-any', value: 'a, "b,c"' }], 'B,C', 'b'],
      [[{ type: 'equals', value: { a: 1 } }], '{"a": 1}', '{"a": 2}'],
      [[{ type: 'contains-json', value: { required: ['a'] } }], 'See {"a": "}"}.', '{"b": {"a": 1}}'],
      [[{ type: 'is-json', value: { type: 'object', required: ['a'] } }], '{"a": 1}', '{}'],
      [[js('const n = output.length; n / 4', { threshold: 0.5 })], 'ab', 'a'],
      [[js('file://check.js')], 'yes', 'no'],
      [[{ type: 'assert-set', threshold: 0.6, assert: [{ ...CONTAINS, weight: 2 }, js('output === "y"')] }], 'x', 'y'],
    ];
    const tests = cases.map(([assert]) => ({ assert }));
    const { out } = convert({ tests }, { 'check.js': 'module.exports = (output) => output === "yes";' });
    const { suite, blobs } = await loadSuite(out);
    const entries = await unpackFiles(suite.tasks[0].graders[0], async (hash) => blobs.get(hash));
    const module = { exports: {} };
    const code = `${entries.find(({ path }) => path === BUNDLE_FILE).data}`;
    compileFunction(code, ['module', 'exports', 'require'])(module, module.exports, process.getBuiltinModule);
    for (const [index, [assert, ...answers]] of cases.entries()) {
      const grades = await Promise.all(
        answers.map((answer) => module.exports.default({ task: suite.tasks[index], answer })),
      );
      expect(
        grades.map(({ pass }) => pass),
        JSON.stringify(assert),
      ).toEqual([true, false]);
    }
  });
});
