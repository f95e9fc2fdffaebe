import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { environment } from '../util/context.ts';
import { hashBytes } from '../util/hash.ts';

/** An engine that the user chose. */
export interface ChosenEngine {
  host: string;
  /** The setting that chose it, for messages. */
  chosenBy: string;
  /** The folder with ca.pem, cert.pem and key.pem, where the engine is reached over TLS. */
  tlsFolder?: string;
}

const configSchema = z.object({ currentContext: z.string().optional() });
const contextSchema = z.object({ Endpoints: z.object({ docker: z.object({ Host: z.string() }) }) });

function configFolder(): string {
  return environment().DOCKER_CONFIG || join(homedir(), '.docker');
}

/** In the Docker CLI's order: DOCKER_HOST, DOCKER_CONTEXT, then the current context. */
export function chosenEngine(): ChosenEngine | undefined {
  const { DOCKER_HOST, DOCKER_CONTEXT, DOCKER_TLS, DOCKER_TLS_VERIFY, DOCKER_CERT_PATH } = environment();
  if (DOCKER_HOST) {
    return {
      host: DOCKER_HOST.includes('://') ? DOCKER_HOST : `tcp://${DOCKER_HOST}`,
      chosenBy: 'DOCKER_HOST',
      tlsFolder: DOCKER_TLS_VERIFY || DOCKER_TLS ? DOCKER_CERT_PATH || configFolder() : undefined,
    };
  }
  const name = DOCKER_CONTEXT || readDockerFile(configSchema, 'config.json')?.currentContext;
  if (!name || name === 'default') return undefined;
  const id = hashBytes(name);
  const context = readDockerFile(contextSchema, `contexts/meta/${id}/meta.json`);
  if (!context) throw new UsageError(`There is no Docker context "${name}". \`docker context ls\` lists them.`);
  const tlsFolder = join(configFolder(), 'contexts/tls', id, 'docker');
  return {
    host: context.Endpoints.docker.Host,
    chosenBy: `the Docker context "${name}"`,
    tlsFolder: existsSync(tlsFolder) ? tlsFolder : undefined,
  };
}

/** The sockets that exist where engines listen by default: the system's, a rootless one's and Docker Desktop's. */
export function usualSockets(): string[] {
  const { XDG_RUNTIME_DIR } = environment();
  const rootless = XDG_RUNTIME_DIR ? [join(XDG_RUNTIME_DIR, 'docker.sock')] : [];
  return ['/var/run/docker.sock', ...rootless, join(homedir(), '.docker/run/docker.sock')].filter(existsSync);
}

function readDockerFile<Content>(schema: z.ZodType<Content>, name: string): Content | undefined {
  const path = join(configFolder(), name);
  if (!existsSync(path)) return undefined;
  try {
    return schema.parse(JSON.parse(readFileSync(path, 'utf8').trim() || '{}'));
  } catch (error) {
    throw new UsageError(`${path} cannot be read (${messageOf(error)}). Fix it, or set DOCKER_HOST.`);
  }
}

/** The engine label by which passk knows its private engine, however that is reached. */
export const PRIVATE_ENGINE_LABEL = 'passk.engine=private';
