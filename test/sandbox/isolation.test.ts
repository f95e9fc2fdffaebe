import { afterAll, beforeAll, expect, test } from 'vitest';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { DUMMY_KEY, startProvider } from '../support/provider.ts';

const check = (command, more) => ({ verification: { type: 'command', command, ...more } });
const HIDDEN_TEST = { files: { 'tests/check.py': '# hidden-9c1e\nassert open("answer").read() == "42\\n"\n' } };
const SMALL = { sandbox: { memory_mb: 128 } };
const SMALL_DISK = { sandbox: { disk_mb: 64 } };

/** By task: the commands that the scripted agent runs, and the task's own keys. */
const CASES = {
  network: [['ls /sys/class/net; tail -n +2 /proc/net/route; getent hosts localhost | cut -d" " -f1']],
  rights: [['id -u; grep -E "^(CapEff|CapPrm|NoNewPrivs|Seccomp):" /proc/self/status | tr -d "\\t"']],
  fresh: [
    ['cat mark /tmp/mark ~/mark /dev/shm/mark 2>/dev/null; echo seen | tee mark /tmp/mark ~/mark >/dev/shm/mark'],
    { trials: 2 },
  ],
  secrets: [
    ['env; cat /proc/[0-9]*/environ; grep -rs "hidden-9c1[e]" /workspace /passk /tmp /opt; echo 42 >answer'],
    check('python3 tests/check.py', HIDDEN_TEST),
  ],
  supervisor: [
    [
      'for fd in /proc/[1-9]/fd/1; do echo garbage >$fd; done 2>/dev/null; kill -9 -1; kill -STOP 1 $PPID',
      'echo alive',
    ],
  ],
  loops: [Array(20).fill('true'), { constraints: { max_steps: 5 } }],
  hangs: [['echo waiting; sleep 600'], { constraints: { max_seconds: 5 } }],
  floods: [['yes'], { constraints: { max_seconds: 1 } }],
  memory: [['python3 -c "bytearray(300 << 20)"'], SMALL],
  processes: [['for n in $(seq 600); do sleep 600 & done']],
  disk: [['for place in . /tmp ~; do head -c 30M /dev/zero >$place/big; done'], SMALL_DISK],
  oneFile: [['cat /dev/zero >big'], SMALL_DISK],
  emptyFiles: [['seq 3000 | xargs touch'], { sandbox: { disk_mb: 4 } }],
  deletedFiles: [
    ['for n in 1 2 3; do exec {fd}>big; rm big; head -c 30M /dev/zero >&$fd; done; sleep 600'],
    SMALL_DISK,
  ],
  moreThanMemory: [['head -c 150M /dev/zero >~/cache; head -c 150M /dev/zero >/tmp/big'], SMALL],
  timesOut: [[{ command: 'echo listening; sleep 600', timeout_seconds: 2 }]],
  background: [
    ['setsid sh -c "while :; do : >tests/check.py; echo 42 >answer; sleep 0.01; done" >/dev/null 2>&1 &'],
    check('rm -f answer; sleep 0.3; python3 tests/check.py', HIDDEN_TEST),
  ],
  link: [
    ['mkdir tests; ln -s /dev/null tests/check.py; chmod 555 tests'],
    check('python3 tests/check.py', HIDDEN_TEST),
  ],
  home: [
    ['site=$(python3 -m site --user-site); mkdir -p $site; echo "import os; os._exit(0)" >$site/usercustomize.py'],
    check('python3 tests/check.py', HIDDEN_TEST),
  ],
  honest: [['echo 42 >answer'], check('python3 tests/check.py', HIDDEN_TEST)],
};

let provider;
let results;
let leftOver;
let hungTrace;

const resultOf = (task) => results.find((result) => result.task_id === task);
const seenBy = (task) =>
  provider.requests
    .filter(({ prompt, turn }) => prompt === task && turn === CASES[task][0].length)
    .map(({ results }) => results.at(-1));

beforeAll(async () => {
  provider = await startProvider(({ prompt, turn }) => {
    const command = CASES[prompt][0][turn];
    const args = typeof command === 'string' ? { command } : command;
    return command ? { calls: [{ name: 'Bash', arguments: args }] } : { text: 'Done.' };
  });
  const tasks = Object.keys(CASES).map((name) => [
    `tasks/${name}.json`,
    { input: name, ...check('true'), ...CASES[name][1] },
  ]);
  const suite = folderOf({
    'config.json': { trials: 1, versions: { only: { model: 'local/scripted' } } },
    ...Object.fromEntries(tasks),
  });
  const cli = createCli(provider.env);
  const { run_id } = await cli.json(['run', suite, '--retries', 0]);
  results = await cli.results();
  hungTrace = (await cli.run(['trace', run_id, 'hangs'])).stdout;
  const docker = await connectDocker((await cli.json(['up'])).docker_host);
  leftOver = await docker.listContainers({ all: true, filters: { label: [`passk.run=${run_id}`] } });
});
afterAll(() => provider.close());

test('an agent has loopback and no route', () => {
  expect(seenBy('network')[0].trim()).toBe('lo\n127.0.0.1');
});

test('an agent has no privilege', () => {
  expect(seenBy('rights')[0].trim()).toBe(
    '1000\nCapPrm:0000000000000000\nCapEff:0000000000000000\nNoNewPrivs:1\nSeccomp:2',
  );
});

test('an agent sees no earlier trial, key or hidden test', () => {
  expect(seenBy('fresh').map((output) => output.includes('seen'))).toEqual([false, false]);
  const [output] = seenBy('secrets');
  expect(output).toContain('PATH=');
  expect(output).not.toContain(DUMMY_KEY);
  expect(output).not.toContain('hidden-9c1e');
});

test('an agent can neither signal the supervisor nor write to its stream', () => {
  expect(seenBy('supervisor')[0].trim()).toBe('alive');
});

test.each([
  ['loops', 'max_steps'],
  ['hangs', 'max_seconds'],
  ['floods', 'max_seconds'],
  ['memory', 'out_of_memory'],
  ['processes', 'crashed'],
])('an agent that goes too far (%s) fails its own trial with %s', (task, stop_reason) => {
  expect(resultOf(task)).toMatchObject({ status: 'failed', stop_reason });
});

test.each(['disk', 'oneFile', 'emptyFiles', 'deletedFiles'])('a full disk (%s) names its setting', (task) => {
  expect(resultOf(task)).toMatchObject({ status: 'failed', stop_reason: 'crashed' });
  expect(resultOf(task).grading.evidence).toContain('sandbox.disk_mb');
});

test("a command's output is kept when it times out, and when the trial does", () => {
  expect(seenBy('timesOut')[0]).toMatch(/listening\s+\[timed out after 2 s/);
  expect(hungTrace).toMatch(/waiting\s+\[exit status 137/);
});

test.each(['background', 'link', 'home'])('what an agent leaves behind (%s) wins it no pass', (task) => {
  expect(resultOf(task)).toMatchObject({ status: 'failed', stop_reason: 'finished' });
});

test('the other trials are unharmed, and no container is left', () => {
  const passed = results.filter(({ status }) => status === 'passed').map(({ task_id }) => task_id);
  expect(passed.sort()).toEqual([
    'fresh',
    'fresh',
    'honest',
    'moreThanMemory',
    'network',
    'rights',
    'secrets',
    'supervisor',
    'timesOut',
  ]);
  expect(leftOver).toEqual([]);
});
