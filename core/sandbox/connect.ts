import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Dockerode from 'dockerode';
import { Fault, messageOf, UsageError } from '../schemas/errors.ts';
import { environment } from '../util/context.ts';
import { chosenEngine } from './docker-host.ts';
import { isPrivate } from './engine-info.ts';

/** The minor number of the newest Engine API that passk asks for. An engine that has dropped it gets its oldest. */
const NEWEST_API_MINOR = 47;
const ANSWER_TIMEOUT_MS = 15_000;

/** A client of the engine at `host`, pinned to an API version that both sides speak. */
export async function connectDocker(host: string): Promise<Dockerode> {
  const chosen = chosenEngine();
  const { tlsFolder, chosenBy } = chosen?.host === host ? chosen : {};
  const options = connectionOptions(host, tlsFolder);
  try {
    const engine = await new Dockerode({ ...options, timeout: ANSWER_TIMEOUT_MS }).version();
    return new Dockerode({ ...options, version: negotiate(engine) });
  } catch (cause) {
    const fix = chosenBy ? `Start it, or change ${chosenBy}.` : 'Run `passk doctor`.';
    const message = `The Docker engine at ${host} does not answer (${messageOf(cause)}). ${fix}`;
    throw new Fault(message, { source: 'sandbox', remedy: 'retry', cause });
  }
}

export async function isPrivateEngine(docker: Dockerode): Promise<boolean> {
  return isPrivate(await docker.info());
}

function negotiate(engine: { ApiVersion: string; MinAPIVersion?: string }): string {
  const minorOf = (version: string): number => Number(version.split('.')[1]);
  const shared = Math.min(minorOf(engine.ApiVersion), NEWEST_API_MINOR);
  return `v1.${Math.max(shared, minorOf(engine.MinAPIVersion ?? '1.0'))}`;
}

function connectionOptions(host: string, tlsFolder: string | undefined): Dockerode.DockerOptions {
  // dockerode fills whatever is left out from DOCKER_HOST, which may name another engine.
  const blank = { host: undefined, port: undefined, ca: undefined, cert: undefined, key: undefined };
  if (host.startsWith('unix://')) return { ...blank, protocol: 'http', socketPath: host.slice('unix://'.length) };
  if (!/^(tcp|ssh):/.test(host) || !URL.canParse(host)) {
    throw new UsageError(`The Docker host ${host} must be unix://PATH, tcp://HOST:PORT or ssh://USER@HOST.`);
  }
  const { protocol, hostname, port, username } = new URL(host);
  if (protocol === 'ssh:') {
    const sshOptions = { agent: environment().SSH_AUTH_SOCK };
    return { ...blank, protocol: 'ssh', host: hostname, port: port || 22, username, sshOptions };
  }
  if (!tlsFolder) return { ...blank, protocol: 'http', host: hostname, port: port || 2375 };
  const [ca, cert, key] = ['ca.pem', 'cert.pem', 'key.pem']
    .map((name) => join(tlsFolder, name))
    .map((path) => (existsSync(path) ? readFileSync(path) : undefined));
  return { protocol: 'https', host: hostname, port: port || 2376, ca, cert, key };
}
