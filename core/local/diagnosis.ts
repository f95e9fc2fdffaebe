import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isRootOnDebian } from '../machine/debian.ts';
import { connectDocker } from '../sandbox/connect.ts';
import { defaultImageName, hasImage } from '../sandbox/default-image.ts';
import { messageOf } from '../schemas/errors.ts';
import { configuredStore } from './config.ts';
import { findDocker, howToGetDocker } from './docker.ts';
import { passkHome } from './home.ts';
import { findStore, MINIO_DISTRIBUTION } from './minio.ts';
import { reachStore, reachTemporal } from './reach.ts';
import { type Distribution, sourceOf } from './server.ts';
import { findTemporal, TEMPORAL_DISTRIBUTION } from './temporal.ts';

const MIN_FREE_BYTES = 2e9;

/** `note`: not there now, and no obstacle. `problem`: a run would fail. */
interface Outcome {
  status: 'ok' | 'note' | 'problem';
  message: string;
}

export interface Diagnosis extends Outcome {
  subject: string;
}

const ok = (message: string): Outcome => ({ status: 'ok', message });
const note = (message: string): Outcome => ({ status: 'note', message });
const problem = (message: string): Outcome => ({ status: 'problem', message });

/** Looks at all that a run needs. Starts and installs nothing. */
export function diagnose(): Promise<Diagnosis[]> {
  const examinations = {
    home: examineHome,
    docker: examineDocker,
    image: examineImage,
    temporal: examineTemporal,
    store: examineStore,
    providers: examineProviders,
  };
  return Promise.all(
    Object.entries(examinations).map(async ([subject, examine]) => ({
      subject,
      ...(await examine().catch((error: unknown) => problem(messageOf(error)))),
    })),
  );
}

async function examineHome(): Promise<Outcome> {
  let nearest = passkHome();
  while (!existsSync(nearest)) nearest = dirname(nearest);
  if (!isWritableFolder(nearest)) return problem(`${nearest} is not a folder that you can write to. Set PASSK_HOME.`);
  const { bavail, bsize } = statfsSync(nearest);
  const summary = `${passkHome()}, ${((bavail * bsize) / 1e9).toFixed(1)} GB free`;
  return bavail * bsize < MIN_FREE_BYTES ? problem(`${summary}. Make room, or set PASSK_HOME.`) : ok(summary);
}

function isWritableFolder(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

async function examineDocker(): Promise<Outcome> {
  const host = await findDocker();
  if (!host) {
    return isRootOnDebian() ? note('Not running. `passk up` starts a private engine.') : problem(howToGetDocker());
  }
  const engine: { OSType: string; ServerVersion: string; MemoryLimit: boolean; PidsLimit: boolean } = await (
    await connectDocker(host)
  ).info();
  if (engine.OSType !== 'linux') return problem(`The engine at ${host} must be switched to Linux containers.`);
  if (!engine.MemoryLimit || !engine.PidsLimit) {
    const mend = 'Turn on the memory and pids cgroup controllers; rootless Docker needs cgroup v2 with systemd.';
    return problem(`The engine at ${host} cannot limit a sandbox's memory and processes. ${mend}`);
  }
  return ok(`${host}, version ${engine.ServerVersion}`);
}

async function examineImage(): Promise<Outcome> {
  const name = defaultImageName();
  // Why an engine is out of reach is for examineDocker to say.
  const host = await findDocker().catch(() => undefined);
  const docker = host && (await connectDocker(host).catch(() => undefined));
  if (!docker) return note(`There is no engine to look for ${name} in.`);
  return (await hasImage(docker, name)) ? ok(name) : note(`Not built. \`passk up\` builds ${name}.`);
}

async function examineTemporal(): Promise<Outcome> {
  const temporal = await findTemporal();
  if (!temporal) return notRunning(TEMPORAL_DISTRIBUTION);
  await reachTemporal(temporal);
  return ok(`${temporal.address}, namespace ${temporal.namespace}`);
}

async function examineStore(): Promise<Outcome> {
  const store = await findStore();
  if (!store) return notRunning(MINIO_DISTRIBUTION);
  if (configuredStore()) await reachStore(store);
  return ok(`${store.endpoint}, bucket ${store.bucket}`);
}

function notRunning(distribution: Distribution): Outcome {
  const source = sourceOf(distribution);
  if ('program' in source) return note(`Not running. \`passk up\` starts ${source.program}.`);
  if ('image' in source) return note(`Not running. \`passk up\` starts it as a container of ${source.image}.`);
  return note(`Not installed. \`passk up\` gets it from conda-forge with ${source.condaClient}.`);
}

async function examineProviders(): Promise<Outcome> {
  const names = Object.keys(process.env).filter(
    (name) => /_(API_KEY|BASE_URL)$/.test(name) && !name.startsWith('TEMPORAL_') && process.env[name],
  );
  if (names.length > 0) return ok(`Set: ${names.sort().join(', ')}`);
  return note('No key is set, so only scripted models run. Set one such as OPENAI_API_KEY or ANTHROPIC_API_KEY.');
}
