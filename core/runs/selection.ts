import picomatch from 'picomatch';
import type { Baseline } from '../report/baseline.ts';
import { configOf, differencesOf } from '../report/setup.ts';
import { UsageError } from '../schemas/errors.ts';
import type { Suite, Version } from '../schemas/suite.ts';
import type { Difficulty, Task } from '../schemas/task.ts';
import { someOf } from '../util/format.ts';
import { shuffled } from '../util/random.ts';

/** Which part of a suite to run. Values of one key are alternatives, and every key that is given must hold. */
export interface Selection {
  versions?: string[];
  models?: string[];
  /** Globs over task ids. */
  tasks?: string[];
  /** Exact ids. Those that the suite lacks are passed over. */
  task_ids?: string[];
  tags?: string[];
  difficulties?: Difficulty[];
  sample?: number;
  seed?: number;
}

export function selectVersions(suite: Pick<Suite, 'versions'>, { versions: names, models }: Selection): Version[] {
  const chosen = names ? [...new Set(names)].map((name) => versionNamed(suite.versions, name)) : suite.versions;
  if (models) {
    const distinct = [...new Set(models)];
    // Where one version is varied, the model alone tells the results apart.
    if (!names || chosen.length === 1) return distinct.map((model) => ({ ...chosen[0], name: model, model }));
    return chosen.flatMap((version) =>
      distinct.map((model) => ({ ...version, name: pairName(version, model), model })),
    );
  }
  if (chosen.length > 0) return chosen;
  throw new UsageError(
    'The suite has no version to run. Name a model with -m PROVIDER/MODEL, or add `versions` to config.yaml.',
  );
}

/** The selection that gives today's form of the version that a baseline was pinned from. */
export function pinnedSelection(
  { versions }: Pick<Suite, 'versions'>,
  { version: name, config }: Pick<Baseline, 'version' | 'config'>,
): Pick<Selection, 'versions' | 'models'> {
  if (versions.some((version) => version.name === name)) return { versions: [name] };
  const { model } = config;
  if (typeof model === 'string') {
    const paired = versions.find((version) => name === pairName(version, model));
    if (paired) return { versions: [paired.name], models: [model] };
    if (name === model) {
      // The name does not say which version -m was applied to, but the pinned configuration does.
      const distance = (version: Version): number => differencesOf(config, configOf({ ...version, model })).length;
      const [nearest] = versions.toSorted((a, b) => distance(a) - distance(b));
      return { versions: nearest && [nearest.name], models: [model] };
    }
  }
  throw new UsageError(
    `The baseline was pinned from the version "${name}", and the suite has ${some(versions.map((known) => known.name))}. ` +
      'Name the version with --versions in place of --pinned, or pin a new baseline.',
  );
}

function pairName(version: Version, model: string): string {
  return `${version.name}+${model}`;
}

function versionNamed(versions: readonly Version[], name: string): Version {
  const version = versions.find((candidate) => candidate.name === name);
  if (version) return version;
  throw new UsageError(`The suite has no version "${name}". It has ${some(versions.map((known) => known.name))}.`);
}

/** In the order in which they run: a seeded shuffle, so that half a run is already a fair sample. */
export function selectTasks(suite: Pick<Suite, 'tasks'>, selection: Selection): Task[] {
  const { tasks: globs, tags, difficulties, sample, seed = 0 } = selection;
  const ids = suite.tasks.map((task) => task.task_id);
  const named = new Set(globs ? globs.flatMap((glob) => idsMatching(glob, ids)) : ids);
  const listed = new Set(selection.task_ids ?? ids);
  const knownTags = [...new Set(suite.tasks.flatMap((task) => task.tags))];
  const unknownTag = tags?.find((tag) => !knownTags.includes(tag));
  if (unknownTag !== undefined) {
    throw new UsageError(`No task has the tag "${unknownTag}". The suite has ${some(knownTags)}.`);
  }

  const matching = suite.tasks
    .filter((task) => named.has(task.task_id) && listed.has(task.task_id))
    .filter((task) => !tags || tags.some((tag) => task.tags.includes(tag)))
    .filter((task) => !difficulties || difficulties.some((difficulty) => difficulty === task.difficulty));
  if (matching.length === 0) {
    throw new UsageError('No task matches the selection. Loosen --task, --tag, --difficulty or --failed.');
  }
  const ordered = shuffled(matching, seed, (task) => task.task_id);
  return sample === undefined ? ordered : stratifiedSample(ordered, sample);
}

const COMMA_OUTSIDE_BRACES = /,(?![^{]*\})/;

function idsMatching(glob: string, ids: string[]): string[] {
  if (ids.includes(glob)) return [glob];
  const parts = glob.split(COMMA_OUTSIDE_BRACES);
  if (parts.length > 1) return parts.flatMap((part) => idsMatching(part.trim(), ids));
  // `bash` lets a star match the slash of an id such as HumanEval/12.
  const matches = glob === '' ? () => false : picomatch(glob, { bash: true, dot: true });
  const found = ids.filter((id) => matches(id));
  if (found.length === 0) throw new UsageError(`No task id matches "${glob}". The suite has ${some(ids)}.`);
  return found;
}

/** Each difficulty gets one task, and the rest of the places go by its share of the suite. */
function stratifiedSample(ordered: Task[], size: number): Task[] {
  const claims = [...new Set(ordered.map((task) => task.difficulty))].flatMap((difficulty) =>
    ordered
      .filter((task) => task.difficulty === difficulty)
      .map((task, place, stratum) => ({ task, rank: place === 0 ? -stratum.length : (place + 0.5) / stratum.length })),
  );
  claims.sort((a, b) => a.rank - b.rank);
  const sampled = new Set(claims.slice(0, size).map(({ task }) => task));
  return ordered.filter((task) => sampled.has(task));
}

function some(names: string[]): string {
  return someOf(names, 8) || 'none';
}
