import { expect, it, onTestFinished } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startCyclingProvider } from '../support/cycling-provider.ts';

it('imports the promptfoo example, whose JavaScript and Python assertions then decide trials', async () => {
  const replies = [
    '{"order": "A-17", "status": "Shipped, packed and lost, as was A-18"}',
    'A-18 is shipped and packed',
  ];
  const provider = await startCyclingProvider([...replies, '{"order": "A-18", "status": "packed"}']);
  onTestFinished(provider.close);
  const [cli, suite] = [createCli(provider.env), folderOf()];
  await cli.json(['import', packagePath('examples/promptfoo'), '--out', suite]);
  await cli.run(['run', suite, '--trials', 3]);
  const verdicts = (await cli.results()).map(({ task_id, status }) => `${task_id} ${status}`);
  const oneOfThree = (id) => [`${id} failed`, `${id} failed`, `${id} passed`];
  expect(verdicts.sort()).toEqual(['test-1', 'test-2', 'test-3'].flatMap(oneOfThree));
});
