import type Dockerode from 'dockerode';
import pLimit from 'p-limit';
import { z } from 'zod';
import { encodeFrame } from '../../sandbox-images/supervisor/frames.ts';
import { AGENT_FOLDER } from '../../sandbox-images/supervisor/protocol.ts';
import { announce } from '../machine/programs.ts';
import { messageOf } from '../schemas/errors.ts';
import { streamFiles } from '../util/archive.ts';
import { notice } from '../util/context.ts';
import { type Batch, batchesOf } from './batches.ts';
import { statusOf } from './docker-errors.ts';
import type { ImageName, Images } from './images.ts';
import type { SandboxPlan } from './plan.ts';
import { type SupervisedSandbox, sealedNameOf } from './sandbox.ts';
import type { LargeInput } from './types.ts';
import {
  findWorkspaceVolume,
  newWorkspaceVolume,
  removeUnusedVolumes,
  WORKSPACE_LABEL,
  type WorkspaceVolume,
} from './workspace-volumes.ts';

const REPOSITORY = 'passk-files';
const BUILDS_AT_ONCE = 2;
const INDEX_SECONDS = 3600;
/** A layer is built under limits of its own. The task's apply to its trials. */
const BUILD_LIMITS = { memoryBytes: 2 * 2 ** 30, diskBytes: 2 ** 36, cpus: undefined };
/** In a layer, such a name means that a file was deleted. */
const WHITEOUT = /(^|\/)\.wh\./;

const NO_SHARING = 'This engine cannot share a large workspace, so each trial gets a copy.';

class NotLayerable extends Error {}

interface Base {
  image: string;
  plan: SandboxPlan;
  /** Names the supervisor, whose own format the sealed files have. */
  runtimeVolume: string;
  open(image: string, plan: SandboxPlan): Promise<SupervisedSandbox>;
}

type Stacked = Pick<Base, 'image' | 'plan'>;

/**
 * Adds a trial's large inputs to its image, one layer each, so that an engine gets them once and trials share them.
 * A workspace goes into a volume, and its layer only names that.
 */
export class FileLayers {
  readonly #docker: Dockerode;
  readonly #images: Images;
  readonly #limitBuilds = pLimit(BUILDS_AT_ONCE);
  readonly #notLayerable = new Set<string>();
  #overlaysWork: Promise<boolean> | undefined;

  constructor(docker: Dockerode, images: Images) {
    this.#docker = docker;
    this.#images = images;
  }

