import { shardCount, trialsOf } from '../../core/schemas/plan.ts';
import { isScored } from '../../core/schemas/result.ts';
import { DEFAULT_SETTINGS, type Run } from '../../core/schemas/run.ts';
import type { Version } from '../../core/schemas/suite.ts';
import { sumUsd } from '../../core/schemas/totals.ts';
import type { Store } from '../../core/store/store.ts';
import { sumOf } from '../../core/util/numbers.ts';
import { count } from '../../core/util/text.ts';
import { connectStore } from '../open-store.ts';
import type { ExecutionOptions, PlanOptions } from './options.ts';
import { planSuite } from './plan.ts';

const RUNS_SEARCHED = 50;

interface Sample {
  usd: number | null;
  seconds: number;
}

type SamplesByTask = Map<string, Sample[]>;

/** What one version's trials are likely to take in all, by the run named. */
interface Estimate extends Sample {
  run_id: string;
  longest_seconds: number;
}

interface DryRun {
  plan: {
    format: 1;
    suite: string;
    versions: string[];
    tasks: string[];
    trials: { planned: number };
    shards: number;
    concurrency: number;
    estimate: { cost_usd: number | null; seconds: number; from_runs: string[] } | null;
  };
  size: string;
  /** The versions for which no earlier run has results. */
  unknown: string[];
}

export function sizeOf(run: Run): string {
  const versions = run.versions.map((version) => version.name).join(', ');
  return `${count(trialsOf(run).length, 'trial')} of ${count(run.tasks.length, 'task')}, with ${versions}`;
}

/** Plans a run and starts nothing. The cost and time are those that earlier runs of the same suite and models suggest. */
export async function dryRun(suite: string, options: PlanOptions & ExecutionOptions): Promise<DryRun> {
  const { run } = (await planSuite(suite, options)).plan;
  const store = await connectStore();
  const { concurrency = DEFAULT_SETTINGS.concurrency } = options;
  const estimates = await estimateVersions(store, run);
  const unknown = run.versions.filter((version) => !estimates.has(version)).map((version) => version.name);
  const known = [...estimates.values()];
  const seconds = sumOf(known, (estimate) => estimate.seconds) / concurrency;
  const plan: DryRun['plan'] = {
    format: 1,
    suite: run.suite.name,
    versions: run.versions.map((version) => version.name),
    tasks: run.tasks.map((task) => task.task_id),
    trials: { planned: trialsOf(run).length },
    shards: shardCount(run),
    concurrency,
    estimate:
      unknown.length > 0
        ? null
        : {
            cost_usd: known.some(({ usd }) => usd === null) ? null : sumUsd(known.map(({ usd }) => usd)),
            seconds: Math.max(seconds, ...known.map((estimate) => estimate.longest_seconds)),
            from_runs: [...new Set(known.map((estimate) => estimate.run_id))],
          },
  };
  return { plan, size: sizeOf(run), unknown };
}

async function estimateVersions(store: Store, run: Run): Promise<Map<Version, Estimate>> {
  const estimates = new Map<Version, Estimate>();
  for (const id of (await store.runs.listIds()).slice(0, RUNS_SEARCHED)) {
    if (estimates.size === run.versions.length) break;
    const earlier = await store.runs.find(id);
    if (earlier?.kind !== 'run' || earlier.suite.name !== run.suite.name) continue;
    let byVersion: Map<string, SamplesByTask> | undefined;
    for (const version of run.versions.filter((wanted) => !estimates.has(wanted))) {
      const alike = earlier.versions.filter(
        ({ model, command }) => model === version.model && command === version.command,
      );
      const match = alike.find(({ name }) => name === version.name) ?? alike[0];
      if (!match) continue;
      byVersion ??= await samplesByVersion(store, earlier);
      const samples = byVersion.get(match.name);
      if (samples?.size) estimates.set(version, { ...extrapolate(run, samples), run_id: id });
    }
  }
  return estimates;
}

async function samplesByVersion(store: Store, run: Run): Promise<Map<string, SamplesByTask>> {
  const byVersion = new Map<string, SamplesByTask>(run.versions.map(({ name }) => [name, new Map()]));
  for await (const entries of store.entries.readRun(run)) {
    for (const { result, spent_usd } of entries) {
      const samples = byVersion.get(result.agent_config.version);
      if (!samples || !isScored(result)) continue;
      const ofTask = samples.get(result.task_id) ?? [];
      ofTask.push({
        usd: result.metrics.cost_usd === null ? null : spent_usd,
        seconds: result.metrics.time_seconds ?? 0,
      });
      samples.set(result.task_id, ofTask);
    }
  }
  return byVersion;
}

/** A task that did not run before counts as an average one. */
function extrapolate(run: Run, samples: SamplesByTask): Omit<Estimate, 'run_id'> {
  const means = new Map([...samples].map(([taskId, ofTask]) => [taskId, meanOf(ofTask)]));
  const average = meanOf([...means.values()]);
  const tasks = run.tasks.map(({ task_id, trials }) => ({ trials, ...(means.get(task_id) ?? average) }));
  return {
    usd: average.usd === null ? null : sumUsd(tasks.map((task) => task.trials * (task.usd ?? average.usd ?? 0))),
    seconds: sumOf(tasks, (task) => task.trials * task.seconds),
    longest_seconds: tasks.reduce((longest, task) => Math.max(longest, task.seconds), 0),
  };
}

function meanOf(samples: Sample[]): Sample {
  const costs = samples.flatMap((sample) => sample.usd ?? []);
  return {
    usd: costs.length === 0 ? null : sumUsd(costs) / costs.length,
    seconds: sumOf(samples, (sample) => sample.seconds) / samples.length,
  };
}
