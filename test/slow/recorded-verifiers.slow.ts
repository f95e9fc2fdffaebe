import { expect, it } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';
import { harborTasks } from '../support/harbor.ts';

// Each verifier installs a package from its real registry, and needs it to give a reward.
const SCRIPTS = {
  apt: 'apt-get update && apt-get install -y --no-install-recommends tree && tree | grep -q done',
  pip: 'pip install six==1.16.0 && python3 -c "import six; open(\'done\')"',
  npm: 'npm install --prefix /tmp/check is-number@7.0.0 && test -d /tmp/check/node_modules/is-number && test -f done',
};

it('records apt, pip and npm, and replays them in sandboxes that have no network', async () => {
  const cli = createCli();
  const { default_image: image } = await cli.json(['up']);
  const tasks = Object.entries(SCRIPTS).map(([name, script]) => [
    name,
    {
      'task.toml': `[environment]\ndocker_image = "${image}"\nworkdir = "/app"\n`,
      'tests/test.sh': `if ${script}; then echo 1 > /logs/verifier/reward.txt; else echo 0 > /logs/verifier/reward.txt; fi`,
    },
  ]);
  const suite = folderOf();
  await cli.json(['import', harborTasks(Object.fromEntries(tasks)), '--out', suite]);
  const { stderr } = await cli.run(['run', suite, '--trials', 1, '-m', 'scripted/solution', '-m', 'scripted/nothing']);

  const results = await cli.results().catch(() => expect.fail(stderr));
  expect(results).toHaveLength(6);
  for (const { agent_config, status, grading, error } of results) {
    expect(status, error ?? grading.evidence).toBe(agent_config.model === 'scripted/solution' ? 'passed' : 'failed');
  }
});
