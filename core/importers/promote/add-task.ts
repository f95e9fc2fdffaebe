import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { messageOf, UsageError } from '../../schemas/errors.ts';
import type { RecordedCall } from '../../schemas/task.ts';
import { type LoadedSuite, loadSuite } from '../../suite/load.ts';

interface AddedTask {
  task_file: string;
  recording_file: string;
  /** Of the task's file. */
  text: string;
}

export async function addTask(
  { folder, suite }: LoadedSuite,
  id: string,
  task: object,
  calls: readonly RecordedCall[],
): Promise<AddedTask> {
  if (!/^\w[\w.-]{0,99}$/.test(id)) {
    throw new UsageError('--name takes up to 100 letters, digits, dots, dashes and underscores.');
  }
  // A new tasks/ would hide the task files that lie in the suite's own folder.
  const isFlat = suite.tasks.length > 0 && !existsSync(join(folder, 'tasks'));
  const task_file = join(folder, isFlat ? '' : 'tasks', `${id}.yaml`);
  const recording = `recordings/${id}.jsonl`;
  const recording_file = join(folder, recording);
  if (suite.tasks.some(({ task_id }) => task_id === id) || [task_file, recording_file].some(existsSync)) {
    throw new UsageError(`The suite has a task or a recording called ${id} already. Choose another id with --name.`);
  }

  // The way through JSON drops the keys that are undefined.
  const text = dump(JSON.parse(JSON.stringify({ ...task, recording })), { lineWidth: 120 });
  const lines = calls.map((call) => `${JSON.stringify(call)}\n`);
  await writeIfSuiteLoads(folder, { [task_file]: text, [recording_file]: lines.join('') });
  return { task_file, recording_file, text };
}

async function writeIfSuiteLoads(folder: string, files: Record<string, string>): Promise<void> {
  const created: string[] = [];
  try {
    for (const [file, text] of Object.entries(files)) {
      const newFolder = await mkdir(dirname(file), { recursive: true });
      await writeFile(file, text, { flag: 'wx' });
      created.push(newFolder ?? file);
    }
    await loadSuite(folder);
  } catch (cause) {
    for (const path of created) await rm(path, { recursive: true });
    throw new UsageError(`Nothing was written, because the new task would not run.\n${messageOf(cause)}`, { cause });
  }
}
