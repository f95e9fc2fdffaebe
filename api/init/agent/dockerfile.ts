import { z } from 'zod';
import { tryParseJson } from '../../../core/schemas/json.ts';
import { shellWord } from '../../../core/util/shell.ts';
import type { Guess, Project } from './project.ts';

/** Takes the image and the commands from the first stage, which has the tools to build, and the rest from the last. */
export function guessDockerfile(project: Project): Guess | undefined {
  const text = project
    .read('Dockerfile')
    .replace(/^\s*#.*/gm, '')
    .replace(/\\[ \t]*\r?\n\s*/g, '');
  const stages = text.split(/^(?=[ \t]*FROM\s)/im).filter((stage) => /^\s*FROM\s/i.test(stage));
  const [first, last] = [stages[0], stages.at(-1)];
  if (!first || !last) return undefined;
  const run = argumentsOf('RUN', first).map(asShell).join(' && ');
  const command = ['ENTRYPOINT', 'CMD'].flatMap((name) => argumentsOf(name, last).slice(-1).map(asShell)).join(' ');
  return {
    sign: 'Dockerfile',
    image: argumentsOf('FROM', first)[0]?.split(/\s/)[0],
    install: run ? { run } : undefined,
    command: command || undefined,
    port: Number.parseInt(argumentsOf('EXPOSE', last)[0] ?? '', 10) || undefined,
  };
}

function argumentsOf(instruction: string, stage: string): string[] {
  const lines = stage.matchAll(new RegExp(String.raw`^[ \t]*${instruction}[ \t]+(?:--\S+[ \t]+)*(.+)`, 'gim'));
  return [...lines].map(([, rest = '']) => rest.trim());
}

function asShell(command: string): string {
  return z.array(z.string()).safeParse(tryParseJson(command)).data?.map(shellWord).join(' ') ?? command;
}
