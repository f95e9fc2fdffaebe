import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type Dockerode from 'dockerode';
import { z } from 'zod';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { unpackFiles } from '../util/archive.ts';
import { statusOf } from './docker-errors.ts';
import { type EngineInfo, isPodman, isPrivate } from './engine-info.ts';
import { proxyVariables } from './install.ts';
import { tailOf } from './run-script.ts';

export interface Build {
  /** A tar archive. */
  context: Buffer;
  /** The Dockerfile's path in the context. */
  dockerfile: string;
  tag: string;
  platform?: string;
  buildArgs?: Record<string, string>;
}

const KEPT_LOG_CHARACTERS = 16_000;
const FIRST_DOCKER_WITH_HEREDOCS = 23;
const FIRST_BUILDAH_WITH_HEREDOCS = 33;

/** The part of BuildKit's progress message that carries the output of `RUN` commands. */
const PROGRESS_PROTO = 'message Status { repeated Log logs = 3; } message Log { optional bytes msg = 4; }';

const eventSchema = z.object({
  id: z.string().optional(),
  aux: z.unknown().optional(),
  stream: z.string().optional(),
  error: z.string().optional(),
});

/**
 * Builds with BuildKit on Docker, as `docker build` does, and with Podman's own builder on Podman. Docker's classic
 * builder is never used, because it silently drops the body of a here-document. A failed build is a UsageError.
 */
export async function buildImage(docker: Dockerode, build: Build): Promise<void> {
  const info: EngineInfo = await docker.info();
  const failure = await runBuild(docker, info, build);
  if (failure === undefined) return;
  throw new UsageError(`The Dockerfile ${build.dockerfile} did not build:\n${failure}${hintFor(info, failure)}`);
}

/** The end of the log if the build fails, and otherwise undefined. */
async function runBuild(docker: Dockerode, info: EngineInfo, build: Build): Promise<string | undefined> {
  const unsupported = info.BuildahVersion && unsupportedByPodman(await dockerfileText(build), info.BuildahVersion);
  if (unsupported) return unsupported;
  const { openBuildSession } = await import('./build-session.ts');
  using session = isPodman(info) ? undefined : await openBuildSession(docker, build.context);
  const options = {
    t: build.tag,
    dockerfile: build.dockerfile,
    forcerm: true,
    buildargs: { ...proxyVariables(), ...build.buildArgs },
    // Podman's cache can answer with a layer that was built for another platform.
    ...(build.platform && { platform: build.platform, nocache: isPodman(info) }),
    ...(isPrivate(info) && { networkmode: 'host' }),
    // Given the text "2", dockerode would open a session of its own, which fails the engine's health checks.
    ...(session && { version: 2 as never, session: session.id, remote: session.contextUrl }),
  };
  try {
    return await followBuild(await docker.buildImage(Readable.from(session ? [] : [build.context]), options));
  } catch (error) {
    if (statusOf(error) === undefined) throw error;
    return messageOf(error);
  }
}

/** The engine reports a failed build as one event in a reply that began with status 200. */
async function followBuild(input: NodeJS.ReadableStream): Promise<string | undefined> {
  const { default: protobuf } = await import('protobufjs');
  const progressType = protobuf.parse(PROGRESS_PROTO).root.lookupType('Status');
  let log = '';
  for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
    const { id, aux, stream = '', error } = eventSchema.parse(JSON.parse(line || '{}'));
    if (error) return tailOf(log + error);
    const progress = id === 'moby.buildkit.trace' && typeof aux === 'string' ? aux : '';
    const { logs = [] } = progressType.toObject(progressType.decode(Buffer.from(progress, 'base64')));
    const output = (logs as { msg?: Buffer }[]).map(({ msg = '' }) => msg).join('');
    log = (log + stream + output).slice(-KEPT_LOG_CHARACTERS);
  }
  return undefined;
}

async function dockerfileText({ context, dockerfile }: Build): Promise<string> {
  const entries = await unpackFiles({ archive: 'context' }, async () => context);
  const entry = entries.find(({ path }) => path === dockerfile);
  return entry?.type === 'file' ? entry.data.toString() : '';
}

/** Why Podman would build something else than `docker build` does, if it would. */
export function unsupportedByPodman(dockerfile: string, buildahVersion: string): string | undefined {
  const fix = 'Build it with Docker and name the result in sandbox.image.';
  const frontend = /^\uFEFF?(?:[ \t]*#.*\n)*?[ \t]*#\s*syntax\s*=\s*(\S+)/i.exec(dockerfile.replaceAll('\r', ''))?.[1];
  if (frontend && !/^(docker\.io\/)?docker\/dockerfile(-upstream)?([:@]|$)/.test(frontend)) {
    return `Podman ignores "# syntax=${frontend}". ${fix}`;
  }
  const [major = 0, minor = 0] = buildahVersion.split('.').map(Number);
  const hasHeredoc = /^\s*(RUN|COPY|ADD)\s(.|\\\r?\n)*(?<!<)<<-?["']?[a-z_]/im.test(dockerfile);
  if (hasHeredoc && major <= 1 && minor < FIRST_BUILDAH_WITH_HEREDOCS) {
    return `Here-documents need Podman 4.8 or later. ${fix}`;
  }
  return undefined;
}

function hintFor(info: EngineInfo, failure: string): string {
  const isOld = !isPodman(info) && Number.parseInt(info.ServerVersion, 10) < FIRST_DOCKER_WITH_HEREDOCS;
  if (!isOld || !/parse error|unknown (instruction|flag)/i.test(failure)) return '';
  return (
    `\nDocker ${info.ServerVersion} does not know newer syntax such as here-documents. ` +
    `Start the Dockerfile with "# syntax=docker/dockerfile:1", or use Docker ${FIRST_DOCKER_WITH_HEREDOCS} or later.`
  );
}
