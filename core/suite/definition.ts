import { join } from 'node:path';
import { UsageError } from '../schemas/errors.ts';
import { isObject, type Json, tryParseJson } from '../schemas/json.ts';
import { type Document, type KeyPath, keyName } from './document.ts';
import type { SuiteFolder } from './suite-folder.ts';
import { type TaskFile, taskFileOf } from './task-files.ts';

/** What messages show in place of a file's name. */
const SOURCE = 'the suite object';

/** Reads a suite that a program gives as an object, as if it were a config file and one task file in the folder. */
export function readDefinition(definition: object, folder: SuiteFolder): { config: Document; files: TaskFile[] } {
  const value = tryParseJson(JSON.stringify(definition, refuseLossyValue));
  const { tasks, ...config } = isObject(value) ? value : {};
  if (!Array.isArray(tasks) || tasks.length === 0) {
    throw new UsageError('A suite object needs `tasks`, a list of at least one task.');
  }
  const parsed = { documents: [documentOf(tasks, ['tasks'])], problems: [] };
  return { config: documentOf(config, []), files: [taskFileOf(folder, join(folder.path, SOURCE), parsed)] };
}

function documentOf(value: Json, prefix: KeyPath): Document {
  return { value, locate: (path = []) => ({ file: SOURCE, key: keyName([...prefix, ...path]) }) };
}

/** JSON would drop or empty these in silence, and a check that vanishes lets every trial pass. */
function refuseLossyValue(key: string, value: unknown): unknown {
  const isLossy =
    ['function', 'symbol', 'bigint'].includes(typeof value) ||
    (typeof value === 'number' && !Number.isFinite(value)) ||
    [RegExp, Map, Set, Promise].some((type) => value instanceof type);
  if (!isLossy) return value;
  throw new UsageError(`In ${SOURCE}, "${key}" is no JSON value. Write it as you would in a task file.`);
}