  /** The plan lists the inputs that the engine holds. Any other is left for the trial to send. */
  async stack(base: Base, inputs: readonly LargeInput[]): Promise<Stacked> {
    let { image, plan } = base;
    const layers: LargeInput[] = [];
    for (const input of inputs) {
      const isRepeated = layers.some(({ use, blob }) => use === input.use && blob === input.blob);
      if (isRepeated || !suits(input, base.plan) || this.#notLayerable.has(input.blob)) continue;
      try {
        if (input.use === 'workspace') ({ image, plan } = await this.#addWorkspace({ ...base, image }, input));
        else image = await this.#add({ ...base, image }, input);
        layers.push(input);
      } catch (error) {
        if (!(error instanceof NotLayerable)) throw error;
        this.#notLayerable.add(input.blob);
      }
    }
    const sealed = layers.filter(({ use }) => use === 'hidden' || use === 'fixture').map(sealedNameOf);
    return { image, plan: { ...plan, layers: layers.map(({ use, blob }) => ({ use, blob })), sealed } };
  }

  async #add(base: Base, input: LargeInput): Promise<string> {
    return (await this.#images.cached(REPOSITORY, keyOf(base, input), (name) => this.#build(base, input, name))).Id;
  }

  async #addWorkspace(base: Base, input: LargeInput): Promise<Stacked> {
    if ((await this.#overlaysWork) === false) throw new NotLayerable();
    const key = keyOf(base, input);
    const build = (name: ImageName): Promise<void> => this.#build(base, input, name);
    let image = await this.#images.cached(REPOSITORY, key, build);
    let workspaceVolume = await this.#volumeOf(image);
    // `docker volume prune` takes the volume and leaves the image.
    while (!workspaceVolume) {
      image = await this.#images.remade(image, REPOSITORY, key, build);
      workspaceVolume = await this.#volumeOf(image);
    }
    // Git looks for a repository above the workdir only as far as a mount point.
    const env = { GIT_DISCOVERY_ACROSS_FILESYSTEM: '1', ...base.plan.env };
    const plan = { ...base.plan, env, workspaceVolume, workspaceLayerBytes: input.content.length };
    const shared = { image: image.Id, plan };
    this.#overlaysWork ??= this.#tryOverlay(base, shared).catch((error) => {
      this.#overlaysWork = undefined;
      throw error;
    });
    if (!(await this.#overlaysWork)) throw new NotLayerable();
    return shared;
  }

  #volumeOf({ Config }: Dockerode.ImageInspectInfo): Promise<WorkspaceVolume | undefined> {
    return findWorkspaceVolume(this.#docker, Config.Labels[WORKSPACE_LABEL] as string);
  }

  /** A rootless engine cannot mount the overlay, for one. Rejects where a sandbox does not start without it either. */
  async #tryOverlay(base: Base, shared: Stacked): Promise<boolean> {
    const start = async ({ image, plan }: Stacked): Promise<void> => {
      await using _sandbox = await base.open(image, { ...plan, ...BUILD_LIMITS });
    };
    try {
      await start(shared);
      return true;
    } catch (error) {
      await start({ image: shared.image, plan: base.plan });
      notice(`${NO_SHARING} ${messageOf(error)}`);
      return false;
    }
  }

  #build(base: Base, input: LargeInput, name: ImageName): Promise<void> {
    return this.#limitBuilds(async () => {
      const workspaceVolume = input.use === 'workspace' ? newWorkspaceVolume() : undefined;
      const root = base.plan.root && 'full';
      const plan: SandboxPlan = { ...base.plan, ...BUILD_LIMITS, root, hostNames: [], workspaceVolume };
      await using sandbox = await base.open(base.image, plan);
      if (workspaceVolume && !(await findWorkspaceVolume(this.#docker, workspaceVolume.name))) {
        this.#overlaysWork = Promise.resolve(false);
        notice(`${NO_SHARING} It ignores the options of a container's volumes.`);
        throw new NotLayerable();
      }
      await fill(sandbox, input);
      const changes = workspaceVolume && `LABEL ${WORKSPACE_LABEL}=${workspaceVolume.name}`;
      await this.#docker
        .getContainer(sandbox.container.id)
        .commit({ ...name, pause: false, ...(changes && { changes }) });
    });
  }
}

function keyOf({ image, runtimeVolume, plan: { workdir, user, root } }: Base, { use, blob }: LargeInput): unknown {
  return [image, runtimeVolume, { workdir, user, root: root && 'full' }, [use, blob]];
}

/** Whether a trial finds the input in a layer just as it would if it had sent it. */
function suits({ use, content }: LargeInput, plan: SandboxPlan): boolean {
  if (use === 'hidden' || use === 'fixture') return true;
  // A layer keeps nothing that was written to a mount, and an ENTRYPOINT runs before the files arrive.
  if (plan.volumes.length > 0 || plan.workdir.startsWith('/dev/') || plan.entrypoint.length > 0) return false;
  // The workspace's mount would cover the agent's files.
  if (use === 'workspace' && `${AGENT_FOLDER}/`.startsWith(`${plan.workdir}/`)) return false;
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
  } else if (use === 'agent') {
    await sandbox.putBatches(use, refusingWhiteouts(batches()));
  } else {
    await sandbox.putBatches(use, batches());
    await sandbox.ask('shareWorkspace', {}, z.undefined(), { answerSeconds: INDEX_SECONDS });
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

/** Removes the layers that no container uses, with their volumes, and gives their number. Trials build them again. */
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
  await removeUnusedVolumes(docker);
  return removed;
}
