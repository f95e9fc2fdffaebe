import { load, YAMLException } from 'js-yaml';
import { z } from 'zod';
import { UsageError } from '../../schemas/errors.ts';
import { keyName } from '../../suite/document.ts';

export const COMPOSE_FILE = /^environment\/(docker-)?compose\.ya?ml$/;

const KEEP_ALIVE = /^((ba)?sh -c )?["']?(sleep infinity|tail -f \/dev\/null)["']?$/;
/** Harbor's own mounts, which passk replaces with plain folders. */
const LOG_MOUNT = /^\$\{HOST_\w+_PATH\}:/;

const ownContext = z.string().regex(/^(\.\/?|\$\{CONTEXT_DIR\})$/);
const words = z.union([z.string(), z.array(z.string()).transform((list) => list.join(' '))]);
const assignments = z
  .array(z.string().includes('='))
  .transform((list) => Object.fromEntries(list.map((assignment) => assignment.split(/=(.*)/s, 2))));
const ignored = z.unknown().optional();

/** A service `main` that says no more than a Dockerfile and task.toml can. */
const mainSchema = z.strictObject({
  build: z
    .union([ownContext, z.strictObject({ context: ownContext, dockerfile: z.literal('Dockerfile').optional() })])
    .optional(),
  image: z.string().optional(),
  command: words.pipe(z.string().regex(KEEP_ALIVE)).optional(),
  working_dir: z.string().startsWith('/').optional(),
  environment: z
    .union([assignments, z.record(z.string(), z.unknown())])
    .pipe(z.record(z.string().regex(/^[a-z_]\w*$/i), z.union([z.string(), z.number(), z.boolean()]).transform(String)))
    .default({}),
  volumes: z.array(z.string().regex(LOG_MOUNT)).optional(),
  deploy: z.strictObject({ resources: z.strictObject({ limits: ignored }) }).optional(),
  network_mode: ignored,
  container_name: ignored,
  pull_policy: ignored,
  init: ignored,
  tty: ignored,
  stdin_open: ignored,
});
const composeSchema = z.object({ services: z.strictObject({ main: mainSchema }) });

interface ComposeSettings {
  docker_image?: string;
  workdir?: string;
  env: Record<string, string>;
}

/** What a Compose file adds to `[environment]`. Throws a UsageError that names all that needs Compose itself. */
export function parseCompose(path: string, text: string): ComposeSettings {
  const parsed = composeSchema.safeParse(loadCompose(path, text));
  if (!parsed.success) {
    const keys = parsed.error.issues.flatMap((issue) =>
      issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path],
    );
    throw new UsageError(
      `${path}: ${keys.map(keyName).join(', ')}: a trial has one container, with no Compose sidecars, mounts or ` +
        'added rights. Do this in the Dockerfile, and start servers in sandbox.setup.',
    );
  }
  const { build, image, working_dir, environment } = parsed.data.services.main;
  const isReadyImage = build === undefined && !image?.includes('$');
  return { docker_image: isReadyImage ? image : undefined, workdir: working_dir, env: environment };
}

function loadCompose(path: string, text: string): unknown {
  try {
    return load(text.replace(/\$\{TEST_DIR\}/g, '/tests'));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new UsageError(`${path}:${(error.mark?.line ?? 0) + 1}: ${error.reason}.`);
  }
}
