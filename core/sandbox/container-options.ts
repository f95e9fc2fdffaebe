import { posix } from 'node:path';
import type Dockerode from 'dockerode';
import { type OpenParams, RUNTIME_VOLUME, START } from '../../sandbox-images/supervisor/protocol.ts';
import type { SandboxSettings } from '../schemas/task.ts';

const MEGABYTE = 2 ** 20;
const DEFAULT_WORKDIR = '/workspace';
const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
export const DEFAULT_MEMORY_MB = 2048;
const MAX_PROCESSES = 512;
const DEFAULT_DISK_MB = 5120;
/** One file may outgrow the allowance by a little, so that the trial ends with a message and not just a signal. */
const MAX_FILE_PER_DISK = 1.25;
/** For the supervisor, to switch users and give the workspace to the agent. The agent's processes have none. */
const CAPABILITIES = ['SETUID', 'SETGID', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER'];

export type ImageConfig = Pick<Dockerode.ImageInspectInfo['Config'], 'Env' | 'User' | 'WorkingDir' | 'Volumes'>;

/** All that follows from a task's settings and its image. */
export interface SandboxPlan extends OpenParams {
  cpus: number | undefined;
}

/** What a sandbox may write to its container's layer. The image's own files do not count. */
export function diskAllowanceMb({ disk_mb, memory_mb = DEFAULT_MEMORY_MB }: SandboxSettings): number {
  return disk_mb ?? Math.max(DEFAULT_DISK_MB, 2 * memory_mb);
}

export function planSandbox(settings: SandboxSettings, config: ImageConfig): SandboxPlan {
  const ownImage = settings.image !== undefined || settings.dockerfile !== undefined;
  const imageWorkdir = config.WorkingDir && config.WorkingDir !== '/' ? config.WorkingDir : DEFAULT_WORKDIR;
  const workdir = posix.resolve('/', settings.workdir ?? imageWorkdir);
  const imageUser = /^(root|0)?(:|$)/.test(config.User ?? '') ? undefined : config.User;
  const memoryBytes = (settings.memory_mb ?? DEFAULT_MEMORY_MB) * MEGABYTE;
  const variables = (config.Env ?? []).map((variable) => variable.split(/=(.*)/s, 2));
  return {
    workdir,
    user: settings.user ?? imageUser,
    env: { PATH: DEFAULT_PATH, ...Object.fromEntries(variables) },
    ownImage,
    memoryBytes,
    diskBytes: diskAllowanceMb(settings) * MEGABYTE,
    cpus: settings.cpus,
    capped: ['/dev/shm'],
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
  const maxFileBytes = Math.ceil(plan.diskBytes * MAX_FILE_PER_DISK);
  const seccomp = placement.nativeSeccomp && !plan.ownImage ? [`seccomp=${placement.nativeSeccomp}`] : [];
  return {
    Image: placement.image,
    Labels: { 'passk.run': placement.runId },
    Hostname: 'sandbox',
    User: '0:0',
    // The engine creates this folder, which the default image lacks.
    WorkingDir: plan.ownImage ? '/' : plan.workdir,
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
      CapAdd: CAPABILITIES,
      SecurityOpt: ['no-new-privileges', ...seccomp],
      Memory: plan.memoryBytes,
      MemorySwap: plan.memoryBytes,
      NanoCpus: plan.cpus && Math.round(Math.min(plan.cpus, placement.engineCpus) * 1e9),
      PidsLimit: MAX_PROCESSES,
      Ulimits: [
        { Name: 'core', Soft: 0, Hard: 0 },
        { Name: 'fsize', Soft: maxFileBytes, Hard: maxFileBytes },
      ],
      Mounts: [{ Type: 'volume', Source: placement.runtimeVolume, Target: RUNTIME_VOLUME, ReadOnly: true }],
    },
  };
}
