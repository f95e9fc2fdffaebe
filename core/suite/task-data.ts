import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { patternProblem } from '../graders/checks/pattern.ts';
import { UsageError } from '../schemas/errors.ts';
import { isObject, type Json, type JsonObject } from '../schemas/json.ts';
import { recordedCallSchema } from '../schemas/task.ts';
import { conform } from './conform.ts';
import { type Document, itemsOf } from './document.ts';
import { streamFixture } from './large-fixture.ts';
import { DATA_FILE } from './parse.ts';
import { shownPath } from './problems.ts';
import { readText } from './read-text.ts';
import { fileUrlPath, isFixturePath, isRubricPath } from './references.ts';
import { resolveScalars } from './scalars.ts';
import type { SuiteFolder } from './suite-folder.ts';
import { readDataFile } from './task-files.ts';

/** Gives the blob of a fixture's JSON. A file of JSON lines is a list. */
export function freezeFixture(folder: SuiteFolder, written: Json): string {
  if (!isFixturePath(written)) {
    const freeze = (): string => folder.addBlob(JSON.stringify(written));
    // A large value in `defaults` is the same object in every task.
    return typeof written === 'object' ? folder.once(written, freeze) : freeze();
  }
  return folder.once(`fixture ${written}`, () => {
    const streamed = streamFixture(folder.resolve(written));
    if (streamed) return folder.addNamedBlob(streamed);
    const values = documentsIn(folder, written).map(({ value }) => value);
    const isList = /\.jsonl$/i.test(written) || values.length > 1;
    return folder.addBlob(JSON.stringify(isList ? values : (values[0] ?? null)));
  });
}

export function freezeRecording(folder: SuiteFolder, written: string): Promise<string> {
  return folder.once(`recording ${written}`, async () => {
    if (/\.har$/i.test(written)) {
      const { readHar } = await import('./har.ts');
      return folder.addBlob(JSON.stringify(readHar(folder.resolve(written))));
    }
    const lines = documentsIn(folder, written).flatMap(itemsOf);
    return folder.addBlob(
      JSON.stringify(lines.flatMap((line) => conform(recordedCallSchema, line, folder.problems) ?? [])),
    );
  });
}

/** A JSON Schema, given in place or as the path of a file. */
export function readJsonSchema(folder: SuiteFolder, written: string | JsonObject): JsonObject {
  if (typeof written !== 'string') return checkedSchema(written);
  return folder.once(`schema ${written}`, () => {
    const [document, ...others] = documentsIn(folder, written);
    const schema = resolveScalars(document?.value ?? null);
    if (!isObject(schema) || others.length > 0)
      throw new UsageError(`"${written}" must hold one JSON Schema, as a map.`);
    return checkedSchema(schema);
  });
}

function checkedSchema(schema: JsonObject): JsonObject {
  JSON.stringify(schema, (key, value: unknown) => {
    const text = typeof value === 'string' ? value : undefined;
    const problem = key === 'pattern' && text && patternProblem(text);
    if (problem) throw new UsageError(`In the pattern ${text}: ${problem}`);
    if (key === '$ref' && text && !text.startsWith('#')) {
      throw new UsageError(`The schema refers to "${text}", which is outside it. Copy that part under $defs.`);
    }
    return value;
  });
  return schema;
}

export function documentsIn(folder: SuiteFolder, written: string): Document[] {
  const path = folder.resolve(written);
  if (!DATA_FILE.test(path)) throw new UsageError(`"${written}" must end in .json, .jsonl, .yaml or .yml.`);
  const { documents, problems } = readDataFile(folder, path);
  folder.problems.addAll(problems);
  if (documents.length + problems.length === 0 && !/\.jsonl$/i.test(path)) {
    throw new UsageError(`"${written}" is empty. Write [] or {} in it.`);
  }
  return documents;
}

/** A rubric is its own text, unless it is the path or the name of a file under rubrics/. */
export function rubricText(folder: SuiteFolder, written: string): string {
  const name = written.trim();
  const path = fileUrlPath(name);
  if (path) throw new UsageError(`Write the path without file://, as ${path}`);
  if (/^[\w-]+$/.test(name) && existsSync(join(folder.path, 'rubrics', `${name}.md`))) {
    return readRubric(folder, `rubrics/${name}.md`);
  }
  if (/^(\.\/)?rubrics\/.+$/.test(name)) return readRubric(folder, name);
  if (!isRubricPath(name)) return written;
  return readRubric(folder, existsSync(join(folder.path, name)) ? name : `rubrics/${name}`);
}

export function readRubric(folder: SuiteFolder, written: string): string {
  return folder.once(`rubric ${written}`, () => {
    const path = folder.resolve(written);
    const text = readText(path);
    if (text.trim() === '') throw new UsageError(`${shownPath(path)} is empty. Say in it what a good answer does.`);
    return text;
  });
}
