import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isRootOnDebian } from '../machine/debian.ts';
import { connectDocker } from '../sandbox/connect.ts';
import { defaultImageName, hasImage } from '../sandbox/default-image.ts';
import { createEngine } from '../sandbox/engine.ts';
import { messageOf } from '../schemas/errors.ts';
import { environment } from '../util/context.ts';
import { within } from '../util/deadline.ts';
import { type Distribution, sourceOf } from './distribution.ts';
import { findDocker, howToGetDocker, privateEngine } from './docker.ts';
import { passkHome } from './home.ts';
import { requireNotStuck } from './lifecycle.ts';
import { findStore, localMinio, MINIO_DISTRIBUTION } from './minio.ts';
import { reachStore, reachTemporal } from './reach.ts';
import { findTemporal, localTemporal, TEMPORAL_DISTRIBUTION } from './temporal.ts';

const ANSWER_SECONDS = 35;
const SANDBOX_SECONDS = 90;
const MIN_FREE_BYTES = 2e9;

/** A `note` is about something that is missing but would not stop a run. A `problem` would make a run fail. */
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

/**
 * Checks all that a run needs, by starting one sandbox and writing one object. It starts no service and installs nothing.
 * A request to a frozen service may still be open when this returns.
 */
export async function diagnose(): Promise<Diagnosis[]> {
  const checks = await Promise.all([
    check('home', examineHome),
    checkEngine(),
    check('temporal', examineTemporal),
    check('store', examineStore),
    check('providers', examineProviders),
  ]);
  return checks.flat();
}

async function check(subject: string, examine: () => Promise<Outcome>, seconds = ANSWER_SECONDS): Promise<Diagnosis> {
  const frozen = problem(`There was no answer in ${seconds} s. The service may be frozen or overloaded: restart it.`);
  const examined = examine().catch((error: unknown) => problem(messageOf(error)));
  return { subject, ...((await within(seconds * 1000, examined)) ?? frozen) };
}

/** Each of these checks needs the one before it. */
async function checkEngine(): Promise<Diagnosis[]> {
  const docker = await check('docker', examineDocker);
  const host = docker.status === 'ok' ? await findDocker() : undefined;
  const image = await check('image', () => examineImage(host));
  const sandbox = await check(
    'sandbox',
    () => examineSandbox(image.status === 'ok' ? host : undefined),
    SANDBOX_SECONDS,
  );
  return [docker, image, sandbox];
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
    await requireNotStuck(privateEngine);
    return isRootOnDebian() ? note('Not running. `passk up` starts a private engine.') : problem(howToGetDocker());
  }
  const engine: { OSType: string; ServerVersion: string; MemoryLimit: boolean; PidsLimit: boolean } = await (
    await connectDocker(host)
  ).info();
  if (engine.OSType !== 'linux') return problem(`The engine at ${host} must be switched to Linux containers.`);
  if (!engine.MemoryLimit || !engine.PidsLimit) {
    const fix = 'Turn on the memory and pids cgroup controllers; rootless Docker needs cgroup v2 with systemd.';
    return problem(`The engine at ${host} cannot limit a sandbox's memory and processes. ${fix}`);
  }
  return ok(`${host}, version ${engine.ServerVersion}`);
}

async function examineImage(host: string | undefined): Promise<Outcome> {
  const name = defaultImageName();
  if (!host) return note(`There is no engine to look for ${name} in.`);
  return (await hasImage(await connectDocker(host), name)) ? ok(name) : note(`Not built. \`passk up\` builds ${name}.`);
}

async function examineSandbox(dockerHost: string | undefined): Promise<Outcome> {
  if (!dockerHost) return note('Not tried, because it needs an engine and the default image.');
  const engine = await createEngine({ dockerHost });
  try {
    const signal = AbortSignal.timeout(SANDBOX_SECONDS * 1000);
    await using sandbox = await engine.start({
      runId: 'doctor',
      image: await engine.runtimeImage(),
      settings: {},
      signal,
    });
    const { exitCode, stderr } = await sandbox.exec({ command: 'touch probe', maxOutputBytes: 2000 });
    return exitCode === 0 ? ok('One started and ran a command.') : problem(`A command failed in a sandbox: ${stderr}`);
  } finally {
    await engine.close();
  }
}

async function examineTemporal(): Promise<Outcome> {
  const temporal = await findTemporal();
  if (!temporal) return requireNotStuck(localTemporal).then(() => notRunning(TEMPORAL_DISTRIBUTION));
  await reachTemporal(temporal);
  return ok(`${temporal.address}, namespace ${temporal.namespace}`);
}

async function examineStore(): Promise<Outcome> {
  const store = await findStore();
  if (!store) return requireNotStuck(localMinio).then(() => notRunning(MINIO_DISTRIBUTION));
  await reachStore(store);
  return ok(`${store.endpoint}, bucket ${store.bucket}`);
}

function notRunning(distribution: Distribution): Outcome {
  const source = sourceOf(distribution);
  if ('program' in source) return note(`Not running. \`passk up\` starts ${source.program}.`);
  if ('images' in source)
    return note(`Not running. \`passk up\` starts it as a container of ${source.images.join(' or ')}.`);
  return note(`Not installed. \`passk up\` gets it from conda-forge with ${source.condaClient}.`);
}

async function examineProviders(): Promise<Outcome> {
  const names = Object.keys(environment()).filter(
    (name) => /_(API_KEY|BASE_URL)$/.test(name) && !name.startsWith('TEMPORAL_') && environment()[name],
  );
  if (names.length > 0) return ok(`Set: ${names.sort().join(', ')}`);
  return note('No key is set, so only scripted models run. Set one such as OPENAI_API_KEY or ANTHROPIC_API_KEY.');
}
