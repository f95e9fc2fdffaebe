import { posix } from 'node:path';
import { diskAllowanceMb } from '../../sandbox/plan.ts';
import { MIN_MEMORY_MB } from '../../schemas/container.ts';
import type { FileEntry } from '../../schemas/files.ts';
import { IMAGE_USER, ROOT_USER, type SandboxSettings } from '../../schemas/task.ts';
import { shellWord } from '../../util/shell.ts';
import { type Environment, type HarborTask, withFallbacks } from './harbor-task.ts';
import {
  type ConvertedImage,
  convertImage,
  dockerfileAt,
  type ImageOrigin,
  lastSetting,
  variableLines,
} from './image.ts';
import { mountsOf } from './mounts.ts';
import { skillsOf } from './skills.ts';

const HARBOR_FOLDERS = ['/logs', '/tests'];

/** Whom Harbor runs a command as where task.toml names nobody. */
export function defaultUserOf({ compose }: HarborTask): string {
  return compose.main?.user ?? IMAGE_USER;
}

export function agentUserOf(task: HarborTask): string {
  return task.settings.agent.user ?? defaultUserOf(task);
}

export function originOf({ settings, compose: { main } }: HarborTask): Omit<ImageOrigin, 'lines'> {
  const { context = '.', dockerfile } = main?.build ?? {};
  return { image: settings.environment.docker_image, context: posix.join('environment', context, '.'), dockerfile };
}

export function dockerfileOf(task: HarborTask): string {
  return dockerfileAt(task, originOf(task));
}

/** The image of the agent's sandbox. */
export function imageOf(task: HarborTask, home: string): ConvertedImage {
  const { main } = task.compose;
  const mounts = mountsOf(task, main);
  const lines = [
    ...variableLines(task.settings.environment.env),
    ...mounts.lines,
    ...(main?.entrypoint ? [`ENTRYPOINT ${JSON.stringify(main.entrypoint)}`] : []),
    ...handOverLines(task, mounts.outputs),
  ];
  return convertImage(task, { ...originOf(task), lines, files: mounts.files }, `${home}/environment`);
}

/** Beside a ready image with no Dockerfile, environment/ is the workspace. */
export function workspaceOf(task: HarborTask): FileEntry[] {
  const { main, sidecars } = task.compose;
  return dockerfileOf(task) || main || sidecars.length > 0 ? [] : task.filesIn('environment');
}

export function limitsOf(environment: Environment): Omit<SandboxSettings, 'dockerfile'> {
  const { workdir, cpus, memory, storage_mb = 0 } = environment;
  const unit = 'kmg'.indexOf(/[kmg]/.exec(memory?.toLowerCase() ?? '')?.[0] ?? 'm');
  const megabytes = environment.memory_mb ?? (memory ? Number.parseFloat(memory) * 1024 ** (unit - 1) : undefined);
  const memory_mb = megabytes === undefined ? undefined : Math.max(MIN_MEMORY_MB, Math.ceil(megabytes));
  const disk_mb = storage_mb > diskAllowanceMb({ memory_mb }) ? Math.ceil(storage_mb) : undefined;
  return { workdir: workdir === '/' ? undefined : workdir, cpus, memory_mb, disk_mb };
}

/**
 * Runs before the agent, so a fault that it finds errors the trial. Found by the verifier, the same fault would read
 * as the agent's failure.
 */
export function setupOf(task: HarborTask): string {
  const { environment, verifier } = task.settings;
  const interpreter = /^#!\s*(?:\S*\/env\s+(?:-\S+\s+)*)?(\S+)/.exec(task.textOf('tests/test.sh') ?? '')?.[1] ?? 'bash';
  const orStop = (check: string, reason: string): string => `${check} || { echo ${shellWord(reason)}; exit 1; }`;
  const hasTests = orStop(
    `command -v ${shellWord(interpreter)} >/dev/null`,
    `tests/test.sh needs ${interpreter} in the image.`,
  );
  const folders = new Set([
    '/logs/agent',
    '/logs/artifacts',
    '/logs/verifier',
    ...mountsOf(task, task.compose.main).outputs,
  ]);
  return [
    ...(verifier.environment || verifier.environment_mode === 'separate' ? [] : [hasTests]),
    ...HARBOR_FOLDERS.map((folder) =>
      orStop(`[ ! -e ${folder} ] || [ -w ${folder} ]`, `The image must give ${folder} to the agent's user.`),
    ),
    `mkdir -p ${[...folders].map(shellWord).join(' ')} || exit`,
    ...skillsOf(task).map(({ location }) =>
      orStop(`[ -f ${shellWord(location)} ]`, `The image lacks the skill ${location}.`),
    ),
    ...healthLines(environment),
  ].join('\n');
}

export function assignments(env: Record<string, string>): string[] {
  return Object.entries(env).map(([name, value]) => `${name}=${shellWord(withFallbacks(value))}`);
}

/** Tries once a second, for as long as Harbor would. */
function healthLines({ healthcheck }: Environment): string[] {
  if (!healthcheck) return [];
  const seconds = Math.ceil(healthcheck.start_period_sec + healthcheck.retries * healthcheck.interval_sec);
  const giveUp = `[ $((tries += 1)) -le ${seconds} ] || { echo 'The health check failed.'; exit 1; }`;
  return ['tries=0', `until (${healthcheck.command}\n); do ${giveUp}; sleep 1; done`];
}

/** Harbor mounts folders that any user can write to. An agent that is not root is given them in the image. */
function handOverLines(task: HarborTask, outputs: string[]): string[] {
  const dockerfile = dockerfileOf(task);
  const imageUser = lastSetting(dockerfile, 'USER') ?? 'root';
  const user = agentUserOf(task) === IMAGE_USER ? imageUser : agentUserOf(task);
  const folders = [...HARBOR_FOLDERS.filter((folder) => dockerfile.includes(folder)), ...outputs]
    .map(shellWord)
    .join(' ');
  if (ROOT_USER.test(user) || !folders) return [];
  return ['USER root', `RUN mkdir -p ${folders} && chown -R ${shellWord(user)} ${folders}`, `USER ${imageUser}`];
}
