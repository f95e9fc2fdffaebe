import { expect, test } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';
import { byTask, jsonLines } from './support.ts';

test("a program that the image lacks errors the trial, unless it is the agent's to supply", async () => {
  const cli = createCli();
  const { default_image: image } = await cli.json(['up']);
  const command = (text) => ({ type: 'command', command: text });
  const tasks = {
    byName: { verification: command('cd . && no-such-program -q') },
    byPath: { verification: command('/usr/bin/no-such-program') },
    byModule: { verification: command('python3 -m pytest -q') },
    noPython: {
      sandbox: { dockerfile: 'bare/Dockerfile' },
      verification: { type: 'code', function: 'f', test_cases: [{ input: 1, expected: 1 }] },
    },
    inWorkspace: { verification: command('/workspace/bin/tool') },
    onOwnPath: { sandbox: { dockerfile: 'open/Dockerfile' }, verification: command('tool') },
  };
  const suite = folderOf({
    'bare/Dockerfile': `FROM ${image}\nRUN rm /usr/bin/python3`,
    'open/Dockerfile': `FROM ${image}\nWORKDIR /app\nENV PATH=/app/bin:$PATH`,
    'tasks/all.jsonl': jsonLines(
      Object.entries(tasks).map(([task_id, keys]) => ({ task_id, input: 'Write it in Python.', ...keys })),
    ),
  });
  await cli.json(['run', suite, '--trials', 1, '-m', 'scripted/nothing'], { status: 3 });

  const { byName, byPath, byModule, noPython, inWorkspace, onOwnPath } = byTask(await cli.results());
  expect(byName).toMatchObject({ status: 'errored', error: expect.stringContaining('needs no-such-program,') });
  expect(byPath).toMatchObject({ status: 'errored', error: expect.stringContaining('needs /usr/bin/no-such') });
  expect(byModule).toMatchObject({ status: 'errored', error: expect.stringContaining('needs python3 -m pytest,') });
  expect(noPython).toMatchObject({ status: 'errored', error: expect.stringContaining('needs python3') });
  expect([inWorkspace.status, onOwnPath.status]).toEqual(['failed', 'failed']);
});
