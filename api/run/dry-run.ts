import { printJson } from '../../core/report/render/screen.ts';
import { shardCount, trialsOf } from '../../core/schemas/plan.ts';
import { isScored } from '../../core/schemas/result.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Version } from '../../core/schemas/suite.ts';
import { sumUsd } from '../../core/schemas/totals.ts';
import type { Store } from '../../core/store/store.ts';
import { usd } from '../../core/util/format.ts';
import { count, printable } from '../../core/util/text.ts';
import { duration, sizeOf } from './words.ts';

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

/** Prints a run's plan, with the cost and time that earlier runs of the same suite and models suggest. */
export async function printPlan(
  store: Store,
  run: Run,
  options: { concurrency: number; mayGrow: boolean; json?: boolean },
): Promise<void> {
  const { concurrency } = options;
  const estimates = await estimateVersions(store, run);
  const unknown = run.versions.filter((version) => !estimates.has(version)).map((version) => version.name);
  const known = [...estimates.values()];
  const seconds = known.reduce((sum, estimate) => sum + estimate.seconds, 0) / concurrency;
  const plan = {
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
  if (options.json) return printJson(plan);

  const { estimate } = plan;
  const outlook = estimate
    ? [
        `Likely cost: ${estimate.cost_usd === null ? 'unknown, since a model has no price' : usd(estimate.cost_usd)}`,
        `Likely time: ${duration(estimate.seconds)} of the agent's own, plus sandbox starts and grading`,
        `Going by: ${estimate.from_runs.join(', ')}`,
      ]
    : [`No earlier run of this suite has results for ${unknown.join(', ')}, so cost and time are unknown.`];
  const growth = options.mayGrow ? ' at first, and more where memory allows' : '';
  const shape = `${count(plan.shards, 'shard')}, up to ${count(concurrency, 'trial')} in flight${growth}`;
  console.log(printable([`${plan.suite}: ${sizeOf(run)}`, shape, ...outlook, 'Nothing was started.'].join('\n')));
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
    seconds: tasks.reduce((sum, task) => sum + task.trials * task.seconds, 0),
    longest_seconds: tasks.reduce((longest, task) => Math.max(longest, task.seconds), 0),
  };
}

function meanOf(samples: Sample[]): Sample {
  const costs = samples.flatMap((sample) => sample.usd ?? []);
  return {
    usd: costs.length === 0 ? null : sumUsd(costs) / costs.length,
    seconds: samples.reduce((sum, sample) => sum + sample.seconds, 0) / samples.length,
  };
}
