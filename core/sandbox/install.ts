import { readFile } from 'node:fs/promises';
import { rootCertificates } from 'node:tls';
import type Dockerode from 'dockerode';
import { AGENT_FOLDER, INSTALL_HOME } from '../../sandbox-images/supervisor/protocol.ts';
import { UsageError } from '../schemas/errors.ts';
import type { FileEntry } from '../schemas/files.ts';
import { type StreamedEntry, streamed } from '../util/archive.ts';
import { environment } from '../util/context.ts';
import { shellWord } from '../util/shell.ts';
import { type Containers, WORKER_LABEL } from './containers.ts';
import { InstallProgress } from './install-progress.ts';
import { CERTIFICATE_VARIABLES } from './intercept/trust.ts';
import { runScript, tailOf } from './run-script.ts';

/** Marks an image that has an agent installed. */
export const INSTALL_LABEL = 'passk.install';
/** Holds the caller's settings while the command runs, and is gone before the image is made. */
const STEP_FOLDER = '/passk-install';
const PROXY_VARIABLE = /^(https?|all|no|ftp)_proxy$/i;
const MIRROR_VARIABLE = /^(npm_config_registry|pip_index_url|pip_extra_index_url|uv_index_url)$/i;

function callerVariables(pattern: RegExp): Record<string, string> {
  const entries = Object.entries(environment()).filter(([name, value]) => value && pattern.test(name));
  return Object.fromEntries(entries) as Record<string, string>;
}

export function proxyVariables(): Record<string, string> {
  return callerVariables(PROXY_VARIABLE);
}

/** The usual authorities and the caller's own, or undefined where it has none. */
async function callerCertificates(): Promise<string | undefined> {
  const paths = new Set([environment().NODE_EXTRA_CA_CERTS, environment().SSL_CERT_FILE]);
  const bundles = await Promise.all([...paths].map((path) => (path ? readFile(path, 'utf8').catch(() => '') : '')));
  return bundles.some(Boolean) ? [...rootCertificates, ...bundles].join('\n') : undefined;
}

/** The caller's settings go in by file, since a container's environment would stay in the image. */
async function stepFiles(command: string): Promise<FileEntry[]> {
  const certificates = await callerCertificates();
  const variables = {
    ...proxyVariables(),
    ...callerVariables(MIRROR_VARIABLE),
    ...Object.fromEntries(certificates ? CERTIFICATE_VARIABLES.map((name) => [name, `${STEP_FOLDER}/ca.pem`]) : []),
    HOME: INSTALL_HOME,
    DEBIAN_FRONTEND: 'noninteractive',
    npm_config_cache: `${STEP_FOLDER}/cache/npm`,
    PIP_CACHE_DIR: `${STEP_FOLDER}/cache/pip`,
  };
  const script = [
    ...Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`),
    `umask 022 && mkdir -p ${INSTALL_HOME} ${AGENT_FOLDER} && cd ${AGENT_FOLDER} || exit`,
    `"$(command -v bash || echo sh)" -c ${shellWord(command)} || exit`,
    `rm -rf ${STEP_FOLDER}`,
  ].join('\n');
  return Object.entries({ 'run.sh': script, 'ca.pem': certificates ?? '' }).map(([name, text]) => ({
    type: 'file',
    path: `${STEP_FOLDER.slice(1)}/${name}`,
    data: Buffer.from(text),
    executable: false,
  }));
}

export interface InstallStep {
  /** What is installed, in words. */
  subject: string;
  base: Dockerode.ImageInspectInfo;
  command: string;
  files: AsyncIterable<StreamedEntry>;
  networkMode: string | undefined;
  /** The name of the image to make. */
  name: { repo: string; tag: string };
}

export async function install(containers: Containers, step: InstallStep): Promise<void> {
  const { Config: config } = step.base;
  const options: Dockerode.ContainerCreateOptions = {
    Image: step.base.Id,
    Entrypoint: [''],
    Cmd: ['/bin/sh', `${STEP_FOLDER}/run.sh`],
    User: config.User ? '0:0' : '',
    HostConfig: { NetworkMode: step.networkMode, Init: true, LogConfig: { Type: 'none', Config: {} } },
  };
  async function* files(): AsyncGenerator<StreamedEntry> {
    yield* (await stepFiles(step.command)).map(streamed);
    for await (const entry of step.files) yield { ...entry, path: `${AGENT_FOLDER.slice(1)}/${entry.path}` };
  }
  using progress = new InstallProgress(step.command, step.subject);
  await runScript(
    containers,
    { options, files: files(), onOutput: (data) => progress.add(data) },
    async ({ container, exitCode, log }) => {
      if (exitCode !== 0) throw new UsageError(`The install command exited with ${exitCode}:\n${tailOf(log)}`);
      const restored = {
        User: config.User,
        Entrypoint: config.Entrypoint ?? [],
        Cmd: config.Cmd ?? (config.Entrypoint?.length ? [] : ['/bin/sh']),
        Labels: { [INSTALL_LABEL]: 'true', [WORKER_LABEL]: '' },
      };
      await container.commit({ _query: { container: container.id, ...step.name }, _body: restored });
    },
  );
}
