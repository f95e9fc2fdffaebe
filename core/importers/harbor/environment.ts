import type { FileEntry } from '../../schemas/files.ts';
import { ROOT_USER } from '../../schemas/task.ts';
import { textFile } from '../../suite/write-files.ts';
import { shellWord } from '../../util/shell.ts';
import { type HarborTask, withFallbacks } from './harbor-task.ts';

const DEFAULT_UID = '1000';
/** The tests take their programs and libraries from these, so they stay root's. */
const SYSTEM_FOLDER = /^\/(s?bin|boot|dev|etc|lib\w*|opt|proc|root|run|sys|tmp|usr|var)$/;
const HARBOR_FOLDERS = ['/logs', '/tests'];

/** The agent's user, where the task names one that passk can give it. */
export function agentUserOf({ settings }: HarborTask): string | undefined {
  return ROOT_USER.test(settings.agent.user ?? '') ? undefined : settings.agent.user;
}

/** The build context, or undefined where the task's ready image serves as it is. */
export function buildContextOf(task: HarborTask): FileEntry[] | undefined {
  const { docker_image: image, env } = task.settings.environment;
  const variables = Object.entries(env).map(
    ([name, value]) => `ENV ${name}=${JSON.stringify(withFallbacks(value)).replaceAll('$', '\\$')}`,
  );
  const added = [...variables, ...handOverLines(task)];
  if (image && added.length === 0) return undefined;
  const dockerfile = image ? `FROM ${image}` : dockerfileOf(task).trimEnd();
  const others = image ? [] : task.filesIn('environment').filter(({ path }) => path !== 'Dockerfile');
  return [...others, textFile('Dockerfile', [dockerfile, ...added, ''].join('\n'))];
}

/** Beside a ready image with no Dockerfile, environment/ is the workspace. */
export function workspaceOf(task: HarborTask): FileEntry[] {
  return dockerfileOf(task) || task.hasCompose ? [] : task.filesIn('environment');
}

/**
 * Runs before the agent, so a fault that it finds errors the trial. Found by the verifier, the same fault would read
 * as the agent's failure.
 */
export function setupOf(task: HarborTask): string {
  const { healthcheck } = task.settings.environment;
  const interpreter = /^#!\s*(?:\S*\/env\s+(?:-\S+\s+)*)?(\S+)/.exec(task.textOf('tests/test.sh') ?? '')?.[1] ?? 'bash';
  const orStop = (check: string, reason: string): string => `${check} || { echo ${shellWord(reason)}; exit 1; }`;
  return [
    orStop(`command -v ${shellWord(interpreter)} >/dev/null`, `tests/test.sh needs ${interpreter} in the image.`),
    ...HARBOR_FOLDERS.map((folder) =>
      orStop(`[ ! -e ${folder} ] || [ -O ${folder} ]`, `The image must give ${folder} to the agent's user.`),
    ),
    ...(workTextOf(task).includes('/logs/') ? ['mkdir -p /logs/agent /logs/artifacts'] : []),
    ...(healthcheck ? [healthcheck.command] : []),
  ].join('\n');
}

export function dockerfileOf(task: HarborTask): string {
  return task.textOf('environment/Dockerfile') ?? '';
}

/** Gives the agent those of the image's folders that it, or the verifier, would write to as root in Harbor. */
function handOverLines(task: HarborTask): string[] {
  const dockerfile = dockerfileOf(task);
  const imageUser = lastSetting(dockerfile, 'USER') ?? 'root';
  const workdir = task.settings.environment.workdir ?? lastSetting(dockerfile, 'WORKDIR');
  const wouldBeRoot = ROOT_USER.test(task.settings.agent.user ?? imageUser);
  // An agent that owned a tool chain, such as /venv, could replace the test runner.
  const programPaths = `${dockerfile}\n${task.textOf('tests/test.sh')}`.match(/\/[\w./-]*\/bin\b/g) ?? [];
  const isData = (folder: string): boolean => !programPaths.some((path) => path.startsWith(`${folder}/`));
  const wanted = [...HARBOR_FOLDERS, ...(wouldBeRoot ? topFoldersIn(workTextOf(task)).filter(isData) : [])];
  const folders = topFoldersIn(dockerfile).filter(
    (folder) => wanted.includes(folder) && folder !== workdir && !SYSTEM_FOLDER.test(folder),
  );
  if (folders.length === 0) return [];
  const owner = shellWord(agentUserOf(task) ?? (ROOT_USER.test(imageUser) ? DEFAULT_UID : imageUser));
  return [
    '# Neither the agent nor the verifier is root.',
    'USER root',
    `RUN for folder in ${folders.join(' ')}; do [ ! -e $folder ] || chown -R ${owner} $folder; done`,
    `USER ${imageUser}`,
  ];
}

/** What says where the work is done. */
function workTextOf({ textOf }: HarborTask): string {
  return [textOf('instruction.md'), textOf('solution/solve.sh')].join('\n');
}

function topFoldersIn(text: string): string[] {
  return [...new Set(text.match(/(?<=^|[\s"'`(=>])\/\w[\w-]*/gm))];
}

function lastSetting(dockerfile: string, instruction: string): string | undefined {
  const lastStage = dockerfile.split(/^\s*FROM\s/m).at(-1) ?? '';
  return [...lastStage.matchAll(new RegExp(`^\\s*${instruction}\\s+(\\S+)`, 'gim'))].at(-1)?.[1];
}
