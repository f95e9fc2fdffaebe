import { readFileSync } from 'node:fs';
import { packagePath } from '../../package-path.ts';
import type { FileEntry } from '../../schemas/files.ts';
import { IMAGE_USER } from '../../schemas/task.ts';
import type { WrittenTask } from '../../suite/schemas.ts';
import { textFile } from '../../suite/write-files.ts';
import { hashJson } from '../../util/hash.ts';
import { under } from '../converted-task.ts';
import { assignments, defaultUserOf, dockerfileOf, limitsOf, originOf } from './environment.ts';
import type { HarborTask, ImportOptions } from './harbor-task.ts';
import { type ConvertedImage, convertImage, lastSetting, variableLines } from './image.ts';
import { withPrivateReward } from './private-reward.ts';
import { downloadsIn, scriptLines } from './scripts.ts';

const HARBOR_VERIFIER_SECONDS = 600;
const REACHES_PROCESS = /\blocalhost\b|127\.0\.0\.1|\b(pgrep|pidof|psutil|systemctl|supervisorctl|tmux)\b|\.sock\b/;
const STARTS_PROCESS = /[^&]&$|\b(nohup|setsid|systemctl|supervisord)\b|--daemon|\bservice \S+ (re)?start\b/;

export function hasOwnSandbox({ settings: { verifier } }: HarborTask): boolean {
  return verifier.environment !== undefined || verifier.environment_mode === 'separate';
}

export function verifierUserOf(task: HarborTask): string {
  return task.settings.verifier.user ?? (hasOwnSandbox(task) ? IMAGE_USER : defaultUserOf(task));
}

export function isRecorded(task: HarborTask, { assumeOffline }: ImportOptions): boolean {
  const { verifier, environment } = task.settings;
  const { network_mode, allow_internet } = verifier.environment ?? environment;
  const isOffline =
    (verifier.network_mode ?? network_mode ?? (allow_internet === false && 'no-network')) === 'no-network';
  return !assumeOffline && !isOffline && downloadsIn(task, 'tests').length > 0;
}

/** Harbor ends no process before the tests. passk does, since one could forge the reward, unless the task needs one. */
export function keepsProcesses(task: HarborTask): boolean {
  const entrypoint = task.compose.main?.entrypoint?.join(' ') ?? lastSetting(dockerfileOf(task), 'ENTRYPOINT') ?? '';
  const needsOne =
    /\w/.test(entrypoint) ||
    scriptLines(task, 'tests').some(({ text }) => REACHES_PROCESS.test(text)) ||
    scriptLines(task, 'solution').some(({ text }) => STARTS_PROCESS.test(text));
  return needsOne && !hasOwnSandbox(task);
}

/** One key is given for a whole folder of tasks. Tests that write only reward.txt have no use for it. */
export function rewardKeyOf(task: HarborTask, { rewardKey }: ImportOptions): string | undefined {
  const writes = (file: string): boolean => scriptLines(task, 'tests').some(({ text }) => text.includes(file));
  return writes('reward.txt') && !writes('reward.json') ? undefined : rewardKey;
}

export function verificationOf(
  task: HarborTask,
  home: string,
  options: ImportOptions,
): { verification: WrittenTask['verification']; files: FileEntry[] } {
  const { verifier, environment, artifacts } = task.settings;
  // Hidden files merge into the workspace. Under a name that it cannot guess, the agent can plant nothing among them.
  const hidden = `verifier-${hashJson([task.textOf('tests/test.sh'), task.textOf('task.toml'), home]).slice(0, 16)}`;
  const key = rewardKeyOf(task, options);
  const own = hasOwnSandbox(task) ? ownImageOf(task, home) : undefined;
  const tests = own?.holdsTests ? [] : withPrivateReward(task.filesIn('tests'), `/logs/.${hidden}`);
  const script = readFileSync(packagePath('core/importers/harbor/templates/verify.sh'), 'utf8');
  return {
    verification: {
      type: 'command',
      command: [...assignments(verifier.env), '/bin/sh', `${hidden}/verify.sh`, ...(key ? [key] : [])].join(' '),
      files: `${home}/hidden`,
      timeout_seconds: verifier.timeout_sec ?? HARBOR_VERIFIER_SECONDS,
      downloads: isRecorded(task, options) || undefined,
      ...(keepsProcesses(task) && { keep_processes: true, as_agent: true }),
      ...(own && {
        sandbox: {
          ...own.source,
          ...limitsOf(verifier.environment ?? environment),
          user: verifierUserOf(task),
          image_startup: true,
        },
        artifacts: [...new Set(['/logs/artifacts', ...artifacts.map(({ source }) => source)])],
      }),
    },
    files: [
      ...(own?.files ?? []),
      ...under(`${home}/hidden/${hidden}`, [...under('tests', tests), textFile('verify.sh', script)]),
    ],
  };
}

/** An image that is the verifier's alone has the tests in it. Without one, the verifier starts from the agent's. */
function ownImageOf(task: HarborTask, home: string): ConvertedImage & { holdsTests: boolean } {
  const { verifier, environment } = task.settings;
  const image = verifier.environment?.docker_image;
  const holdsTests = image !== undefined || task.textOf('tests/Dockerfile') !== undefined;
  const lines = variableLines((verifier.environment ?? environment).env);
  const origin = holdsTests ? { image, context: 'tests' } : originOf(task);
  return { ...convertImage(task, { ...origin, lines }, `${home}/verifier`), holdsTests };
}
