import type Dockerode from 'dockerode';
import { PERL, ROOT_CAPABILITIES, RUNTIME, RUNTIME_VOLUME, START } from '../../sandbox-images/supervisor/protocol.ts';
import type { ContainerSpec } from './backend.ts';
import type { SandboxPlan } from './plan.ts';
import { workspaceMounts } from './workspace-volumes.ts';

const MAX_PROCESSES = 512;
/** One file may outgrow the allowance by a little, so that the trial ends with a message and not just a signal. */
const MAX_FILE_PER_DISK = 1.25;
/** For the supervisor, to switch users, give away the workspace and listen on port 443. The agent's processes have none. */
const CAPABILITIES = ['SETUID', 'SETGID', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'NET_BIND_SERVICE'];
/** Beside a root agent the supervisor also ends processes of any user, and takes capabilities from the agent's. */
const CAPABILITIES_BESIDE_ROOT = [...Object.keys(ROOT_CAPABILITIES), 'KILL', 'SETPCAP'];

export interface Placement {
  runId: string;
  image: string;
  runtimeVolume: string;
  engineCpus: number;
  /** For the default image alone: one of the user's own may hold programs for another architecture. */
  nativeSeccomp: string | undefined;
  /** Whether the engine removes the container when it exits. */
  autoRemove: boolean;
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
    Entrypoint: [...(plan.root ? [...PERL, `${RUNTIME}/init.pl`] : []), ...START, 'supervisor'],
    Cmd: [],
    // A name with no value unsets it: the image's variables are for the agent's commands, not for the supervisor.
    Env: Object.keys(plan.env),
    Healthcheck: { Test: ['NONE'] },
    OpenStdin: true,
    StdinOnce: true,
    NetworkDisabled: true,
    HostConfig: {
      NetworkMode: 'none',
      Init: !plan.root,
      AutoRemove: placement.autoRemove,
      LogConfig: { Type: 'none', Config: {} },
      CapDrop: ['ALL'],
      CapAdd: plan.root ? CAPABILITIES_BESIDE_ROOT : CAPABILITIES,
      SecurityOpt: ['no-new-privileges', ...seccomp],
      Memory: plan.memoryBytes,
      MemorySwap: plan.memoryBytes,
      NanoCpus: plan.cpus && Math.round(Math.min(plan.cpus, placement.engineCpus) * 1e9),
      PidsLimit: MAX_PROCESSES,
      Ulimits: [
        { Name: 'core', Soft: 0, Hard: 0 },
        { Name: 'fsize', Soft: maxFileBytes, Hard: maxFileBytes },
      ],
      Mounts: [
        { Type: 'volume', Source: placement.runtimeVolume, Target: RUNTIME_VOLUME, ReadOnly: true },
        ...workspaceMounts(plan.workspaceVolume, plan.workdir),
      ],
    },
  };
}

/** Docker's usual set, less MKNOD and SETFCAP. An image's entry point often hands its data to a user, and becomes it. */
const SERVICE_CAPABILITIES = [...CAPABILITIES_BESIDE_ROOT, 'NET_RAW'];
const MAX_SERVICE_PROCESSES = 2048;

/** The options of a sandbox, changed to those of a service beside another container. */
export function asServiceOptions(
  { Hostname: _hostname, NetworkDisabled: _disabled, ...options }: Dockerode.ContainerCreateOptions,
  { container, service }: NonNullable<ContainerSpec['beside']>,
): Dockerode.ContainerCreateOptions {
  return {
    ...options,
    Labels: { ...options.Labels, 'passk.trial-service': service },
    HostConfig: {
      ...options.HostConfig,
      NetworkMode: `container:${container}`,
      CapAdd: SERVICE_CAPABILITIES,
      PidsLimit: MAX_SERVICE_PROCESSES,
    },
  };
}
