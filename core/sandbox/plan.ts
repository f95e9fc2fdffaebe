import { posix } from 'node:path';
import type { OpenParams } from '../../sandbox-images/supervisor/protocol.ts';
import type { SandboxSettings } from '../schemas/task.ts';

const MEGABYTE = 2 ** 20;
const DEFAULT_WORKDIR = '/workspace';
const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
export const DEFAULT_MEMORY_MB = 2048;
const DEFAULT_DISK_MB = 5120;

/** The fields of an OCI image's configuration that a sandbox follows. */
export interface ImageConfig {
  Env?: string[];
  User?: string;
  WorkingDir?: string;
  Volumes?: Record<string, unknown> | null;
}

/** A sandbox's user, folders and limits, from the task's settings and its image. */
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
