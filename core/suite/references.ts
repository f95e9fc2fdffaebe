import { isObject, type Json } from '../schemas/json.ts';
import { valueAt } from './document.ts';
import { DATA_FILE } from './parse.ts';

/** A fixture given as text is a file where it looks like one, and otherwise an inline value. */
export function isFixturePath(value: Json): value is string {
  return (
    typeof value === 'string' && !value.includes('\n') && (DATA_FILE.test(value) || /^(\.\/)?fixtures\//.test(value))
  );
}

export function isRubricPath(text: string): boolean {
  return /^\S+\.(md|txt)$/i.test(text);
}

/** The paths in a task, not yet checked, whose content the agent must never see. */
export function hiddenPathsOf(task: Json | undefined): string[] {
  const fixtures = valueAt(task, ['fixtures']);
  const fixturePaths = isObject(fixtures) ? Object.values(fixtures).filter(isFixturePath) : [];
  const named = valueAt(task, ['expect', 'rubrics']);
  const rubrics = textsAt(task, [
    ['expect', 'answer_rubric'],
    ['verification', 'rubric'],
    ...Object.keys(isObject(named) ? named : {}).map((name) => ['expect', 'rubrics', name]),
  ]).filter(isRubricPath);
  const graders = [valueAt(task, ['graders']) ?? []].flat().map((it) => valueAt(it, ['use']) ?? it);
  return [
    ...fixturePaths,
    ...graders.filter((use) => typeof use === 'string').map((use) => use.replace(/#[^#]*$/, '')),
    ...rubrics,
    ...textsAt(task, [['recording'], ['history'], ['expect', 'answer', 'json', 'schema'], ['verification', 'files']]),
  ];
}

/** The folders, not yet checked, from which a task's services get their `files`. */
export function servicePathsOf(task: Json | undefined): string[] {
  const services = valueAt(task, ['services']);
  return Object.values(isObject(services) ? services : {}).flatMap((service) => textsAt(service, [['files']]));
}

/** All the files and folders that a task or a version names, so that none of them is taken for a task. */
export function pathsOf(task: Json | undefined): string[] {
  const [dockerfile] = textsAt(task, [['sandbox', 'dockerfile']]);
  const context = dockerfile?.replace(/[^/]*dockerfile[^/]*$/i, '');
  const named = textsAt(task, [['files'], ['system_prompt_file'], ['sandbox', 'dockerfile', 'context']]);
  return [...hiddenPathsOf(task), ...named, ...(context ? [context] : [])];
}

function textsAt(value: Json | undefined, paths: string[][]): string[] {
  return paths.map((path) => valueAt(value, path)).filter((found) => typeof found === 'string');
}

/** Other harnesses read `file://prompt.md` as that file's content. passk would send it as it stands. */
export function fileUrlPath(text: string | undefined): string | undefined {
  return /^\s*file:\/\/(\S+)\s*$/i.exec(text ?? '')?.[1];
}
