import { randomBytes } from 'node:crypto';
import type Dockerode from 'dockerode';
import { MOUNT_LINKS } from '../../sandbox-images/supervisor/protocol.ts';
import { ifFound, statusOf } from './docker-errors.ts';

// A large workspace lies in a volume, and each trial mounts an overlay of its own over it. A layer of the image would
// not do: Docker mounts images without `redirect_dir`, so none of their folders can be renamed.

const PREFIX = 'passk-workspace-';
const OVERLAY_PREFIX = `${PREFIX}overlay-`;
/** On an image, it names the volume. On a volume, it shows that this is no empty one that a mount has made anew. */
export const WORKSPACE_LABEL = 'passk.workspace';

/** With the `path` at which the engine keeps it, a container gets an overlay over it. Without, it writes to it. */
export interface WorkspaceVolume {
  name: string;
  path?: string;
}

const newName = (prefix: string): string => prefix + randomBytes(12).toString('hex');

export function newWorkspaceVolume(): WorkspaceVolume {
  return { name: newName(PREFIX) };
}

export async function findWorkspaceVolume(docker: Dockerode, name: string): Promise<WorkspaceVolume | undefined> {
  const found = await ifFound(docker.getVolume(name).inspect());
  return found?.Labels?.[WORKSPACE_LABEL] ? { name, path: found.Mountpoint } : undefined;
}

/** The engine makes each volume that it lacks along with the container, so none is ever unused while it is needed. */
export function workspaceMounts(volume: WorkspaceVolume | undefined, workdir: string): Dockerode.MountSettings[] {
  if (!volume) return [];
  const { name, path } = volume;
  // The engine starts such a volume with what the image has in the workdir.
  if (!path) return [mount(name, workdir, { Labels: { [WORKSPACE_LABEL]: name } })];
  const [upper, work] = [newName(OVERLAY_PREFIX), newName(OVERLAY_PREFIX)];
  const folders = `lowerdir=${path},upperdir=${path.replace(name, upper)},workdir=${path.replace(name, work)}`;
  const Options = { type: 'overlay', device: 'overlay', o: `${folders},redirect_dir=on,index=off` };
  return [
    // Mounting these two keeps anyone from removing them. The overlay covers both, so no path leads to them.
    { ...mount(name, MOUNT_LINKS.lower, { NoCopy: true }), ReadOnly: true },
    { ...mount(work, MOUNT_LINKS.work, { NoCopy: true }), ReadOnly: true },
    mount(upper, MOUNT_LINKS.overlay, { NoCopy: true, DriverConfig: { Name: 'local', Options } }),
  ];
}

type VolumeOptions = NonNullable<Dockerode.MountSettings['VolumeOptions']>;

function mount(Source: string, Target: string, options: Partial<VolumeOptions>): Dockerode.MountSettings {
  return { Type: 'volume', Source, Target, VolumeOptions: options as VolumeOptions };
}

/** The volumes that hold one container's changes, and are to go when it has gone. */
export function overlayVolumesOf({ HostConfig }: Dockerode.ContainerCreateOptions): string[] {
  return (HostConfig?.Mounts ?? []).map(({ Source }) => Source).filter((name) => name.startsWith(OVERLAY_PREFIX));
}

/** Removes those that neither a container nor an image needs, such as the ones that a killed worker leaves. */
export async function removeUnusedVolumes(docker: Dockerode): Promise<void> {
  const { Volumes } = await docker.listVolumes({ filters: { name: [PREFIX], dangling: ['true'] } });
  if (!Volumes?.length) return;
  // A volume is in use until its image exists, so the images must be listed second.
  const images = await docker.listImages({ filters: { label: [WORKSPACE_LABEL], dangling: ['false'] } });
  const named = new Set(images.map(({ Labels }) => Labels[WORKSPACE_LABEL]));
  for (const { Name } of Volumes) {
    if (!Name.startsWith(PREFIX) || named.has(Name)) continue;
    await ifFound(docker.getVolume(Name).remove()).catch((error) => {
      if (statusOf(error) !== 409) throw error;
    });
  }
}
