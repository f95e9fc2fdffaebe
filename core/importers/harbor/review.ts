import { agentUserOf, dockerfileOf } from './environment.ts';
import type { HarborTask, ImportOptions } from './harbor-task.ts';
import { mountsOf } from './mounts.ts';
import { downloadsIn, scriptLines } from './scripts.ts';
import { servicesOf } from './services.ts';
import { hasOwnSandbox, isRecorded, keepsProcesses, rewardKeyOf, verifierUserOf } from './verifier.ts';

const HOST_VARIABLE = /\$\{\w+\}/;
const KEEP_ALIVE = /^((ba)?sh -c )?(sleep infinity|tail -f \/dev\/null)$/;

/** Every reason why the task cannot run here as it does in Harbor. */
export function refusalsOf(task: HarborTask): string[] {
  const hasSteps = task.settings.steps.length > 0 || task.filesIn('steps').length > 0;
  return [
    ...(hasSteps ? ['steps: passk runs no multi-step tasks. Make each step a task of its own.'] : missingParts(task)),
    ...unsupportedSettings(task),
    ...unsupportedVerifier(task),
    ...task.compose.problems,
    ...mountsOf(task, task.compose.main).problems,
    ...servicesOf(task, '').problems,
  ];
}

/** Differences from Harbor that may or may not matter to this task. */
export function notesOf(task: HarborTask, options: ImportOptions): string[] {
  const { agent, environment } = task.settings;
  const networkMode = agent.network_mode ?? environment.network_mode ?? (environment.allow_internet && 'public');
  const solutionDownloads = downloadsIn(task, 'solution');
  const keys = rewardKeyOf(task, options) ? [] : rewardKeysOf(task);
  return [
    ...servicesOf(task, '').notes,
    ...applying([
      [networkMode === 'public', 'The task allows the internet. Here the agent has no network.'],
      [isRecorded(task, options), 'The tests download. The first run records that, and trials replay it offline.'],
      [
        solutionDownloads.length > 0,
        ['The solution downloads, and has no network here. Move this into the Dockerfile.', ...solutionDownloads].join(
          '\n',
        ),
      ],
      [
        !hasOwnSandbox(task) && verifierUserOf(task) !== agentUserOf(task),
        `The tests run as the agent's user, ${agentUserOf(task)}. Harbor would run them as ${verifierUserOf(task)}.`,
      ],
      [
        keepsProcesses(task),
        "The agent's processes still run while the tests do, since the task seems to need a server.",
      ],
      [
        keys.length > 1,
        `reward.json has several keys (${keys.join(', ')}), and a trial passes if all are 1. --reward-key chooses one.`,
      ],
      [task.textOf('solution/solve.sh') === undefined, 'There is no solution/solve.sh to prove the task with.'],
    ]),
  ];
}

function missingParts(task: HarborTask): string[] {
  const hasImage = task.settings.environment.docker_image ?? dockerfileOf(task);
  const hasTests = task.textOf('tests/test.sh') || task.settings.verifier.environment?.docker_image;
  return applying([
    [!task.textOf('instruction.md')?.trim(), 'instruction.md is missing or empty. Write the prompt in it.'],
    [!hasTests, 'tests/test.sh is missing or empty, so there is nothing to check.'],
    [!hasImage, 'There is no environment/Dockerfile. Add one, or set environment.docker_image.'],
  ]);
}

function unsupportedSettings({ settings, compose: { main } }: HarborTask): string[] {
  const { agent, verifier, environment, solution } = settings;
  const environments = [environment, verifier.environment ?? []].flat();
  const variables = [...environments, verifier, solution].flatMap(({ env }) => Object.entries(env));
  const fromHost = variables.filter(([, value]) => HOST_VARIABLE.test(value)).map(([name]) => name);
  fromHost.push(...(main?.unset ?? []));
  const otherSystem = environments.find(({ os }) => os.toLowerCase() !== 'linux')?.os;
  return applying([
    [otherSystem, `environment.os: sandboxes run Linux, not ${otherSystem}.`],
    [environments.some(({ gpus }) => gpus > 0), 'environment.gpus: sandboxes have no GPU.'],
    [environments.some(({ tpu }) => tpu), 'environment.tpu: sandboxes have no TPU.'],
    [
      (agent.network_mode ?? environment.network_mode) === 'allowlist',
      'network_mode: the agent has no network, so no allowlist. Put what the task fetches into the image.',
    ],
    [
      main?.command && !KEEP_ALIVE.test(main.command.join(' ')),
      "Compose: services.main.command: only the image's ENTRYPOINT is run. Start this from there.",
    ],
    [fromHost.length > 0, `env: ${fromHost.join(', ')} would be read from this machine. Write the value in task.toml.`],
  ]);
}

function unsupportedVerifier(task: HarborTask): string[] {
  const { verifier, artifacts } = task.settings;
  const isOwn = hasOwnSandbox(task);
  return applying([
    [verifier.collect.length > 0, 'verifier.collect: these commands are not run. Move them into tests/test.sh.'],
    [
      isOwn && artifacts.some(({ service }) => service !== 'main'),
      "artifacts: only the agent's files reach a separate verifier, and not a sidecar's. Share the agent's container.",
    ],
    [
      isOwn && artifacts.some(({ exclude }) => exclude.length > 0),
      'artifacts: exclude is not supported for a separate verifier. Name the files that it needs.',
    ],
    [
      isOwn && task.textOf('tests/docker-compose.yaml') !== undefined,
      'tests/docker-compose.yaml: a separate verifier has one container. Use tests/Dockerfile.',
    ],
  ]);
}

/** Finds what can be seen without running the tests: a reward.json written out with keys, none of them `reward`. */
function rewardKeysOf(task: HarborTask): string[] {
  const lines = scriptLines(task, 'tests').map(({ text }) => text);
  if (lines.some((line) => /["']reward\\?["']|\breward=/.test(line))) return [];
  const written = lines.filter((line) => line.includes('reward.json')).join('\n');
  return [...new Set([...written.matchAll(/["'](\w+)\\?["']\s*:/g)].map(([, key = '']) => key))];
}

function applying(cases: [condition: unknown, message: string][]): string[] {
  return cases.filter(([condition]) => condition).map(([, message]) => message);
}
