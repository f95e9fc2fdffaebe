import { basename, dirname, extname, relative, sep } from 'node:path';
import { isObject } from '../schemas/json.ts';
import { DIFFICULTIES, type Difficulty, type Task } from '../schemas/task.ts';
import { conformKeys } from './conform.ts';
import { withDefaults } from './defaults.ts';
import { type Document, valueAt } from './document.ts';
import { freezeTask } from './freeze-task.ts';
import { describePlace } from './problems.ts';
import { fileUrlPath } from './references.ts';
import { writtenTaskSchema } from './schemas.ts';
import type { SuiteFolder } from './suite-folder.ts';
import type { TaskFile } from './task-files.ts';
import { checkNoEmptyChecks, checkRules, hasSomethingToCheck } from './task-rules.ts';

interface TaskContext {
  folder: SuiteFolder;
  defaults: Document;
  hasJudge: boolean;
  /** The defaults are then unknown, and may hold what a task seems to lack. */
  isConfigUnread: boolean;
}

interface LoadedTasks {
  tasks: Task[];
  /** By task id: where each key of the task was written. */
  sources: Map<string, Document>;
}

export async function loadTasks(files: TaskFile[], context: TaskContext): Promise<LoadedTasks> {
  const { problems } = context.folder;
  const loaded: LoadedTasks = { tasks: [], sources: new Map() };
  for (const file of files) {
    problems.addAll(file.problems);
    if (file.documents.length + file.problems.length === 0) {
      problems.add({ file: file.path }, 'The file holds no task. Write one in it, or remove it.');
    }
    const name = basename(file.path, extname(file.path));
    const folderDifficulty = difficultyOfFolder(relative(dirname(context.folder.path), dirname(file.path)));
    for (const [index, own] of file.documents.entries()) {
      const document = withDefaults(own, context.defaults);
      const implied = {
        task_id: file.documents.length === 1 ? name : `${name}-${index + 1}`,
        difficulty: folderDifficulty,
      };
      const task = await loadTask(own, document, implied, context);
      const earlier = loaded.sources.get(task.task_id);
      if (earlier) {
        const message = `"${task.task_id}" is also the id at ${describePlace(earlier.locate())}. Give each its own task_id.`;
        problems.add(own.locate(['task_id']), message);
      } else {
        loaded.tasks.push(task);
        loaded.sources.set(task.task_id, document);
      }
    }
  }
  return loaded;
}

async function loadTask(
  own: Document,
  document: Document,
  implied: Pick<Task, 'task_id' | 'difficulty'>,
  { folder, defaults, hasJudge, isConfigUnread }: TaskContext,
): Promise<Task> {
  const { problems } = folder;
  const reportsBefore = problems.reports;
  const written = conformKeys(writtenTaskSchema, document, problems);
  checkNoEmptyChecks(own, defaults, problems);
  const isWellFormed = problems.reports === reportsBefore && !isConfigUnread;
  checkRules(written, document, hasJudge, problems);
  const difficulty = valueAt(own.value, ['difficulty'])
    ? written.difficulty
    : (implied.difficulty ?? written.difficulty);
  const task = await freezeTask({ task_id: implied.task_id, ...written, difficulty }, document, folder);

  if (fileUrlPath(task.input)) {
    problems.add(
      document.locate([written.input === undefined ? 'task' : 'input']),
      'This would be sent as text, since passk does not read file:// here. Paste the prompt after "input: |". ' +
        "To give the agent a file, use files. For a version's system prompt, use system_prompt_file.",
    );
  }
  // After a mistyped key, these two would only repeat that error in other words.
  if (isWellFormed && task.input.trim() === '') problems.add(own.locate(), 'The task has no prompt. Add input.');
  if (isWellFormed && !hasSomethingToCheck(written, own)) {
    problems.add(
      own.locate(),
      'The task has nothing to check, so every trial would pass. Add expect.answer, expect.final_state, ' +
        'expect.answer_rubric, verification or constraints. Prose in outcome or expected_behavior fails no trial.',
    );
  }
  return task;
}

/** `defaults` as a task with no prompt. A part that each task completes, such as half a verification, is left out. */
export function loadDefaults({ folder, defaults, hasJudge }: TaskContext): Promise<Task> {
  if (isObject(defaults.value) && 'task_id' in defaults.value) {
    folder.problems.add(defaults.locate(['task_id']), 'Tasks cannot share an id. Remove it.');
  }
  const written = conformKeys(writtenTaskSchema, defaults, folder.problems, { mayBePartial: true });
  checkRules(written, defaults, hasJudge, folder.problems);
  return freezeTask({ ...written, task_id: 'defaults', input: '' }, defaults, folder);
}

function difficultyOfFolder(folder: string): Difficulty | undefined {
  const names = folder.toLowerCase().split(sep).reverse();
  return names.flatMap((name) => DIFFICULTIES.filter((difficulty) => difficulty === name))[0];
}
