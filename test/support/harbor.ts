import { folderOf } from './cli.ts';

export const REWARD_IF_DONE = '#!/bin/bash\nif [ -f done ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n';

/** A folder of Harbor tasks, each given as its differences from a plain one. */
export function harborTasks(tasks, image = 'base') {
  const plain = {
    'task.toml': 'schema_version = "1.4"\n',
    'instruction.md': 'Make the file done.\n',
    'environment/Dockerfile': `FROM ${image}\nWORKDIR /app\n`,
    'tests/test.sh': REWARD_IF_DONE,
    'solution/solve.sh': '#!/bin/bash\ntouch done\n',
  };
  const files = Object.entries(tasks).flatMap(([name, own]) =>
    Object.entries({ ...plain, ...own }).map(([path, content]) => [`${name}/${path}`, content]),
  );
  return folderOf(Object.fromEntries(files));
}
