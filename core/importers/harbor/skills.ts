import { posix } from 'node:path';
import { load } from 'js-yaml';
import { z } from 'zod';
import type { HarborTask } from './harbor-task.ts';

const frontMatterSchema = z.object({ name: z.string(), description: z.string() });

interface Skill extends z.infer<typeof frontMatterSchema> {
  /** The path of its SKILL.md in the sandbox. */
  location: string;
}

/** The skills that the task's build context holds for `skills_dir`. As in Harbor, one with no name is left out. */
export function skillsOf(task: HarborTask): Skill[] {
  const folder = task.settings.environment.skills_dir;
  if (!folder) return [];
  const paths = task.entries.map(({ path }) => path).filter((path) => /^environment\/.+\/SKILL\.md$/.test(path));
  const inNamesake = paths.filter((path) => path.split('/').at(-3) === posix.basename(folder));
  return (inNamesake.length > 0 ? inNamesake : paths).flatMap((path) => {
    const skill = frontMatterOf(task.textOf(path) ?? '');
    return skill ? { ...skill, location: posix.join(folder, ...path.split('/').slice(-2)) } : [];
  });
}

/** The instruction, and after it the skills, since an agent of any kind can read a file that its prompt names. */
export function promptOf(task: HarborTask): string {
  const instruction = task.textOf('instruction.md') ?? '';
  const folder = task.settings.environment.skills_dir;
  if (!folder) return instruction;
  const lines = skillsOf(task).map(
    ({ name, description, location }) => `- ${name} (${location}): ${description.trim()}`,
  );
  const lead = `Skills are installed in ${folder}, a folder each. To use one, read its SKILL.md.`;
  return `${instruction.trimEnd()}\n\n${[lead, ...lines].join('\n')}\n`;
}

function frontMatterOf(text: string): z.infer<typeof frontMatterSchema> | undefined {
  try {
    return frontMatterSchema.parse(load(/^---\n(.*?)\n---/s.exec(text)?.[1] ?? ''));
  } catch {
    return undefined;
  }
}
