import type Dockerode from 'dockerode';
import pLimit from 'p-limit';
import { z } from 'zod';
import { encodeFrame } from '../../sandbox-images/supervisor/frames.ts';
import { SEALED_INDEX, SEALED_TESTS } from '../../sandbox-images/supervisor/protocol.ts';
import { announce } from '../machine/programs.ts';
import { streamFiles } from '../util/archive.ts';
import { type Batch, batchesOf } from './batches.ts';
import { statusOf } from './docker-errors.ts';
import type { Images } from './images.ts';
import type { SandboxPlan } from './plan.ts';
import { type SupervisedSandbox, sealedNameOf } from './sandbox.ts';
import type { LargeInput } from './types.ts';

const REPOSITORY = 'passk-files';
const BUILDS_AT_ONCE = 2;
const INDEX_SECONDS = 3600;
/** A layer is built under limits of its own. The task's apply to its trials. */
const BUILD_LIMITS = { memoryBytes: 2 * 2 ** 30, diskBytes: 2 ** 36, cpus: undefined };
/** In a layer, such a name means that a file was deleted. */
const WHITEOUT = /(^|\/)\.wh\./;

class NotLayerable extends Error {}

interface Base {
  image: string;
  plan: SandboxPlan;
  /** Names the supervisor, whose own format the sealed files have. */
  runtimeVolume: string;
  open(image: string, plan: SandboxPlan): Promise<SupervisedSandbox>;
}

/** Adds a trial's large inputs to its image, one layer each, so that an engine gets them once and trials share them. */
export class FileLayers {
  readonly #docker: Dockerode;
  readonly #images: Images;
  readonly #limitBuilds = pLimit(BUILDS_AT_ONCE);
  readonly #notLayerable = new Set<string>();

  constructor(docker: Dockerode, images: Images) {
    this.#docker = docker;
    this.#images = images;
  }

  /** The plan lists the inputs that the image holds. Any other is left for the trial to send. */
  async stack(base: Base, inputs: readonly LargeInput[]): Promise<{ image: string; plan: SandboxPlan }> {
    let { image } = base;
    const layers: LargeInput[] = [];
    for (const input of inputs) {
      const isRepeated = layers.some(({ use, blob }) => use === input.use && blob === input.blob);
      if (isRepeated || !suits(input, base.plan) || this.#notLayerable.has(input.blob)) continue;
      try {
        image = await this.#add({ ...base, image }, [input.use, input.blob], (sandbox) => fill(sandbox, input));
      } catch (error) {
        if (!(error instanceof NotLayerable)) throw error;
        this.#notLayerable.add(input.blob);
        continue;
      }
      // Files get new times as they become a layer, so the index is made in a further container.
      if (input.use === 'workspace') image = await this.#add({ ...base, image }, 'index', index);
      layers.push(input);
    }
    const sealed = layers.flatMap((input) => {
      if (input.use === 'workspace') return [SEALED_INDEX, SEALED_TESTS];
      return input.use === 'agent' ? [] : [sealedNameOf(input)];
    });
    const workspaceLayerBytes = layers.find(({ use }) => use === 'workspace')?.content.length;
    const held = layers.map(({ use, blob }) => ({ use, blob }));
    return { image, plan: { ...base.plan, layers: held, sealed, workspaceLayerBytes } };
  }

  async #add(base: Base, content: unknown, write: (sandbox: SupervisedSandbox) => Promise<unknown>): Promise<string> {
    const { workdir, user } = base.plan;
    const root = base.plan.root && 'full';
    const key = [base.image, base.runtimeVolume, { workdir, user, root }, content];
    const image = await this.#images.cached(REPOSITORY, key, (name) =>
      this.#limitBuilds(async () => {
        await using sandbox = await base.open(base.image, { ...base.plan, ...BUILD_LIMITS, root, hostNames: [] });
        await write(sandbox);
        await this.#docker.getContainer(sandbox.container.id).commit({ ...name, pause: false });
      }),
    );
    return image.Id;
  }
}

/** Whether a trial finds the input in a layer just as it would if it had sent it. */
function suits({ use, content }: LargeInput, plan: SandboxPlan): boolean {
  if (use === 'hidden' || use === 'fixture') return true;
  // A layer keeps nothing that was written to a mount, and an ENTRYPOINT runs before the files arrive.
  if (plan.volumes.length > 0 || plan.workdir.startsWith('/dev/') || plan.entrypoint.length > 0) return false;
  return content.length <= plan.diskBytes;
}

async function fill(sandbox: SupervisedSandbox, input: LargeInput): Promise<void> {
  const { use, blob, content } = input;
  announce(`Sending ${Math.round(content.length / 2 ** 20)} MB of ${SUBJECTS[use]} to the Docker engine, once`);
  const seal = (body: Buffer): Promise<unknown> =>
    sandbox.ask('appendSealed', { name: sealedNameOf(input) }, z.undefined(), { body });
  const batches = (): AsyncIterable<Batch> => batchesOf(streamFiles({ archive: blob }, async () => content));
  if (use === 'fixture') {
    for await (const chunk of content.chunks()) await seal(chunk);
  } else if (use === 'hidden') {
    for await (const { entries, body } of batches()) await seal(encodeFrame(entries, body));
  } else {
    await sandbox.putBatches(use, refusingWhiteouts(batches()));
  }
}

const SUBJECTS = {
  workspace: "a task's files",
  agent: "an agent's files",
  hidden: 'hidden tests',
  fixture: 'a fixture',
};

async function* refusingWhiteouts(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  for await (const batch of batches) {
    if (batch.entries.some(({ path }) => WHITEOUT.test(path))) throw new NotLayerable();
    yield batch;
  }
}

function index(sandbox: SupervisedSandbox): Promise<unknown> {
  return sandbox.ask('indexWorkspace', {}, z.undefined(), { answerSeconds: INDEX_SECONDS });
}

/** Removes the layers that no container uses, and gives their number. A trial that needs one builds it again. */
export async function removeFileLayers(
  docker: Dockerode,
  { olderThanMs = 0, dryRun = false }: { olderThanMs?: number; dryRun?: boolean },
): Promise<number> {
  const images = await docker.listImages({ filters: { reference: [REPOSITORY] } });
  const due = images.filter(({ Created }) => olderThanMs === 0 || Date.now() - Created * 1000 > olderThanMs);
  const tags = due.flatMap(({ RepoTags }) => RepoTags ?? []).filter((tag) => tag.includes(`${REPOSITORY}:`));
  if (dryRun) return tags.length;
  let removed = 0;
  for (const tag of tags) {
    try {
      await docker.getImage(tag).remove();
      removed++;
    } catch (error) {
      if (statusOf(error) !== 404 && statusOf(error) !== 409) throw error;
    }
  }
  return removed;
}
