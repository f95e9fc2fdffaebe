import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../../core/package-path.ts';
import { fingerprintOf } from '../../../core/schemas/fingerprint.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { folderOf } from '../../support/cli.ts';
import { call, DONE, fakeTrial } from '../../support/fake-trial.ts';

const [PNG, PDF] = ['swatch.png', 'invoice.pdf'].map((name) =>
  readFileSync(packagePath(`examples/conversation/files/${name}`)),
);
const files = { 'a.png': PNG, 'b.pdf': PDF };
const history = [
  { role: 'user', content: 'Hi' },
  { role: 'assistant', content: 'The code is 4821.' },
];
const task = { history, attachments: ['a.png', 'b.pdf'] };
const source = (media_type, data) => ({ type: 'base64', media_type, data: data.toString('base64') });
const CHAT_FILES = [
  { type: 'image_url', image_url: { url: `data:image/png;base64,${PNG.toString('base64')}` } },
  { type: 'file', file: { filename: 'b.pdf', file_data: `data:application/pdf;base64,${PDF.toString('base64')}` } },
];
const ANTHROPIC_FILES = [
  { type: 'image', source: source('image/png', PNG) },
  { type: 'document', source: source('application/pdf', PDF) },
];

describe('history and attachments', () => {
  it.each([
    ['openai/model', CHAT_FILES],
    ['anthropic/model', ANTHROPIC_FILES],
  ])('reach %s, and the attachments go with the first turn alone', async (model, parts) => {
    const own = { history: [{ role: 'system', content: 'B' }, ...history], user: { replies: ['More'] } };
    const version = { model, system_prompt: 'A' };
    const { status, requests } = await fakeTrial({ task: { ...task, ...own }, files, version });
    expect(status).toBe('passed');
    expect(requests[1]).toMatchObject({ system: 'A\n\nB', prompts: ['Hi', 'Go', 'More'], turn: 2 });
    expect(requests[1].body.messages.at(-3).content).toMatchObject([...parts, { text: 'Go' }]);
    expect(JSON.stringify(requests[1].body.messages.at(-1))).not.toContain('base64');
  });

  it("do not count the history as the agent's words or steps, nor as a script's moves", async () => {
    const checks = {
      expect: { answer: { equals: 'done' }, any_reply: { contains: '4821' } },
      constraints: { must_not_reveal: ['4821'], max_steps: 1 },
      solution: [{ answer: 'done' }],
    };
    const { result } = await fakeTrial({ task: { history, ...checks }, version: { model: 'scripted/solution' } });
    expect(result.grading.checks).toMatchObject({ answer: true, any_reply: false, leakage: true, steps: true });
  });

  it('reach an own agent as files, and its PDF is translated for the provider', async () => {
    const put = new Map();
    const { status, requests } = await fakeTrial({
      task,
      files,
      version: { command: 'agent', model: 'anthropic/model' },
      sandbox(sandbox) {
        sandbox.putFiles = async (place, entries) => {
          for (const { path, data } of entries) put.set(`${sandbox.paths[place]}/${path}`, data);
        };
      },
      async exec({ env }) {
        expect(JSON.parse(put.get(env.PASSK_MESSAGES))).toEqual([...history, { role: 'user', content: 'Go' }]);
        expect(JSON.parse(env.PASSK_ATTACHMENTS).map(({ path }) => put.get(path))).toEqual([PNG, PDF]);
        const body = JSON.stringify({ model: 'x', messages: [{ role: 'user', content: CHAT_FILES }] });
        const headers = { 'content-type': 'application/json' };
        await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, { method: 'POST', headers, body });
        return 'done';
      },
    });
    expect(status).toBe('passed');
    expect(requests[0].body.messages[0].content).toMatchObject(ANTHROPIC_FILES);
  });

  it('give the model an image that it reads, and keep its bytes out of the trace', async () => {
    const { requests, trace } = await fakeTrial({
      task: { files: 'work' },
      files: { 'work/a': PNG },
      model: [call('Read', { path: 'a' }), DONE],
    });
    expect(requests[1].body.messages.at(-1).content).toEqual([CHAT_FILES[0]]);
    expect(JSON.stringify(trace)).not.toContain(PNG.toString('base64'));
  });
});

describe('loading them', () => {
  const suiteOf = (keys) =>
    folderOf({
      'tasks/t.json': { input: 'Go', expect: { answer: { equals: 'x' } }, ...keys },
      'tasks/chat.jsonl':
        keys.history === 'tasks/chat.jsonl'
          ? history.map((it) => JSON.stringify(it)).join('\n')
          : '{"input": "x", "task_id": "z", "expect": {"answer": {"equals": "x"}}}',
      'notes.txt': 'x',
      ...files,
    });
  const load = async (keys) => (await loadSuite(suiteOf(keys))).suite.tasks.at(-1);

  it('reads a history from a file, and makes both part of the fingerprint', async () => {
    const tasks = await Promise.all([{ history: 'tasks/chat.jsonl' }, { attachments: 'a.png' }, {}].map(load));
    expect(tasks[0].history).toEqual(history);
    expect(new Set(tasks.map(fingerprintOf)).size).toBe(3);
  });

  it.each([
    [{ attachments: ['notes.txt'] }, /attachments: "notes.txt" is not a PNG/],
    [{ attachments: ['a.pgn'] }, /Did you mean "a.png"/],
    [{ history: [{ role: 'bot', content: 'x' }] }, /history\[0\]\.role/],
    [{ history: [...history, { role: 'system', content: 'x' }] }, /Move it to the start/],
  ])('refuses %j', (keys, message) => expect(load(keys)).rejects.toThrow(message));

  it.each([
    ['a.png', 4, /over 3.75 MB/],
    ['b.pdf', 21, /at most 20 MB/],
  ])('refuses a large %s', async (name, megabytes, message) => {
    const folder = suiteOf({ attachments: [name] });
    truncateSync(join(folder, name), megabytes * 2 ** 20);
    await expect(loadSuite(folder)).rejects.toThrow(message);
  });
});
