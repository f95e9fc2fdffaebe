import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type Dockerode from 'dockerode';
import { z } from 'zod';
import { messageOf, UsageError } from '../schemas/errors.ts';
import type { ReadBlob } from '../schemas/files.ts';
import type { Depot } from '../schemas/images.ts';
import { unpackFiles } from '../util/archive.ts';
import { hashJson } from '../util/hash.ts';
import { isPrivateEngine } from './connect.ts';
import type { Containers } from './containers.ts';
import { ensureDefaultImage } from './default-image.ts';
import { ifFound, statusOf } from './docker-errors.ts';
import { install, proxyVariables } from './install.ts';
import { memoize } from './memoize.ts';
import { tailOf } from './run-script.ts';
import { obtainImage } from './shipping.ts';
import type { ImageSpec } from './types.ts';

const progressSchema = z.object({ stream: z.string().optional(), error: z.string().optional() });

export interface ImageName {
  repo: string;
  tag: string;
}

/** Gets and makes images. Each that passk makes is tagged by a hash of what went into it. */
export class Images {
  readonly #docker: Dockerode;
  readonly #containers: Containers;
  readonly #depot: Depot | undefined;
  readonly #once = memoize<Dockerode.ImageInspectInfo>();

  constructor(docker: Dockerode, containers: Containers, depot?: Depot) {
    this.#depot = depot;
    this.#docker = docker;
    this.#containers = containers;
  }

  /** By id, so that it never changes. */
  inspect(id: string): Promise<Dockerode.ImageInspectInfo> {
    return this.#once(id, () => obtainImage(this.#docker, id, this.#depot));
  }

  defaultImage(): Promise<Dockerode.ImageInspectInfo> {
    return this.#once('default', async () => this.#docker.getImage(await ensureDefaultImage(this.#docker)).inspect());
  }

  async prepare(spec: ImageSpec, readBlob: ReadBlob): Promise<Dockerode.ImageInspectInfo> {
    const base = await this.#base(spec, readBlob);
    if (!spec.install) return base;
    const { command, files } = spec.install;
    return this.cached('passk-install', [base.Id, spec.install], async (name) => {
      const entries = files ? await unpackFiles(files, readBlob) : [];
      await install(this.#containers, { base, command, files: entries, networkMode: await this.#networkMode(), name });
    });
  }

  /** Calls `make`, which must tag its image with `name`, unless the engine has an image for this content. */
  cached(
    repo: string,
    content: unknown,
    make: (name: ImageName) => Promise<void>,
  ): Promise<Dockerode.ImageInspectInfo> {
    const tag = hashJson(content).slice(0, 24);
    const image = this.#docker.getImage(`${repo}:${tag}`);
    return this.#once(`${repo}:${tag}`, async () => {
      const found = await ifFound(image.inspect());
      if (found) return found;
      await make({ repo, tag });
      return image.inspect();
    });
  }

  /** After an image was removed behind this worker's back. */
  forget(): void {
    this.#once.clear();
  }

  #base({ image, dockerfile }: ImageSpec, readBlob: ReadBlob): Promise<Dockerode.ImageInspectInfo> {
    if (image !== undefined) return this.#localOrPulled(image);
    if (!dockerfile) return this.defaultImage();
    return this.cached('passk-build', dockerfile, async ({ repo, tag }) => {
      const context = Readable.from([await readBlob(dockerfile.context)]);
      const options = {
        t: `${repo}:${tag}`,
        dockerfile: dockerfile.path,
        forcerm: true,
        networkmode: await this.#networkMode(),
        buildargs: proxyVariables(),
      };
      await follow(this.#docker.buildImage(context, options), `The Dockerfile ${dockerfile.path} did not build`);
    });
  }

  async #localOrPulled(name: string): Promise<Dockerode.ImageInspectInfo> {
    if (!/^\w[\w.:/@-]*$/.test(name) || name.includes('..')) throw new UsageError(`"${name}" is no image name.`);
    const image = this.#docker.getImage(name);
    const local = await image.inspect().catch((error) => {
      if (statusOf(error) === undefined) throw error;
    });
    if (local) return local;
    const failure = `The image ${name} is not on the engine and could not be pulled. Check its name, or \`docker pull\` it`;
    await follow(this.#docker.pull(name), failure);
    return image.inspect();
  }

  async #networkMode(): Promise<string | undefined> {
    return (await isPrivateEngine(this.#docker)) ? 'host' : undefined;
  }
}

/** A pull or a build reports its failure as one line among its progress. */
async function follow(request: Promise<NodeJS.ReadableStream>, failure: string): Promise<void> {
  const input = await request.catch((error) => {
    throw statusOf(error) === undefined ? error : new UsageError(`${failure}:\n${messageOf(error)}`);
  });
  let log = '';
  for await (const line of createInterface({ input })) {
    const { stream = '', error } = progressSchema.parse(JSON.parse(line || '{}'));
    log = (log + stream).slice(-16_000);
    if (error) throw new UsageError(`${failure}:\n${tailOf(`${log}${error}`)}`);
  }
}
