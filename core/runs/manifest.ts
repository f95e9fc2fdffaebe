import { randomBytes } from 'node:crypto';
import { printsOf, setupOfSuite } from '../report/setup.ts';
import { UsageError } from '../schemas/errors.ts';
import { canonicalJson } from '../schemas/json.ts';
import type { Run } from '../schemas/run.ts';
import type { Suite, Version } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';
import { hashJson } from '../util/hash.ts';
import { count } from '../util/text.ts';

export const DEFAULT_TRIALS = 3;
export const DEFAULT_SHARD_SIZE = 250;
export const MAX_SHARD_SIZE = 500;
const MAX_TRIALS = 2_000_000;
/** The run's workflow carries the list of its unfinished shards, in a payload of limited size. */
const MAX_SHARDS = 20_000;

type Frozen = Pick<
  Run,
  'run_id' | 'kind' | 'source_run_id' | 'shard_size' | 'tools' | 'images' | 'prices' | 'baseline'
>;

interface ManifestParts extends Partial<Frozen> {
  suite: Suite;
  /** In the order in which they run. */
  tasks: readonly Task[];
  versions: Version[];
  judge: Run['judge'];
  /** Overrides each task's number of trials, which overrides the suite's. */
  trials?: number;
  results_file?: string | null;
}

/** The random part comes first, so that a few characters name the run. */
export function newRunId(suiteName: string): string {
  const words =
    suiteName
      .toLowerCase()
      .slice(0, 32)
      .match(/[a-z\d]+/g) ?? [];
  return [randomBytes(4).toString('hex'), ...words].join('-');
}

export function buildManifest({ suite, tasks, versions, ...parts }: ManifestParts): Run {
  const run: Run = {
    format: 1,
    run_id: parts.run_id ?? newRunId(suite.name),
    created_at: new Date().toISOString(),
    kind: parts.kind ?? 'run',
    source_run_id: parts.source_run_id ?? null,
    suite: { name: suite.name, hash: hashJson(suite), results_file: parts.results_file ?? null },
    versions,
    tasks: tasks.map((task) => ({
      ...printsOf(task),
      trials: parts.trials ?? task.trials ?? suite.trials ?? DEFAULT_TRIALS,
      difficulty: task.difficulty ?? null,
      category: task.category ?? null,
      tags: task.tags,
    })),
    shard_size: parts.shard_size ?? DEFAULT_SHARD_SIZE,
    tools: parts.tools ?? [],
    images: parts.images ?? {},
    prices: parts.prices ?? {},
    judge: parts.judge,
    setup: setupOfSuite(suite),
    baseline: parts.baseline ?? null,
    thresholds: suite.thresholds,
    weights: suite.weights,
  };
  checkSize(run);
  return run;
}

function checkSize(run: Run): void {
  const planned = run.tasks.reduce((sum, task) => sum + task.trials, 0) * run.versions.length;
  if (planned > MAX_TRIALS) {
    throw new UsageError(
      `A run holds at most ${count(MAX_TRIALS, 'trial')}, and this one has ${count(planned, 'trial')}. ` +
        'Lower --trials, or select fewer tasks or versions.',
    );
  }
  if (planned > MAX_SHARDS * run.shard_size) {
    const smallest = Math.ceil(planned / MAX_SHARDS);
    throw new UsageError(
      `A run holds at most ${count(MAX_SHARDS, 'shard')}. Raise --shard-size to ${smallest} or more.`,
    );
  }
}

/** A launch may take up a stored run only where both would give the same report. */
export function checkSameRun(stored: Run, wanted: Run): void {
  const aspects: Record<string, (run: Run) => unknown> = {
    'other suite content': (run) => [run.kind, run.suite.hash],
    'other versions': (run) => run.versions,
    'other tasks or numbers of trials': (run) =>
      Object.fromEntries(run.tasks.map((task) => [task.task_id, task.trials])),
    'another baseline': (run) => run.baseline,
    [stored.decide ? '--decide' : 'no --decide']: (run) => run.decide === true,
  };
  for (const [difference, aspectOf] of Object.entries(aspects)) {
    if (canonicalJson(aspectOf(stored)) === canonicalJson(aspectOf(wanted))) continue;
    throw new UsageError(
      `Run ${stored.run_id} was started with ${difference}. Choose another --run-id, ` +
        `or carry that run on as it was with \`passk resume ${stored.run_id}\`.`,
    );
  }
}
