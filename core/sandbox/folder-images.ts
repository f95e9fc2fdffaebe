import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type Dockerode from 'dockerode';
import tar from 'tar-stream';
import type { Containers } from './containers.ts';
import { awaitProgress } from './default-image/progress.ts';
import type { ImageName, Images } from './images.ts';
import type { OpenFolder } from './types.ts';

const INNER_FOLDER = 'folder';
/** A copy outlives its last reader by this long, since the task's next trial is likely to want it. */
const KEPT_IDLE_MS = 120_000;

interface Copy {
  path: Promise<string>;
  readers: number;
  expiry?: NodeJS.Timeout;
}

/**
 * Keeps flat folders of large files as images that never run, so that they are cached, sent to other workers and
 * deleted as a sandbox's image is. Files are streamed both ways.
 */
export class FolderImages {
  readonly #docker: Dockerode;
  readonly #containers: Containers;
  readonly #images: Images;
  readonly #copies = new Map<string, Copy>();

  constructor(docker: Dockerode, containers: Containers, images: Images) {
    this.#docker = docker;
    this.#containers = containers;
    this.#images = images;
  }

  async keep(content: unknown, fill: (folder: string) => Promise<void>): Promise<string> {
    const image = await this.#images.cached('passk-folder', content, async (name) => {
      const folder = await newFolder();
      try {
        await fill(folder);
        await this.#import(folder, name);
      } finally {
        await removeFolder(folder);
      }
    });
    return image.Id;
  }

  async open(id: string): Promise<OpenFolder> {
    const copy = this.#copies.get(id) ?? { path: this.#export(id), readers: 0 };
    this.#copies.set(id, copy);
    clearTimeout(copy.expiry);
    copy.readers += 1;
    const release = (): void => {
      if (--copy.readers === 0) copy.expiry = setTimeout(() => void this.#drop(id), KEPT_IDLE_MS).unref();
    };
    try {
      return { path: await copy.path, [Symbol.dispose]: release };
    } catch (error) {
      this.#copies.delete(id);
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#copies.keys()].map((id) => this.#drop(id)));
  }

  async #drop(id: string): Promise<void> {
    const copy = this.#copies.get(id);
    this.#copies.delete(id);
    await copy?.path.then(removeFolder).catch(() => {});
  }

  async #import(folder: string, name: ImageName): Promise<void> {
    const pack = tar.pack();
    const addFiles = async (): Promise<void> => {
      for (const file of await readdir(folder)) {
        const { size } = await stat(join(folder, file));
        await pipeline(createReadStream(join(folder, file)), pack.entry({ name: `${INNER_FOLDER}/${file}`, size }));
      }
      pack.finalize();
    };
    await Promise.all([addFiles(), this.#docker.importImage(Readable.from(pack), name).then(awaitProgress)]);
  }

  async #export(id: string): Promise<string> {
    const { Id: Image } = await this.#images.inspect(id);
    const container = await this.#docker.createContainer({ Image, Cmd: ['never-run'], NetworkDisabled: true });
    const folder = await newFolder();
    try {
      const extract = tar.extract();
      const writeFiles = async (): Promise<void> => {
        for await (const entry of extract) {
          if (entry.header.type !== 'file') entry.resume();
          else await pipeline(entry, createWriteStream(join(folder, posix.basename(entry.header.name))));
        }
      };
      await Promise.all([pipeline(await container.getArchive({ path: `/${INNER_FOLDER}` }), extract), writeFiles()]);
      return folder;
    } catch (error) {
      await removeFolder(folder);
      throw error;
    } finally {
      this.#containers.remove(container.id);
    }
  }
}

function newFolder(): Promise<string> {
  return mkdtemp(join(tmpdir(), 'passk-folder-'));
}

function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true });
}
