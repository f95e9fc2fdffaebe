import { expect, test } from 'vitest';
import { loadSuite } from '../../../core/suite/load.ts';
import { folderOf } from '../../support/cli.ts';

const config = { name: 'same', versions: { only: { model: 'scripted/nothing' } } };
const task = { task_id: 'a', input: 'Hi', expect: { answer: { equals: 'Done' } } };

test('a suite object freezes as the same suite in files does, whatever else its folder holds', async () => {
  const inFiles = await loadSuite(folderOf({ 'config.json': config, 'tasks/a.json': task }));
  const folder = folderOf({ 'config.json': { port: 80 }, 'tasks/b.json': { ...task, task_id: 'b' } });
  expect((await loadSuite(folder, { definition: { ...config, tasks: [task] } })).suite).toEqual(inFiles.suite);
});

test.each([
  [[], 'needs `tasks`'],
  [[task, { ...task, task_id: 'b', trials: 'many' }], 'the suite object: tasks[1].trials'],
  [[{ ...task, expect: { answer: { matches: /Done/ } } }], '"matches" is no JSON value'],
  [[{ ...task, expect: { answer: { contains: 'D', equals: () => true } } }], '"equals" is no JSON value'],
])('the tasks %j are refused', async (tasks, message) => {
  await expect(loadSuite(folderOf(), { definition: { ...config, tasks } })).rejects.toThrow(message);
});

test('versions load without the libraries that the tools import', async () => {
  const folder = folderOf({
    'config.json': config,
    'tasks/a.json': task,
    'tools.ts': "export { default } from 'absent';",
  });
  expect((await loadSuite(folder, { versionsOnly: true })).suite.versions).toMatchObject([{ name: 'only' }]);
});
