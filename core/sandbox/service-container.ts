import type Dockerode from 'dockerode';
import { announce } from '../machine/programs.ts';
import { awaitProgress } from './default-image/progress.ts';
import { hasImage } from './default-image.ts';
import { ifFound } from './docker-errors.ts';

/** A named volume of the engine, or a folder of this machine. */
export type ServiceData = { volume: string } | { folder: string };

/** Temporal or MinIO as a container, for a machine that has neither the program nor a conda client. */
export interface ServiceContainer {
  name: string;
  image: string;
  /** The arguments of the image's entry point. */
  args: string[];
  env: Record<string, string>;
  /** The container sees it as `CONTAINER_DATA`. */
  data: ServiceData;
  /** Published on loopback under the same numbers. Without any, the container shares the machine's network. */
  publishedPorts: number[];
}

export const CONTAINER_DATA = '/data';

/** The same images, with those that the engine already has in front, so that a restart needs no registry. */
export async function pulledFirst(docker: Dockerode, images: string[]): Promise<string[]> {
  const isPulled = await Promise.all(images.map((image) => hasImage(docker, image)));
  return [...images.filter((_, index) => isPulled[index]), ...images.filter((_, index) => !isPulled[index])];
}

export async function hasVolume(docker: Dockerode, name: string): Promise<boolean> {
  return (await ifFound(docker.getVolume(name).inspect())) !== undefined;
}

export async function startServiceContainer(docker: Dockerode, service: ServiceContainer): Promise<void> {
  if (!(await hasImage(docker, service.image))) {
    announce(`Pulling ${service.image}`);
    await awaitProgress(await docker.pull(service.image));
  }
  const bindings = service.publishedPorts.map((port) => [
    `${port}/tcp`,
    [{ HostIp: '127.0.0.1', HostPort: `${port}` }],
  ]);
  const body: Dockerode.ContainerCreateOptions = {
    Image: service.image,
    Cmd: service.args,
    Env: Object.entries({ ...service.env, HOME: '/tmp' }).map(([name, value]) => `${name}=${value}`),
    User: 'folder' in service.data ? await folderOwner(docker) : '0:0',
    Tty: true,
    ExposedPorts: Object.fromEntries(bindings.map(([port]) => [port, {}])),
    HostConfig: {
      Mounts: [mountOf(service.data)],
      NetworkMode: bindings.length > 0 ? 'bridge' : 'host',
      PortBindings: Object.fromEntries(bindings),
      CapDrop: ['ALL'],
    },
  };
  // Given plain options, dockerode also puts them, password and all, into the URL.
  const request = { _query: { name: service.name }, _body: body } as Dockerode.ContainerCreateOptions;
  await (await docker.createContainer(request)).start();
}

function mountOf(data: ServiceData): Dockerode.MountSettings {
  if ('folder' in data) return { Type: 'bind', Source: data.folder, Target: CONTAINER_DATA };
  // Without NoCopy, a new volume takes its owner from the image's own folder, and root has no capability to override that.
  const VolumeOptions = { NoCopy: true } as Dockerode.MountSettings['VolumeOptions'];
  return { Type: 'volume', Source: data.volume, Target: CONTAINER_DATA, VolumeOptions };
}

/** The user inside a container whose files belong to the caller outside it. */
async function folderOwner(docker: Dockerode): Promise<string> {
  const info: { SecurityOptions?: string[] | null } = await docker.info();
  return info.SecurityOptions?.includes('name=rootless') ? '0:0' : `${process.getuid?.()}:${process.getgid?.()}`;
}

export async function isContainerRunning(docker: Dockerode, name: string): Promise<boolean> {
  const running = await docker.listContainers({ filters: { name: [`^/${name}$`] } });
  return running.length > 0;
}

export async function containerLog(docker: Dockerode, name: string): Promise<string> {
  return String(await docker.getContainer(name).logs({ stdout: true, stderr: true, tail: 50 }));
}

export async function removeServiceContainer(docker: Dockerode, name: string): Promise<void> {
  for (const { Id, State } of await docker.listContainers({ all: true, filters: { name: [`^/${name}$`] } })) {
    const container = docker.getContainer(Id);
    if (State === 'running') await container.stop();
    await container.remove({ force: true, v: true });
  }
}
