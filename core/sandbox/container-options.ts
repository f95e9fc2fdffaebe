import { posix } from 'node:path';
import type Dockerode from 'dockerode';
import { type OpenParams, RUNTIME_VOLUME, SCRATCH, START } from '../../sandbox-images/supervisor/protocol.ts';
import type { SandboxSettings } from '../schemas/task.ts';

const MEGABYTE = 2 ** 20;
const DEFAULT_WORKDIR = '/workspace';
const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
export const DEFAULT_MEMORY_MB = 2048;
const MAX_PROCESSES = 512;
const MAX_FILES_PER_FOLDER = 200_000;
/** What a sandbox may write to the engine's disk, as a multiple of its memory. */
const DISK_PER_MEMORY = 2;

export type ImageConfig = Pick<Dockerode.ImageInspectInfo['Config'], 'Env' | 'User' | 'WorkingDir' | 'Volumes'>;

/** All that follows from a task's settings and its image. */
export interface SandboxPlan extends OpenParams {
  cpus: number | undefined;
  /** Bytes by folder. */
  inMemory: Record<string, number>;
}

export function planSandbox(settings: SandboxSettings, config: ImageConfig): SandboxPlan {
  const ownImage = settings.image !== undefined || settings.dockerfile !== undefined;
  const imageWorkdir = config.WorkingDir && config.WorkingDir !== '/' ? config.WorkingDir : DEFAULT_WORKDIR;
  const workdir = posix.resolve('/', settings.workdir ?? imageWorkdir);
  const imageUser = /^(root|0)?(:|$)/.test(config.User ?? '') ? undefined : config.User;
  const memoryBytes = (settings.memory_mb ?? DEFAULT_MEMORY_MB) * MEGABYTE;
  // A tmpfs is the only hard cap that every engine has. It would hide what an image of the user's own holds there.
  const shares = { '/var/tmp': 1 / 32, '/run/lock': 1 / 1024, [SCRATCH]: 1 / 8, '/tmp': 1 / 4, [workdir]: 1 / 2 };
  const inMemory = ownImage ? [] : Object.entries(shares).map(([path, share]) => [path, memoryBytes * share] as const);
  const variables = (config.Env ?? []).map((variable) => variable.split(/=(.*)/s, 2));
  return {
    workdir,
    user: settings.user ?? imageUser,
    env: { PATH: DEFAULT_PATH, ...Object.fromEntries(variables) },
    ownImage,
    memoryBytes,
    diskBytes: memoryBytes * DISK_PER_MEMORY,
    cpus: settings.cpus,
    inMemory: Object.fromEntries(inMemory),
    capped: [...inMemory.map(([path]) => path), '/dev/shm'],
    volumes: Object.keys(config.Volumes ?? {}),
  };
}

export interface Placement {
  runId: string;
  image: string;
  runtimeVolume: string;
  engineCpus: number;
  /** For the default image alone: one of the user's own may hold programs for another architecture. */
  nativeSeccomp: string | undefined;
}

export function containerOptions(plan: SandboxPlan, placement: Placement): Dockerode.ContainerCreateOptions {
  const tmpfs = Object.entries(plan.inMemory).map(([path, bytes]) => {
    const mode = path === SCRATCH || (path === plan.workdir && path !== '/tmp') ? '755' : '1777';
    return [path, `exec,size=${Math.floor(bytes)},nr_inodes=${MAX_FILES_PER_FOLDER},mode=${mode}`];
  });
  // Changing the owner of an image's files takes two more. The agent's own processes have none.
  const capabilities = ['SETUID', 'SETGID', 'CHOWN', ...(plan.ownImage ? ['DAC_OVERRIDE', 'FOWNER'] : [])];
  const seccomp = placement.nativeSeccomp && !plan.ownImage ? [`seccomp=${placement.nativeSeccomp}`] : [];
  return {
    Image: placement.image,
    Labels: { 'passk.run': placement.runId },
    Hostname: 'sandbox',
    User: '0:0',
    WorkingDir: '/',
    Entrypoint: [...START, 'supervisor'],
    Cmd: [],
    // A name with no value unsets it: the image's variables are for the agent's commands, not for the supervisor.
    Env: Object.keys(plan.env),
    Healthcheck: { Test: ['NONE'] },
    OpenStdin: true,
    StdinOnce: true,
    NetworkDisabled: true,
    HostConfig: {
      NetworkMode: 'none',
      Init: true,
      AutoRemove: true,
      LogConfig: { Type: 'none', Config: {} },
      CapDrop: ['ALL'],
      CapAdd: capabilities,
      SecurityOpt: ['no-new-privileges', ...seccomp],
      Memory: plan.memoryBytes,
      MemorySwap: plan.memoryBytes,
      NanoCpus: plan.cpus && Math.round(Math.min(plan.cpus, placement.engineCpus) * 1e9),
      PidsLimit: MAX_PROCESSES,
      Ulimits: [
        { Name: 'core', Soft: 0, Hard: 0 },
        { Name: 'fsize', Soft: plan.diskBytes, Hard: plan.diskBytes },
      ],
      Tmpfs: Object.fromEntries(tmpfs),
      Mounts: [{ Type: 'volume', Source: placement.runtimeVolume, Target: RUNTIME_VOLUME, ReadOnly: true }],
    },
  };
}
