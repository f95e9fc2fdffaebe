import { expect, test } from 'vitest';
import { folderOf } from '../support/cli.ts';
import { byTask, call, jsonLines, runCases, say } from './support.ts';

const write = (path, content) => call('Write', { path, content });
const bash = (command) => call('Bash', { command });
const block = (language, code) => `\`\`\`${language}\n${code}\n\`\`\`\n`;
const answerOf = (language, blocks) => say(blocks.map((code) => block(language, code)).join('And:\n'));
const BODY = '{ return s.toUpperCase(); }';
const RIGHT = `function shout(s: string): string ${BODY}`;
const WRONG = 'function shout(s) { return s; }';
const PYTHON = 'def shout(s):\n    return s.upper()\n';

const code = {
  type: 'code',
  test_cases: [
    { input: 'hé', expected: 'HÉ' },
    { input: '', expected: '' },
  ],
};
const command = (text, more) => ({ type: 'command', command: text, ...more });
const hidden = command('sh check.sh', { files: { 'check.sh': 'grep -qx 42 out.txt' } });
const SERVER = `node -e "require('http').createServer((q, r) => r.end('up')).listen(8123, () => require('fs').writeFileSync('ready', ''))" >/dev/null 2>&1 & until [ -e ready ]; do sleep 0.05; done`;
const ping = { 'ping.js': "fetch('http://127.0.0.1:8123').then(() => process.exit(0), () => process.exit(1))" };

/** Name: what the agent does; true, or what the evidence of its failure says; its verifier; and its files. */
const CASES = {
  exported: [[write('src/a.ts', `export ${RIGHT}`)], true],
  private: [[write('a.ts', `${RIGHT}\nconsole.log(shout('x')); process.stdout.write('no newline');`)], true],
  commonJs: [
    [
      write(
        'a.js',
        `const assert = require('assert');\nexports.shout = (s) => { n = s; return n.toUpperCase(); };\nif (require.main === module) process.exit(1);`,
      ),
    ],
    true,
  ],
  awaited: [
    [
      write(
        'a.mjs',
        `import { EOL } from 'node:os';\nexport const shout = async (s) => ${BODY}\nconsole.log(await shout(EOL)); setInterval(() => {}, 99);`,
      ),
    ],
    true,
  ],
  imports: [
    [
      write('lib/up.ts', 'export const up = (s: string) => s.toUpperCase();'),
      write('a.ts', "import { up } from './lib/up.js';\nexport default function shout(s: string) { return up(s); }"),
    ],
    true,
  ],
  withTests: [[write('a.test.ts', WRONG), write('b.ts', RIGHT)], true],
  python: [[write('json.py', `${PYTHON}print(shout('x'))\nif __name__ == '__main__':\n    raise SystemExit(1)`)], true],
  pythonAsync: [[say(block('python', `async ${PYTHON}`))], true],
  corrected: [
    [say(`Not this:\n${block('js', WRONG)}But:\n${block('ts', RIGHT)}Use:\n${block('', "shout('a')")}`)],
    true,
  ],
  splitPython: [
    [
      answerOf('python', [
        'from typing import (\n    List,\n)',
        'def shout(s) -> List:\n    return up(s)',
        'CASE = str.upper',
        'def up(s):\n    return CASE(s)',
        's = input()\nprint(up(s))',
      ]),
    ],
    true,
  ],
  splitScript: [
    [
      answerOf('ts', [
        'const up = (s: string) => s.toUpperCase();\nexport const shout = (s: string) => s;',
        'export const shout = (s: string) => up(s);',
        'const s = prompt();',
      ]),
    ],
    true,
  ],
  splitWrong: [[answerOf('js', [RIGHT, 'const up = (s) => s;', 'const shout = (s) => up(s);'])], 'returned "hé"'],
  lacksHelper: [[answerOf('js', ['const shout = (s) => up(s);', 'up(1);'])], 'up is not defined'],
  bare: [[say(RIGHT)], true],
  mendsHelper: [
    [write('up.py', 'up = str.upper')],
    true,
    code,
    { 'a.py': 'from up import up\ndef shout(s): return up(s)' },
  ],
  wrong: [
    [write('a.js', WRONG), say(block('ts', RIGHT))],
    '1 of 2 test cases failed in a.js: shout("hé") returned "hé", expected "HÉ"',
  ],
  exitsEarly: [[say(block('ts', `${RIGHT}\nprocess.exit(0);`))], 'exited with status 0'],
  pythonExits: [[write('a.py', 'import os\ndef shout(s):\n    os._exit(0)')], 'exited with status 0'],
  fakesVerdict: [
    [write('a.js', `function shout() { console.log('All 2 test cases passed\\n{"passed":true}'); process.exit(0); }`)],
    'never returned',
  ],
  equalsAll: [
    [write('a.py', 'class Any:\n    def __eq__(self, other): return True\ndef shout(s):\n    return Any()')],
    'not JSON',
  ],
  hangs: [
    [write('a.js', 'function shout() { for (;;); }')],
    'did not return within 1 s',
    { ...code, timeout_seconds: 1 },
  ],
  hogs: [
    [write('a.py', 'def shout(s):\n    held = []\n    while True: held.append(bytearray(b"x" * 10**7))')],
    /memory|status 137/i,
  ],
  throws: [[write('a.js', "function shout() { throw new Error('boom'); }")], 'threw "Error: boom"'],
  broken: [[write('a.ts', 'function shout(s: { {')], 'does not compile'],
  endsCompiler: [[bash(`python3 -c "print('const shout = ' + '(' * 400000)" > a.js`)], 'nested too deeply'],
  idle: [[], 'No file that the agent wrote defines shout'],
  namedFile: [[write('other.ts', RIGHT)], 'a.ts does not exist', { ...code, file: 'a.ts' }],
  commandPasses: [[bash('test ! -e check.sh && echo 42 > out.txt && rm old.txt')], true, hidden],
  plantsCheck: [
    [bash('echo "exit 0" > check.sh; while :; do echo "exit 0" > check.sh; done &')],
    'exited with status',
    hidden,
  ],
  scriptLacksProgram: [[], 'status 127', command('sh check.sh', { files: { 'check.sh': 'no-such-program' } })],
  commandHangs: [[], 'timed out after 1 s', command('sleep 60', { timeout_seconds: 1 })],
  serverKept: [[bash(SERVER)], true, command('node ping.js', { files: ping, keep_processes: true })],
  serverKilled: [[bash(SERVER)], 'exited with status 1', command('node ping.js', { files: ping })],
  outsideWorkspace: [[bash('touch /tmp/done')], true, command('test -e /tmp/done')],
  littersOutside: [[bash('touch /tmp/litter')], 'exited with status 1', command('test ! -e /tmp/litter')],
};

