import { posix } from 'node:path';
import type { OpenParams } from '../../sandbox-images/supervisor/protocol.ts';
import { memoryOfServices } from '../schemas/services.ts';
import { commandVerificationOf, IMAGE_USER, ROOT_USER, type SandboxSettings, type Task } from '../schemas/task.ts';
import type { LargeInput } from './types.ts';
import type { WorkspaceVolume } from './workspace-volumes.ts';

const MEGABYTE = 2 ** 20;
const DEFAULT_WORKDIR = '/workspace';
const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
export const DEFAULT_MEMORY_MB = 2048;
const DEFAULT_DISK_MB = 5120;

/** The fields of an OCI image's configuration that a sandbox follows. */
export interface ImageConfig {
  Env?: string[];
  User?: string;
  Entrypoint?: string | string[] | null;
  WorkingDir?: string;
  Volumes?: Record<string, unknown> | null;
}

/** A sandbox's user, folders and limits, from the task's settings and its image. */
export interface SandboxPlan extends OpenParams {
  cpus: number | undefined;
  /** The large inputs that the image or the workspace's volume holds. */
  layers?: Pick<LargeInput, 'use' | 'blob'>[];
  workspaceVolume?: WorkspaceVolume;
  /** To be run before the agent, if it is not empty. */
  entrypoint: string[];
  readsStartupFiles: boolean;
}

/** What a sandbox may write to its container's layer. The image's own files do not count. */
export function diskAllowanceMb({ disk_mb, memory_mb = DEFAULT_MEMORY_MB }: SandboxSettings): number {
  return disk_mb ?? Math.max(DEFAULT_DISK_MB, 2 * memory_mb);
}

/** The most memory that a trial's containers may take together. The agent's stays while the verifier's runs. */
export function memoryOfTrial({ sandbox, services, verification }: Task): number {
  const sandboxes = [sandbox, commandVerificationOf(verification)?.sandbox ?? []].flat();
  return sandboxes.reduce((sum, { memory_mb = DEFAULT_MEMORY_MB }) => sum + memory_mb, memoryOfServices(services));
}

export function planSandbox(settings: SandboxSettings, config: ImageConfig, hidesFromAgent = false): SandboxPlan {
  const user = settings.user === IMAGE_USER ? config.User || 'root' : settings.user;
  const isRoot = ROOT_USER.test(user ?? '');
  const ownImage = settings.image !== undefined || settings.dockerfile !== undefined;
  const imageWorkdir = config.WorkingDir && config.WorkingDir !== '/' ? config.WorkingDir : DEFAULT_WORKDIR;
  const workdir = posix.resolve('/', settings.workdir ?? imageWorkdir);
  const imageUser = /^(root|0)?(:|$)/.test(config.User ?? '') ? undefined : config.User;
  const memoryBytes = (settings.memory_mb ?? DEFAULT_MEMORY_MB) * MEGABYTE;
  const variables = (config.Env ?? []).map((variable) => variable.split(/=(.*)/s, 2));
  return {
    workdir,
    user: user ?? imageUser,
    env: { PATH: DEFAULT_PATH, ...Object.fromEntries(variables) },
    ownImage,
    root: isRoot ? (hidesFromAgent ? 'bound_by_owners' : 'full') : undefined,
    entrypoint: settings.image_startup ? entrypointOf(config) : [],
    readsStartupFiles: settings.image_startup ?? (isRoot && ownImage),
    memoryBytes,
    diskBytes: diskAllowanceMb(settings) * MEGABYTE,
    cpus: settings.cpus,
    capped: ['/dev/shm'],
    volumes: Object.keys(config.Volumes ?? {}),
  };
}

export function entrypointOf({ Entrypoint }: ImageConfig): string[] {
  return [Entrypoint ?? []].flat().filter(Boolean);
}
