import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { dump } from 'js-yaml';
import { packagePath } from '../../package-path.ts';
import { MIN_MEMORY_MB } from '../../schemas/container.ts';
import type { FileEntry } from '../../schemas/files.ts';
import type { JsonObject } from '../../schemas/json.ts';
import { difficultySchema, type Play } from '../../schemas/task.ts';
import { BUILT_IN_TOOL_NAMES } from '../../schemas/tools.ts';
import type { WrittenTask } from '../../suite/schemas.ts';
import { textFile } from '../../suite/write-files.ts';
import { hashJson } from '../../util/hash.ts';
import { shellWord } from '../../util/shell.ts';
import { agentUserOf, buildContextOf, setupOf, workspaceOf } from './environment.ts';
import { type HarborTask, withFallbacks } from './harbor-task.ts';
import { withPrivateReward } from './private-reward.ts';
import type { ImportOptions } from './review.ts';

const HARBOR_VERIFIER_SECONDS = 600;
/** Base64 is handed over in a file, since a command's length is limited. */
const ENCODED = '/solution/.encoded';

export function taskFileOf(taskId: string): string {
  return `tasks/${taskId}.yaml`;
}

/** The files, relative to the suite, that make a Harbor task a passk task. */
export function convertTask(taskId: string, harbor: HarborTask, options: ImportOptions): FileEntry[] {
  const { settings } = harbor;
  const home = `harbor/${taskId}`;
  const context = buildContextOf(harbor);
  const workspace = workspaceOf(harbor);
  // Hidden files merge into the workspace. Under a name that it cannot guess, the agent can plant nothing among them.
  const hidden = `verifier-${hashJson([harbor.textOf('tests/test.sh'), harbor.textOf('task.toml'), taskId]).slice(0, 16)}`;
  const verify = [
    ...assignments(settings.verifier.env),
    '/bin/sh',
    `${hidden}/verify.sh`,
    ...(options.rewardKey ? [options.rewardKey] : []),
  ];

  const task: WrittenTask = {
    task_id: taskId,
    ...labelsOf(harbor),
    input: harbor.textOf('instruction.md'),
    tools_available: [...BUILT_IN_TOOL_NAMES],
    files: workspace.length > 0 ? `${home}/workspace` : undefined,
    sandbox: {
      ...(context ? { dockerfile: `${home}/environment/Dockerfile` } : { image: settings.environment.docker_image }),
      workdir: settings.environment.workdir === '/' ? undefined : settings.environment.workdir,
      user: agentUserOf(harbor),
      cpus: settings.environment.cpus,
      memory_mb: memoryOf(settings.environment),
      setup: setupOf(harbor),
    },
    constraints: settings.agent.timeout_sec ? { max_seconds: settings.agent.timeout_sec } : undefined,
    verification: {
      type: 'command',
      command: verify.join(' '),
      files: `${home}/hidden`,
      timeout_seconds: settings.verifier.timeout_sec ?? HARBOR_VERIFIER_SECONDS,
    },
    solution: solutionOf(harbor),
  };
  return [
    ...under(`${home}/environment`, context ?? []),
    ...under(`${home}/workspace`, workspace),
    ...under(`${home}/hidden/${hidden}/tests`, withPrivateReward(harbor.filesIn('tests'), `/logs/.${hidden}`)),
    textFile(
      `${home}/hidden/${hidden}/verify.sh`,
      readFileSync(packagePath('core/importers/harbor/templates/verify.sh'), 'utf8'),
    ),
    textFile(taskFileOf(taskId), dump(task, { skipInvalid: true, lineWidth: -1 })),
  ];
}

function labelsOf({ settings }: HarborTask): WrittenTask {
  const { difficulty, category, tags } = settings.metadata;
  const words = [...new Set([...[tags].flat(), ...settings.task.keywords])].filter((tag) => typeof tag === 'string');
  // Dates become text. The rest goes under one key, where it cannot be taken for a limit.
  const harbor: JsonObject = JSON.parse(JSON.stringify(settings.metadata));
  return {
    description: settings.task.description || undefined,
    difficulty: difficultySchema.safeParse(String(difficulty).toLowerCase()).data,
    category: typeof category === 'string' ? category : undefined,
    tags: words.length > 0 ? words : undefined,
    metadata: Object.keys(harbor).length > 0 ? { harbor } : undefined,
  };
}

/** As Harbor's oracle does: the folder goes to /solution, and solve.sh runs in the workspace. */
function solutionOf({ settings, filesIn, textOf }: HarborTask): Play | undefined {
  const script = textOf('solution/solve.sh');
  if (script === undefined) return undefined;
  const bash = (command: string): Play[number] => ({ tool: 'Bash', arguments: { command } });
  const write = (path: string, content: string): Play[number] => ({ tool: 'Write', arguments: { path, content } });
  const copies = under('/solution', filesIn('solution')).flatMap((entry): Play => {
    if (entry.type === 'folder') return [];
    const path = shellWord(entry.path);
    const makeFolder = `mkdir -p ${shellWord(posix.dirname(entry.path))}`;
    if (entry.type === 'link') return [bash(`${makeFolder} && ln -s -- ${shellWord(entry.target)} ${path}`)];
    if (isUtf8(entry.data)) return [write(entry.path, entry.data.toString())];
    return [write(ENCODED, entry.data.toString('base64')), bash(`${makeFolder} && base64 -d ${ENCODED} > ${path}`)];
  });
  const run = [
    ...assignments(settings.solution.env),
    ...(script.startsWith('#!') ? [] : ['bash']),
    '/solution/solve.sh',
  ];
  return [...copies, bash(`chmod -R +x /solution && ${run.join(' ')}`), { answer: 'Done.' }];
}

function memoryOf({ memory_mb, memory }: HarborTask['settings']['environment']): number | undefined {
  const unit = 'kmg'.indexOf(/[kmg]/.exec(memory?.toLowerCase() ?? '')?.[0] ?? 'm');
  const megabytes = memory_mb ?? (memory ? Number.parseFloat(memory) * 1024 ** (unit - 1) : undefined);
  return megabytes === undefined ? undefined : Math.max(MIN_MEMORY_MB, Math.ceil(megabytes));
}

function assignments(env: Record<string, string>): string[] {
  return Object.entries(env).map(([name, value]) => `${name}=${shellWord(withFallbacks(value))}`);
}

function under(folder: string, entries: FileEntry[]): FileEntry[] {
  return entries.map((entry) => ({ ...entry, path: `${folder}/${entry.path}` }));
}
