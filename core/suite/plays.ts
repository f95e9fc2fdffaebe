import { basename, extname, join } from 'node:path';
import { isObject, type Json } from '../schemas/json.ts';
import type { Suite } from '../schemas/suite.ts';
import { type Play, playSchema } from '../schemas/task.ts';
import { conform } from './conform.ts';
import { type Document, itemsOf, partOf } from './document.ts';
import { listNames } from './layout.ts';
import { type Problems, suggestName } from './problems.ts';
import type { SuiteFolder } from './suite-folder.ts';
import { readDataFile } from './task-files.ts';

export const BUILT_IN_SCRIPTS = ['solution', 'nothing'];

const CALL_LISTS = ['calls', 'tool_calls', 'steps', 'tools'];
const STEP_KEYS = new Map([
  ['name', 'tool'],
  ['call', 'tool'],
  ['args', 'arguments'],
  ['input', 'arguments'],
  ['reply', 'answer'],
  ['final_answer', 'answer'],
]);

/** A shell command as it is; any other spelling as a play. */
export function readSolution(document: Document, problems: Problems): string | Play {
  const { value } = document;
  const command = isObject(value) && Object.keys(value).length === 1 ? value.command : value;
  return typeof command === 'string' ? command : readPlay(document, problems);
}

function readPlay(document: Document, problems: Problems): Play {
  return stepsOf(document).flatMap(
    (step) => conform(playSchema.element, { ...step, value: spellOut(step.value) }, problems) ?? [],
  );
}

/** A play is a list of steps, one step, a shell command, or a map of its calls and then its answer. */
function stepsOf(document: Document): Document[] {
  const { value } = document;
  if (typeof value === 'string') return [{ ...document, value: { command: value } }];
  if (!isObject(value)) return itemsOf(document);
  const key = [...CALL_LISTS, 'command'].find((name) => name in value);
  if (!key) return [document];
  const { [key]: _calls, ...ending } = value;
  const calls = stepsOf(partOf(document, key));
  return Object.keys(ending).length === 0 ? calls : [...calls, { ...document, value: ending }];
}

function spellOut(step: Json | undefined): Json | undefined {
  if (!isObject(step)) return step;
  const entries = Object.entries(step).map(([key, value]) => [STEP_KEYS.get(key) ?? key, value] as const);
  const spelled = Object.fromEntries(entries);
  if ('tool' in spelled) return { ...spelled, arguments: spelled.arguments ?? {} };
  const [only, ...others] = Object.entries(step);
  if (!only || others.length > 0 || 'answer' in spelled) return spelled;
  const [name, value] = only;
  if (name === 'command') return { tool: 'Bash', arguments: step };
  return isObject(value) ? { tool: name, arguments: value } : spelled;
}

export function listScriptFiles(folder: SuiteFolder): string[] {
  const scripts = join(folder.path, 'scripts');
  return listNames(scripts)
    .filter((name) => /\.ya?ml$/i.test(name))
    .map((name) => join(scripts, name));
}

/** `taskIds` is undefined where only a part of the suite is loaded, so that no id can be called unknown. */
export function readScripts(folder: SuiteFolder, taskIds: ReadonlySet<string> | undefined): Suite['scripts'] {
  const { problems } = folder;
  const scripts = listScriptFiles(folder).map((file) => {
    const name = basename(file, extname(file));
    if (BUILT_IN_SCRIPTS.includes(name)) problems.add({ file }, `scripted/${name} is built in. Rename the file.`);
    const parsed = readDataFile(folder, file);
    problems.addAll(parsed.problems);
    return [name, Object.fromEntries(parsed.documents.flatMap((script) => readScript(script, taskIds, problems)))];
  });
  return Object.fromEntries(scripts);
}

function readScript(
  script: Document,
  taskIds: ReadonlySet<string> | undefined,
  problems: Problems,
): [string, Play[]][] {
  if (!isObject(script.value)) {
    problems.add(script.locate(), 'A script maps each task id, or "*", to a play or a list of plays.');
    return [];
  }
  return Object.entries(script.value).map(([taskId, value]) => {
    const document = partOf(script, taskId);
    if (taskId !== '*' && taskIds && !taskIds.has(taskId)) {
      problems.add(document.locate(), `No task has this id. ${suggestName(taskId, [...taskIds])}`);
    }
    const plays = Array.isArray(value) && value.some(isWholePlay) ? itemsOf(document) : [document];
    return [taskId, plays.map((play) => readPlay(play, problems))];
  });
}

function isWholePlay(value: Json): boolean {
  return Array.isArray(value) || (isObject(value) && CALL_LISTS.some((key) => Array.isArray(value[key])));
}