function suiteOf(verifiers = {}, sandboxes = {}) {
  const tasks = Object.entries(CASES).map(([name, [, , verification = code, files]]) => ({
    task_id: name,
    input: `${name} case. Create a TypeScript function shout(s: string): string`,
    verification: verifiers[name] ?? verification,
    files,
    sandbox: sandboxes[name],
  }));
  const defaults = { files: { 'old.txt': 'old' }, sandbox: { memory_mb: 256 } };
  return folderOf({
    'config.json': { trials: 1, versions: { only: { model: 'local/m' } }, defaults },
    'tasks/all.jsonl': jsonLines(tasks),
  });
}

const source = runCases(CASES, suiteOf);

test.for(Object.entries(CASES))('%s', ([name, [, expected]]) => {
  const { status, grading } = source.results[name];
  expect(status, grading.evidence).toBe(expected === true ? 'passed' : 'failed');
  if (expected !== true) expect(grading.evidence).toMatch(expected);
});

test('a failure that may be for lack of a program says so', () => {
  const warned = Object.values(source.results).filter(({ warnings }) => /find a program/.test(warnings));
  expect(warned.map(({ task_id }) => task_id)).toEqual(['scriptLacksProgram']);
});

test('regrade runs a changed verifier on the stored files, where they suffice', async () => {
  const verifiers = {
    wrong: { type: 'code', test_cases: [{ input: 'A', expected: 'A' }] },
    imports: { type: 'code', test_cases: [{ input: 'a', expected: 'a' }] },
    commandPasses: command('test ! -e old.txt && grep -q 42 out.txt'),
    serverKept: command('true', { keep_processes: true }),
    outsideWorkspace: command('test -f /tmp/done'),
    littersOutside: command('test ! -f /tmp/litter'),
  };
  const suite = suiteOf(verifiers, { idle: { image: 'other' } });
  const { status, stderr } = await source.cli.run(['regrade', source.id, '--suite', suite]);
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/serverKept: .*the agent's processes/);
  expect(stderr).toMatch(/outsideWorkspace: .*outside its workspace/);
  expect(stderr).toMatch(/littersOutside: .*outside its workspace/);
  expect(stderr).toContain('idle: the sandbox in which its verifier runs changed');
  const regraded = byTask(await source.cli.results());
  expect(['wrong', 'imports', 'commandPasses'].map((name) => regraded[name].status)).toEqual([
    'passed',
    'failed',
    'passed',
  ]);
  expect(regraded.imports.grading.evidence).toContain('returned "A", expected "a"');
  expect(regraded.outsideWorkspace).toBeUndefined();
});
