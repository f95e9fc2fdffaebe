import { posix } from 'node:path';
import type { FileEntry } from '../../schemas/files.ts';
import { textFile } from '../../suite/write-files.ts';
import { under } from '../converted-task.ts';
import { type HarborTask, withFallbacks } from './harbor-task.ts';

/** Where a container's image comes from. A ready image wins over a Dockerfile. */
export interface ImageOrigin {
  image?: string;
  /** A folder of the task, and a path inside it. */
  context: string;
  dockerfile?: string;
  /** What the task sets outside the Dockerfile: instructions for its end, and the files that they copy. */
  lines: string[];
  files?: FileEntry[];
}

export interface ConvertedImage {
  source: { image: string } | { dockerfile: string };
  files: FileEntry[];
}

export function dockerfileAt(
  task: HarborTask,
  { context, dockerfile = 'Dockerfile' }: Omit<ImageOrigin, 'lines'>,
): string {
  return task.textOf(posix.join(context, dockerfile)) ?? '';
}

/** Writes a build context to `folder` of the suite, unless a ready image serves as it is. */
export function convertImage(task: HarborTask, origin: ImageOrigin, folder: string): ConvertedImage {
  const { image, context, lines, files = [] } = origin;
  if (image && lines.length === 0) return { source: { image }, files: [] };
  const text = image ? `FROM ${image}` : dockerfileAt(task, origin).trimEnd();
  const others = image ? [] : task.filesIn(context).filter(({ path }) => path !== 'Dockerfile');
  return {
    source: { dockerfile: `${folder}/Dockerfile` },
    files: under(folder, [...others, ...files, textFile('Dockerfile', [text, ...lines, ''].join('\n'))]),
  };
}

export function variableLines(env: Record<string, string>): string[] {
  return Object.entries(env).map(
    ([name, value]) => `ENV ${name}=${JSON.stringify(withFallbacks(value)).replaceAll('$', '\\$')}`,
  );
}

/** The argument of the last such instruction in a Dockerfile's last stage. */
export function lastSetting(dockerfile: string, instruction: string): string | undefined {
  const lastStage = dockerfile.split(/^\s*FROM\s/m).at(-1) ?? '';
  return [...lastStage.matchAll(new RegExp(`^\\s*${instruction}\\s+(.*\\S)`, 'gim'))].at(-1)?.[1];
}
