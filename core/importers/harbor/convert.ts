import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import type { JsonObject } from '../../schemas/json.ts';
import { DEFAULT_MAX_SECONDS, difficultySchema, type Play } from '../../schemas/task.ts';
import { BUILT_IN_TOOL_NAMES } from '../../schemas/tools.ts';
import type { WrittenTask } from '../../suite/schemas.ts';
import { shellWord } from '../../util/shell.ts';
import { type ConvertedTask, under } from '../converted-task.ts';
import { agentUserOf, assignments, imageOf, limitsOf, setupOf, workspaceOf } from './environment.ts';
import type { HarborTask, ImportOptions } from './harbor-task.ts';
import { servicesOf } from './services.ts';
import { promptOf } from './skills.ts';
import { verificationOf } from './verifier.ts';

/** Base64 is handed over in a file, since a command's length is limited. */
const ENCODED = '/solution/.encoded';

export function convertTask(taskId: string, harbor: HarborTask, options: ImportOptions): ConvertedTask {
  const { agent, environment } = harbor.settings;
  const home = `harbor/${taskId}`;
  const image = imageOf(harbor, home);
  const workspace = workspaceOf(harbor);
  const { services, files: serviceFiles } = servicesOf(harbor, home);
  const { verification, files: verifierFiles } = verificationOf(harbor, home, options);
  const serviceTools = Object.entries(services).flatMap(([name, { mcp }]) => (mcp ? `${name}.*` : []));
  const task: WrittenTask = {
    task_id: taskId,
    ...labelsOf(harbor),
    input: promptOf(harbor),
    tools_available: [...BUILT_IN_TOOL_NAMES, ...serviceTools],
    files: workspace.length > 0 ? `${home}/workspace` : undefined,
    sandbox: {
      ...image.source,
      ...limitsOf(environment),
      user: agentUserOf(harbor),
      image_startup: true,
      setup: setupOf(harbor),
    },
    services: Object.keys(services).length > 0 ? services : undefined,
    constraints: agent.timeout_sec ? { max_seconds: agent.timeout_sec } : undefined,
    verification,
    solution: solutionOf(harbor),
  };
  return { task, files: [...image.files, ...under(`${home}/workspace`, workspace), ...serviceFiles, ...verifierFiles] };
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
  const command = `chmod -R +x /solution && ${run.join(' ')}`;
  const timeout_seconds = settings.agent.timeout_sec ?? DEFAULT_MAX_SECONDS;
  return [...copies, { tool: 'Bash', arguments: { command, timeout_seconds } }, { answer: 'Done.' }];
}
