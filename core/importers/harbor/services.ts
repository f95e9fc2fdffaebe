import { posix } from 'node:path';
import { platformSchema } from '../../schemas/container.ts';
import type { FileEntry } from '../../schemas/files.ts';
import { MAX_SERVICES, serviceNameSchema } from '../../schemas/services.ts';
import type { WrittenService } from '../../suite/schemas.ts';
import { isSecretName } from '../../util/credentials.ts';
import { shellWord } from '../../util/shell.ts';
import type { Container } from './compose.ts';
import { imageOf } from './environment.ts';
import type { HarborTask, McpServer } from './harbor-task.ts';
import { convertImage, dockerfileAt, lastSetting } from './image.ts';
import { mountsOf } from './mounts.ts';
import { DOWNLOAD } from './scripts.ts';

/** A health check in Compose may take minutes to pass, and waiting costs nothing once it has. */
const READY_SECONDS = 300;

export interface ConvertedServices {
  services: Record<string, WrittenService>;
  files: FileEntry[];
  problems: string[];
  notes: string[];
}

/** The task's Compose sidecars and MCP servers, as services. */
export function servicesOf(task: HarborTask, home: string): ConvertedServices {
  const converted: ConvertedServices = { services: {}, files: [], problems: networkProblems(task), notes: [] };
  for (const sidecar of inStartOrder(task.compose.sidecars)) addSidecar(converted, task, sidecar, home);
  for (const server of task.settings.environment.mcp_servers) addMcpServer(converted, task, server, home);
  const names = Object.keys(converted.services);
  for (const name of names) {
    const problem = serviceNameSchema.safeParse(name).error?.issues[0]?.message;
    if (problem) converted.problems.push(`The service ${name}: ${problem}.`);
  }
  if (names.length > MAX_SERVICES) converted.problems.push(`A task may have at most ${MAX_SERVICES} services.`);
  return converted;
}

function addSidecar(converted: ConvertedServices, task: HarborTask, sidecar: Container, home: string): void {
  const { name, build, working_dir, user, environment, entrypoint, command, unset } = sidecar;
  const mounts = mountsOf(task, sidecar);
  const context = posix.join('environment', build?.context ?? '.', '.');
  const lines = [
    ...mounts.lines,
    ...(working_dir ? [`WORKDIR ${working_dir}`] : []),
    ...(user ? [`USER ${user}`] : []),
  ];
  const origin = { image: build ? undefined : sidecar.image, context, dockerfile: build?.dockerfile, lines };
  const dockerfile = build ? dockerfileAt(task, origin) : '';
  const refuse = (why: string): number => converted.problems.push(`Compose: services.${name}${why}`);
  converted.problems.push(...mounts.problems);
  if (!dockerfile && (!origin.image || origin.image.includes('$')))
    refuse(' has no image, and no Dockerfile in the task.');
  if (sidecar.depends_on.includes('main')) refuse(".depends_on: services start before the agent's container does.");

  const image = convertImage(task, { ...origin, files: mounts.files }, `${home}/services/${name}`);
  const ready = readyOf(sidecar);
  converted.files.push(...image.files);
  converted.services[name] = {
    ...image.source,
    platform: platformSchema.safeParse(sidecar.platform).data,
    env: Object.keys(environment).length > 0 ? environment : undefined,
    entrypoint,
    command,
    ready,
    ready_seconds: ready ? READY_SECONDS : undefined,
  };

  const keys = unset.filter(isSecretName).join(', ');
  if (keys) {
    refuse(
      ` takes ${keys} from the machine, so it seems to call an outside API, and a service has no network. ` +
        'If it calls none, write a value in the Compose file.',
    );
  } else if (unset.length > 0) {
    converted.notes.push(`The service ${name} takes ${unset.join(', ')} from the machine. Here that is empty.`);
  }
  const start = (command?.join(' ') ?? lastSetting(dockerfile, 'CMD') ?? '').replace(/["[\],]/g, '');
  if (DOWNLOAD.test(start) || /\buv run\b/.test(start)) {
    converted.notes.push(
      `The service ${name} seems to download as it starts (${start}), and has no network. Move that into its Dockerfile.`,
    );
  }
}

function addMcpServer(converted: ConvertedServices, task: HarborTask, server: McpServer, home: string): void {
  const { name, transport, command, args } = server;
  const refuse = (why: string): number => converted.problems.push(`environment.mcp_servers: ${name}: ${why}`);
  if (transport === 'stdio') {
    if (!command || converted.services[name]) refuse('it needs a command, and a name that no service has.');
    const mcp = [command, ...args].map(shellWord).join(' ');
    converted.services[name] = { ...imageOf(task, home).source, entrypoint: [], mcp };
    converted.notes.push(
      `The MCP server ${name} runs in a container of its own, where it cannot see the agent's files.`,
    );
    return;
  }
  const url = URL.parse(server.url);
  const service = url?.protocol === 'http:' ? converted.services[url.hostname] : undefined;
  if (!service || service.mcp)
    refuse(`${server.url} is not a Compose sidecar's one http:// server. Make it a sidecar.`);
  else service.mcp = server.url;
  if (Object.keys(server.headers).length > 0) refuse('headers are not sent. Let the server answer without them.');
  if (service && (transport === 'sse') !== url?.pathname.endsWith('/sse')) {
    refuse('passk uses the SSE transport for a URL that ends in /sse, and for no other. Change the path.');
  }
}

function readyOf({ healthcheck }: Container): string | undefined {
  if (typeof healthcheck?.test === 'string') return healthcheck.test;
  const [kind, ...words] = healthcheck?.test ?? [];
  if (kind === 'CMD') return words.map(shellWord).join(' ');
  return kind === 'CMD-SHELL' ? words.join(' ') : undefined;
}

/** Each sidecar comes after those that it depends on. */
function inStartOrder(sidecars: readonly Container[]): Container[] {
  const seen = new Set<string>();
  const visit = (name: string): Container[] => {
    const sidecar = sidecars.find((each) => each.name === name);
    if (!sidecar || seen.has(name)) return [];
    seen.add(name);
    return [...sidecar.depends_on.flatMap(visit), sidecar];
  };
  return sidecars.flatMap(({ name }) => visit(name));
}

/** All containers of a trial share one loopback, so no port can be used twice, and none can be walled off. */
function networkProblems({ compose: { main, sidecars } }: HarborTask): string[] {
  const ports = sidecars.flatMap(({ expose }) => [...new Set(expose)]);
  const repeated = ports.find((port, index) => ports.indexOf(port) < index);
  const networksOf = (container?: Container): string[] =>
    container?.networks.length ? container.networks : ['default'];
  const hidden = sidecars.filter((sidecar) => !networksOf(sidecar).some((name) => networksOf(main).includes(name)));
  return [
    ...(repeated ? [`Compose: two services expose port ${repeated}, and here they share their ports. Move one.`] : []),
    ...hidden.map(
      ({ name }) => `Compose: services.${name}.networks keeps it from the agent, who reaches every service here.`,
    ),
  ];
}
