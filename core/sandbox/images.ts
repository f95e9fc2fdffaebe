import type Dockerode from 'dockerode';
import { LRUCache } from 'lru-cache';
import { messageOf, UsageError } from '../schemas/errors.ts';
import type { OpenBlob } from '../schemas/files.ts';
import type { ImageStore } from '../schemas/images.ts';
import { streamFiles } from '../util/archive.ts';
import { readWhole } from '../util/blobs.ts';
import { hashJson } from '../util/hash.ts';
import { buildImage } from './build-image.ts';
import { isPrivateEngine } from './connect.ts';
import type { Containers } from './containers.ts';
import { awaitProgress } from './default-image/progress.ts';
import { DEFAULT_REPOSITORY, ensureDefaultImage } from './default-image.ts';
import { ifFound, statusOf } from './docker-errors.ts';
import { install } from './install.ts';
import { obtainImage } from './shipping.ts';
import type { ImageSpec } from './types.ts';

type Image = Dockerode.ImageInspectInfo;

export interface ImageName {
  repo: string;
  tag: string;
}

const tagOf = (content: unknown): string => hashJson(content).slice(0, 24);

/** Gets and makes images. Each that passk makes is tagged by a hash of what went into it. */
export class Images {
  readonly #docker: Dockerode;
  readonly #containers: Containers;
  readonly #imageStore: ImageStore | undefined;
  /** Callers that ask at the same time share one request. A failure is not cached. */
  readonly #cache = new LRUCache<string, Image, () => Promise<Image>>({
    max: 10_000,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: find }) => find(),
  });

  constructor(docker: Dockerode, containers: Containers, imageStore?: ImageStore) {
    this.#imageStore = imageStore;
    this.#docker = docker;
    this.#containers = containers;
  }

  /** Takes an id and not a tag, so the cached result never goes stale. */
  inspect(id: string): Promise<Image> {
    return this.#once(id, () => obtainImage(this.#docker, id, this.#imageStore));
  }

  defaultImage(): Promise<Image> {
    return this.#once('default', async () => this.#docker.getImage(await ensureDefaultImage(this.#docker)).inspect());
  }

  async prepare(spec: ImageSpec, openBlob: OpenBlob): Promise<Image> {
    const base = await this.#base(spec, openBlob);
    if (!spec.install) return base;
    const { command, files } = spec.install;
    return this.cached('passk-install', [base.Id, spec.install], async (name) => {
      await install(this.#containers, {
        subject: spec.forService ? 'a service' : 'the agent',
        base,
        command,
        files: streamFiles(files ?? { text: {} }, openBlob),
        networkMode: await this.#networkMode(),
        name,
      });
    });
  }

  /** Calls `make`, which must tag its image with `name`, unless the engine has an image for this content. */
  cached(repo: string, content: unknown, make: (name: ImageName) => Promise<void>): Promise<Image> {
    const tag = tagOf(content);
    const image = this.#docker.getImage(`${repo}:${tag}`);
    return this.#once(`${repo}:${tag}`, async () => {
      const found = await ifFound(image.inspect());
      if (found) return found;
      await make({ repo, tag });
      return image.inspect();
    });
  }

  /**
   * Makes a cached image again, because something that it needs has gone. Callers share that work too. Another worker
   * may have done it already, and taking the tag from that worker's image would make it the stale one.
   */
  remade(stale: Image, repo: string, content: unknown, make: (name: ImageName) => Promise<void>): Promise<Image> {
    const tag = tagOf(content);
    const image = this.#docker.getImage(`${repo}:${tag}`);
    return this.#once(`${repo}:${tag} after ${stale.Id}`, async () => {
      const found = await ifFound(image.inspect());
      if (found && found.Id !== stale.Id) return found;
      await make({ repo, tag });
      return image.inspect();
    });
  }

  /** To be called when another program has removed an image. */
  forget(): void {
    this.#cache.clear();
  }

  #once(key: string, find: () => Promise<Image>): Promise<Image> {
    return this.#cache.forceFetch(key, { context: find });
  }

  async #base({ image, dockerfile, platform }: ImageSpec, openBlob: OpenBlob): Promise<Image> {
    if (image !== undefined) return this.#localOrPulled(image, platform);
    if (dockerfile) {
      // Naming the builder keeps images that Docker's classic builder made, perhaps wrongly, from being reused.
      const content = { dockerfile, platform, builder: 'buildkit', defaultImage: (await this.defaultImage()).Id };
      return this.cached('passk-build', content, async ({ repo, tag }) => {
        // This is what `FROM passk-default` finds.
        await this.#docker.getImage(content.defaultImage).tag({ repo: DEFAULT_REPOSITORY, tag: 'latest' });
        const context = await readWhole(await openBlob(dockerfile.context));
        await buildImage(this.#docker, { context, dockerfile: dockerfile.path, tag: `${repo}:${tag}`, platform });
      });
    }
    const defaultImage = await this.defaultImage();
    if (isFor(defaultImage, platform)) return defaultImage;
    throw new UsageError(
      `sandbox.platform is ${platform}, but the default image has the engine's own architecture, ` +
        `${defaultImage.Architecture}. Set sandbox.image or sandbox.dockerfile too, or remove sandbox.platform.`,
    );
  }

  async #localOrPulled(name: string, platform: string | undefined): Promise<Image> {
    if (!/^\w[\w.:/@-]*$/.test(name) || name.includes('..')) throw new UsageError(`"${name}" is no image name.`);
    const image = this.#docker.getImage(name);
    const local = await image.inspect().catch((error) => {
      if (statusOf(error) === undefined) throw error;
    });
    if (local && isFor(local, platform)) return local;
    await this.#pull(name, platform);
    const pulled = await image.inspect();
    if (isFor(pulled, platform)) return pulled;
    throw new UsageError(
      `sandbox.platform is ${platform}, but the engine gives ${name} for ${pulled.Os}/${pulled.Architecture}. ` +
        `If the image exists for ${platform}, use a sandbox.dockerfile that says "FROM ${name}".`,
    );
  }

  async #pull(name: string, platform: string | undefined): Promise<void> {
    const refuse = (cause: unknown): never => {
      const image = platform ? `${name} for ${platform}` : name;
      const failure = `The image ${image} is not on the engine and could not be pulled`;
      throw new UsageError(`${failure}. Check its name, or \`docker pull\` it:\n${messageOf(cause)}`, { cause });
    };
    const progress = await this.#docker
      .pull(name, platform ? { platform } : {})
      .catch((error) => (statusOf(error) === undefined ? Promise.reject(error) : refuse(error)));
    await awaitProgress(progress).catch(refuse);
  }

  async #networkMode(): Promise<string | undefined> {
    return (await isPrivateEngine(this.#docker)) ? 'host' : undefined;
  }
}

/** A platform's variant, such as the `v8` of `linux/arm64/v8`, is left to the engine, since many images name none. */
function isFor(image: Image, platform: string | undefined): boolean {
  return platform === undefined || platform.split('/')[1] === image.Architecture;
}
