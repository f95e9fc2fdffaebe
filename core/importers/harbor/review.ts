import { ROOT_USER } from '../../schemas/task.ts';
import { dockerfileOf } from './environment.ts';
import type { HarborTask } from './harbor-task.ts';

export interface ImportOptions {
  /** The key of reward.json that decides a trial. */
  rewardKey?: string;
  /** The user vouches that commands which look like downloads work with no network. */
  assumeOffline?: boolean;
}

const DOWNLOAD = new RegExp(
  [
    /\b(apt(-get)?|apk|yum|dnf|conda|mamba|micromamba)\s+(-\S+\s+)*(update|install|add)\b/,
    /\b(pip[\d.]*|pipx|gem|cargo|poetry|bundle|playwright)["',\s]+(-\S+\s+)*install\b(?!.*--no-index)/,
    /\b(npm|pnpm|yarn|bun)\s+(install|ci|add|i|dlx)\b|\bnpx\s+(-y|--yes)\b/,
    /\buvx\s|\buv\s+(add|sync|tool|python install|run\b.*--with)/,
    /\bgo\s+(get|install|mod download)\b/,
    /\b(curl|wget|git clone|urlopen|urlretrieve|requests\.get)\b.*\bhttps?:\/\/(?!localhost|127\.|0\.0\.0\.0|\[::1|[${])/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
);
const ENTRYPOINT = /^\s*ENTRYPOINT\b(?!\s*\[\s*\])/im;
const LOOPBACK = /\blocalhost\b|127\.0\.0\.1/;
const HOST_VARIABLE = /\$\{\w+\}/;

/** Why the task cannot run here as it does in Harbor. */
export function refusalsOf(task: HarborTask, options: ImportOptions): string[] {
  if (task.settings.steps.length > 0 || task.filesIn('steps').length > 0) {
    return ['steps: passk runs no multi-step tasks. Make each step a task of its own.'];
  }
  const downloads = options.assumeOffline ? [] : downloadsIn(task, 'tests');
  const mend =
    'The verifier downloads at grading time, and sandboxes have no network, so every trial would score 0. ' +
    'Move these commands into environment/Dockerfile, which is built with network, and import again. ' +
    (task.settings.environment.docker_image ? 'Remove environment.docker_image too, since it wins. ' : '') +
    'If they do work offline, pass --assume-offline.';
  return [
    ...missingParts(task),
    ...unsupportedSettings(task),
    ...(options.rewardKey ? [] : ambiguousReward(task)),
    ...(downloads.length > 0 ? [[mend, ...downloads].join('\n')] : []),
  ];
}

/** Differences from Harbor that may or may not matter to this task. */
export function notesOf(task: HarborTask): string[] {
  const { agent, verifier, environment } = task.settings;
  const networkMode = agent.network_mode ?? environment.network_mode ?? (environment.allow_internet && 'public');
  const solutionDownloads = downloadsIn(task, 'solution');
  return applying([
    [networkMode === 'public', 'The task allows the internet. Here the agent has no network.'],
    [
      solutionDownloads.length > 0,
      ['The solution downloads, so an agent may need to. Move this into the Dockerfile.', ...solutionDownloads].join(
        '\n',
      ),
    ],
    [ROOT_USER.test(agent.user ?? ''), 'agent.user: here the agent is never root.'],
    [
      verifier.user !== undefined && verifier.user !== agent.user,
      "verifier.user: here the tests run as the agent's user.",
    ],
    [
      ENTRYPOINT.test(dockerfileOf(task)),
      "The image's ENTRYPOINT is not run. Start what the task needs in sandbox.setup.",
    ],
    [
      scriptLines(task, 'tests').some(({ text }) => LOOPBACK.test(text)),
      'The tests reach localhost. If the agent must leave a server running, set verification.keep_processes.',
    ],
    [task.textOf('solution/solve.sh') === undefined, 'There is no solution/solve.sh to prove the task with.'],
  ]);
}

function missingParts(task: HarborTask): string[] {
  const hasImage = task.settings.environment.docker_image ?? task.textOf('environment/Dockerfile');
  return applying([
    [!task.textOf('instruction.md')?.trim(), 'instruction.md is missing or empty. Write the prompt in it.'],
    [!task.textOf('tests/test.sh'), 'tests/test.sh is missing or empty, so there is nothing to check.'],
    [!hasImage, 'There is no environment/Dockerfile. Add one, or set environment.docker_image.'],
  ]);
}

function unsupportedSettings(task: HarborTask): string[] {
  const { agent, verifier, environment, solution } = task.settings;
  const dockerfile = dockerfileOf(task);
  const fromHost = Object.entries({ ...environment.env, ...verifier.env, ...solution.env })
    .filter(([, value]) => HOST_VARIABLE.test(value))
    .map(([name]) => name);
  return applying([
    [environment.os.toLowerCase() !== 'linux', `environment.os: sandboxes run Linux, not ${environment.os}.`],
    [environment.gpus > 0, 'environment.gpus: sandboxes have no GPU.'],
    [environment.tpu, 'environment.tpu: sandboxes have no TPU.'],
    [
      [agent, verifier, environment].some(({ network_mode }) => network_mode === 'allowlist'),
      'network_mode: sandboxes have no network, so no allowlist. Put what the task fetches into the image.',
    ],
    [
      environment.healthcheck && (ENTRYPOINT.test(dockerfile) || LOOPBACK.test(environment.healthcheck.command)),
      'environment.healthcheck: it waits for a service, and none starts with the image. Remove it, and use sandbox.setup.',
    ],
    [
      environment.mcp_servers.length > 0,
      'environment.mcp_servers: these are not started. Write the tools in tools.ts.',
    ],
    [environment.skills_dir, 'environment.skills_dir: skills are not installed. Put them in the instruction.'],
    [
      verifier.environment ?? verifier.environment_mode === 'separate',
      "verifier.environment_mode: a separate verifier container is not supported. Use the task's own image.",
    ],
    [verifier.collect.length > 0, 'verifier.collect: these commands are not run. Move them into tests/test.sh.'],
    [fromHost.length > 0, `env: ${fromHost.join(', ')} would be read from this machine. Write the value in task.toml.`],
  ]);
}

/** Finds what can be seen without running the tests: a reward.json written out with several keys. */
function ambiguousReward(task: HarborTask): string[] {
  const lines = scriptLines(task, 'tests').map(({ text }) => text);
  if (lines.some((line) => /["']reward\\?["']|\breward=/.test(line))) return [];
  const written = lines.filter((line) => line.includes('reward.json')).join('\n');
  const keys = [...new Set([...written.matchAll(/["'](\w+)\\?["']\s*:/g)].map(([, key]) => key))];
  return applying([
    [keys.length > 1, `reward.json has several keys (${keys.join(', ')}). Choose one with --reward-key.`],
  ]);
}

function downloadsIn(task: HarborTask, folder: string): string[] {
  // In Python, such words are more often a test's data than a command.
  const runsCommands = ({ place, text }: ScriptLine): boolean =>
    !/\.py:\d+$/.test(place) || /subprocess|os\.system|check_call|\brun\(|urllib|urlopen|requests\./.test(text);
  return scriptLines(task, folder)
    .filter((line) => DOWNLOAD.test(line.text) && !line.text.includes('--offline') && runsCommands(line))
    .map(({ place, text }) => `  ${place}: ${text}`);
}

interface ScriptLine {
  place: string;
  text: string;
}

/** The lines of a folder's scripts, without comments, and with continued lines joined. */
function scriptLines(task: HarborTask, folder: string): ScriptLine[] {
  const lines: ScriptLine[] = [];
  for (const entry of task.filesIn(folder)) {
    if (entry.type !== 'file' || !/\.(sh|bash|py)$/.test(entry.path)) continue;
    let number = 1;
    for (const line of entry.data.toString().split(/(?<!\\)\n/)) {
      const text = line.replace(/\s*\\\n\s*/g, ' ').replace(/(^|\s)#.*/s, '');
      lines.push({ place: `${folder}/${entry.path}:${number}`, text: text.trim().slice(0, 500) });
      number += line.split('\n').length;
    }
  }
  return lines;
}

function applying(cases: [condition: unknown, message: string][]): string[] {
  return cases.filter(([condition]) => condition).map(([, message]) => message);
}
