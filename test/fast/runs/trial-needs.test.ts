import { expect, test } from 'vitest';
import { imagesOfTrial, planRun } from '../../../core/runs/prepare-run.ts';
import { memoryOfTrial } from '../../../core/sandbox/plan.ts';
import { trialAt } from '../../../core/schemas/plan.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { imageKey, imageSpecOf } from '../../../core/trial/needs.ts';
import { downloadsKeyOf } from '../../../core/trial/verification.ts';
import { folderOf } from '../../support/cli.ts';

async function suiteWith(verification, task) {
  const files = {
    'config.json': { versions: { current: { model: 'local/model' } } },
    'tasks/only.json': { input: 'Go', verification: { type: 'command', command: 'check', ...verification }, ...task },
  };
  return (await loadSuite(folderOf(files))).suite;
}

test.each([
  [undefined, 400],
  [{ memory_mb: 500 }, 900],
  [{}, 2448],
])("a trial's memory counts a verifier's sandbox of %j", async (sandbox, total) => {
  const task = { sandbox: { memory_mb: 272 }, services: { db: { command: 'serve', memory_mb: 128 } } };
  expect(memoryOfTrial((await suiteWith({ sandbox }, task)).tasks[0])).toBe(total);
});

test("a verifier's recording is among the images that are checked before the agent runs", async () => {
  const suite = await suiteWith({ downloads: true });
  const [[task], [version]] = [suite.tasks, suite.versions];
  const images = { [imageKey(imageSpecOf(task, version))]: 'sandbox', [downloadsKeyOf(task, version)]: 'recording' };
  const run = { ...planRun(suite, {}).run, images };
  expect(imagesOfTrial(suite, run, trialAt(run, 0))).toEqual(['sandbox', 'recording']);
});
