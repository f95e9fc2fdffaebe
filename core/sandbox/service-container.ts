import type Dockerode from 'dockerode';
import { announce } from '../machine/programs.ts';
import { awaitProgress } from './default-image/progress.ts';
import { hasImage } from './default-image.ts';

/** Temporal or MinIO as a container, for a machine that has neither the program nor a conda client. */
export interface ServiceContainer {
  name: string;
  image: string;
  /** The arguments of the image's entry point. */
  args: string[];
  env: Record<string, string>;
  /** A folder of this machine, which the container sees as `CONTAINER_DATA`. */
  dataFolder: string;
  /** Published on loopback under the same numbers. Without any, the container shares the machine's network. */
  publishedPorts: number[];
}

export const CONTAINER_DATA = '/data';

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
    User: await dataOwner(docker),
    Tty: true,
    ExposedPorts: Object.fromEntries(bindings.map(([port]) => [port, {}])),
    HostConfig: {
      Mounts: [{ Type: 'bind', Source: service.dataFolder, Target: CONTAINER_DATA }],
      NetworkMode: bindings.length > 0 ? 'bridge' : 'host',
      PortBindings: Object.fromEntries(bindings),
      SecurityOpt: ['no-new-privileges'],
    },
  };
  // Given plain options, dockerode also puts them, password and all, into the URL.
  const request = { _query: { name: service.name }, _body: body } as Dockerode.ContainerCreateOptions;
  await (await docker.createContainer(request)).start();
}

/** The user inside a container whose files belong to the caller outside it. */
async function dataOwner(docker: Dockerode): Promise<string> {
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
