import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import { z } from 'zod';
import { UsageError } from '../../schemas/errors.ts';
import type { FileEntry } from '../../schemas/files.ts';
import { keyName } from '../../suite/document.ts';
import { isFolder, listNames } from '../../suite/layout.ts';
import { readFolder } from '../../suite/pack-folder.ts';
import { readText } from '../../suite/read-text.ts';
import { COMPOSE_FILE, type Compose, parseCompose } from './compose.ts';

const MAX_SEARCH_DEPTH = 6;

const positive = z.coerce.number().positive().optional();
const variables = z.record(z.string().regex(/^[a-z_]\w*$/i), z.coerce.string()).default({});
const phase = { timeout_sec: positive, user: z.coerce.string().optional(), network_mode: z.string().optional() };

const healthcheckSchema = z.object({
  command: z.string(),
  interval_sec: z.coerce.number().default(5),
  start_period_sec: z.coerce.number().default(0),
  retries: z.coerce.number().default(3),
});

const mcpServerSchema = z.object({
  name: z.string(),
  transport: z.enum(['stdio', 'sse', 'streamable-http', 'http']).default('sse'),
  url: z.string().default(''),
  command: z.string().default(''),
  args: z.array(z.string()).default([]),
  headers: z.record(z.string(), z.string()).default({}),
});
export type McpServer = z.infer<typeof mcpServerSchema>;

const environmentSchema = z.object({
  docker_image: z.string().optional(),
  os: z.string().default('linux'),
  cpus: positive,
  memory_mb: positive,
  memory: z
    .string()
    .regex(/^[\d.]+ ?[kmg]i?b?$/i, 'Write a size such as "2G"')
    .optional(),
  storage_mb: positive,
  gpus: z.coerce.number().default(0),
  tpu: z.unknown().optional(),
  workdir: z.string().optional(),
  env: variables,
  skills_dir: z.string().optional(),
  network_mode: z.string().optional(),
  allow_internet: z.boolean().optional(),
  healthcheck: healthcheckSchema.optional(),
  mcp_servers: z.array(mcpServerSchema).default([]),
});
export type Environment = z.infer<typeof environmentSchema>;

const artifactSchema = z.preprocess(
  (value) => (typeof value === 'string' ? { source: value } : value),
  z.object({ source: z.string(), service: z.string().default('main'), exclude: z.array(z.string()).default([]) }),
);

/** The part of task.toml that passk reads. As in Harbor, other keys are ignored. */
const settingsSchema = z.object({
  task: z.object({ description: z.string().optional(), keywords: z.array(z.string()).default([]) }).prefault({}),
  metadata: z.record(z.string(), z.unknown()).default({}),
  agent: z.object(phase).prefault({}),
  verifier: z
    .object({
      ...phase,
      env: variables,
      environment_mode: z.string().optional(),
      environment: environmentSchema.optional(),
      collect: z.array(z.unknown()).default([]),
    })
    .prefault({}),
  environment: environmentSchema.prefault({}),
  solution: z.object({ env: variables }).prefault({}),
  artifacts: z.array(artifactSchema).default([]),
  steps: z.array(z.unknown()).default([]),
});

export interface HarborTask {
  /** task.toml, with what a Compose file says of the service `main`. */
  settings: z.infer<typeof settingsSchema>;
  compose: Compose;
  entries: FileEntry[];
  /** The content of one of the task's folders, by paths relative to it. */
  filesIn(folder: string): FileEntry[];
  /** Undefined where there is no such regular file. A link is never followed. */
  textOf(path: string): string | undefined;
}

export interface ImportOptions {
  /** The key of reward.json that decides a trial. */
  rewardKey?: string;
  /** The user vouches that commands which look like downloads work with no network. */
  assumeOffline?: boolean;
}

/** Every folder at or below this one that holds a task.toml. */
export function findHarborTasks(folder: string, depth = 0): string[] {
  if (existsSync(join(folder, 'task.toml'))) return [folder];
  if (depth === MAX_SEARCH_DEPTH) return [];
  const inner = listNames(folder).map((name) => join(folder, name));
  return inner.filter(isFolder).flatMap((path) => findHarborTasks(path, depth + 1));
}

export function readHarborTask(folder: string): HarborTask {
  const entries = readFolder(folder, (path) => (path === '.git' ? 'leave_out' : 'keep')).map(withUnixLineEnds);
  const textOf = (path: string): string | undefined =>
    entries.some((entry) => entry.type === 'file' && entry.path === path) ? readText(join(folder, path)) : undefined;
  const filesIn = (inner: string): FileEntry[] =>
    entries
      .filter(({ path }) => path.startsWith(`${inner}/`))
      .map((entry) => ({ ...entry, path: entry.path.slice(inner.length + 1) }));
  const settings = parseSettings(textOf('task.toml'));
  const { environment } = settings;
  const path = entries.find((entry) => COMPOSE_FILE.test(entry.path))?.path;
  const variables = Object.fromEntries(
    Object.entries(environment.env).map(([name, text]) => [name, withFallbacks(text)]),
  );
  const compose = path ? parseCompose(path, textOf(path) ?? '', variables) : { sidecars: [], problems: [] };
  const { main }: Compose = compose;
  environment.env = { ...main?.environment, ...environment.env };
  environment.workdir ??= main?.working_dir;
  if (!main?.build && !main?.image?.includes('$')) environment.docker_image ??= main?.image;
  return { settings, compose, entries, filesIn, textOf };
}

/** Harbor fills in `${NAME:-fallback}` from the host. passk never reads the host, so the fallback stands. */
export function withFallbacks(value: string): string {
  return value.replace(/\$\{\w+:-([^}]*)\}/g, '$1');
}

/** No shell can run a script as a Windows editor saves it. */
function withUnixLineEnds(entry: FileEntry): FileEntry {
  if (entry.type !== 'file' || !/^(tests|solution)\/.*\.sh$/.test(entry.path)) return entry;
  const script = entry.data
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '')
    .replaceAll('\r\n', '\n');
  return { ...entry, data: Buffer.from(script, 'latin1') };
}

function parseSettings(text: string | undefined): HarborTask['settings'] {
  if (text === undefined) throw new UsageError('task.toml is not a regular file. Copy it into the task.');
  try {
    return settingsSchema.parse(parse(text));
  } catch (error) {
    if (error instanceof TomlError) throw new UsageError(`task.toml:${error.line}: ${error.message.split('\n')[0]}.`);
    if (!(error instanceof z.ZodError)) throw error;
    throw new UsageError(error.issues.map(({ path, message }) => `task.toml: ${keyName(path)}: ${message}.`).join(' '));
  }
}
