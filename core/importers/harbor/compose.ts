import { load, YAMLException } from 'js-yaml';
import { z } from 'zod';
import { keyName } from '../../suite/document.ts';

export const COMPOSE_FILE = /^environment\/(docker-)?compose\.ya?ml$/;

/** Harbor sets these for Compose. */
const HARBOR_VARIABLES = {
  CONTEXT_DIR: '.',
  TEST_DIR: '/tests',
  ENV_AGENT_LOGS_PATH: '/logs/agent',
  ENV_ARTIFACTS_PATH: '/logs/artifacts',
  ENV_VERIFIER_LOGS_PATH: '/logs/verifier',
};
const VARIABLE = /\$(?:\$|([a-z_]\w*)|\{(\w+)(?::?([-?])([^}]*))?\})/gi;
const WORD = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+/gs;
const QUOTED = /"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/gs;

const ignored = z.unknown().optional();
const names = z.union([z.array(z.string()), z.record(z.string(), z.unknown()).transform(Object.keys)]).default([]);

/** The part of a Compose service that passk can give a container. `fill` replaces the variables in a text. */
function containerSchema(fill: (text: string) => string) {
  const text = z.string().transform(fill);
  const words = z.union([text.transform(splitWords), z.array(z.coerce.string().transform(fill))]);
  const assignments = z.array(z.string()).transform((list) => list.map((each) => each.split(/=(.*)/s, 2)));
  const mapping = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]));
  const variables = z
    .union([assignments, mapping.transform(Object.entries)])
    .transform((pairs) => Object.fromEntries(pairs.map(([name, value]) => [name, fill(`${value ?? `$${name}`}`)])))
    .pipe(z.record(z.string().regex(/^[a-z_][\w.-]*$/i), z.string()));
  const build = z.strictObject({ context: text.default('.'), dockerfile: text.default('Dockerfile') });
  return z.strictObject({
    build: z.preprocess((value) => (typeof value === 'string' ? { context: value } : value), build).optional(),
    image: z.string().optional(),
    platform: z.string().optional(),
    entrypoint: words.optional(),
    command: words.optional(),
    working_dir: text.pipe(z.string().startsWith('/')).optional(),
    user: z.union([text, z.int().transform(String)]).optional(),
    environment: variables.default({}),
    volumes: z.array(z.preprocess(longMount, mountSchema)).default([]),
    healthcheck: z.object({ test: z.union([text, z.array(text)]).optional() }).optional(),
    depends_on: names,
    networks: names,
    expose: z.array(z.coerce.string()).default([]),
    deploy: z.strictObject({ resources: z.strictObject({ limits: ignored }) }).optional(),
    network_mode: ignored,
    ports: ignored,
    restart: ignored,
    labels: ignored,
    logging: ignored,
    stop_grace_period: ignored,
    container_name: ignored,
    pull_policy: ignored,
    init: ignored,
    tty: ignored,
    stdin_open: ignored,
  });
}

const mountSchema = z.object({
  source: z.string().default(''),
  target: z.string().transform((target) => fillVariables(target, HARBOR_VARIABLES, new Set())),
  read_only: z.boolean().default(false),
});
export type Mount = z.infer<typeof mountSchema>;

export interface Container extends z.infer<ReturnType<typeof containerSchema>> {
  name: string;
  /** The variables that Compose would take from the machine. Each has become empty, as it does where it is not set. */
  unset: string[];
}

export interface Compose {
  main?: Container;
  sidecars: Container[];
  problems: string[];
}

const composeSchema = z.object({ services: z.record(z.string(), z.record(z.string(), z.unknown()).nullable()) });

/** A service is read without the keys that passk cannot follow, so that its other problems are found too. */
export function parseCompose(path: string, text: string, variables: Record<string, string>): Compose {
  let services: z.infer<typeof composeSchema>['services'];
  try {
    ({ services } = composeSchema.parse(load(text)));
  } catch (error) {
    const cause =
      error instanceof YAMLException ? `:${(error.mark?.line ?? 0) + 1}: ${error.reason}` : ': it has no services';
    return { sidecars: [], problems: [`${path}${cause}.`] };
  }
  const refused: string[] = [];
  const containers = Object.entries(services).map(([name, written]): Container => {
    const unset = new Set<string>();
    const schema = containerSchema((value) => fillVariables(value, { ...HARBOR_VARIABLES, ...variables }, unset));
    const paths = (schema.safeParse(written ?? {}).error?.issues ?? []).flatMap((issue) =>
      issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path],
    );
    refused.push(...paths.flatMap((inner) => keyName(['services', name, ...inner]) ?? []));
    const kept = Object.entries(written ?? {}).filter(([key]) => !paths.some(([first]) => first === key));
    return { ...schema.parse(Object.fromEntries(kept)), name, unset: [...unset] };
  });
  const problem = `${path}: ${refused.join(', ')}: passk has no such setting for a container. Do this in its Dockerfile, if that can.`;
  return {
    main: containers.find(({ name }) => name === 'main'),
    sidecars: containers.filter(({ name }) => name !== 'main'),
    problems: refused.length > 0 ? [problem] : [],
  };
}

function fillVariables(text: string, variables: Record<string, string>, unset: Set<string>): string {
  return text.replace(VARIABLE, (_all, bare?: string, braced?: string, operator?: string, fallback = '') => {
    const name = bare ?? braced;
    if (name === undefined) return '$';
    if (Object.hasOwn(variables, name)) return variables[name] ?? '';
    if (operator === '-') return fallback;
    unset.add(name);
    return '';
  });
}

/** `SOURCE:TARGET:MODE`, or a target alone. A colon inside `${…}` separates nothing. */
function longMount(mount: unknown): unknown {
  if (typeof mount !== 'string') return mount;
  const [first, second, mode] = mount.match(/(?:\$\{[^}]*\}|[^:])+/g) ?? [];
  return second === undefined ? { target: first } : { source: first, target: second, read_only: mode?.includes('ro') };
}

/** Compose splits a command at spaces outside quotes, and runs it with no shell. */
function splitWords(command: string): string[] {
  const unquote = (_all: string, double?: string, single?: string, escaped?: string): string =>
    double?.replace(/\\(.)/gs, '$1') ?? single ?? escaped ?? '';
  return (command.match(WORD) ?? []).map((word) => word.replace(QUOTED, unquote));
}
