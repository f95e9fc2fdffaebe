import type { Command } from 'commander';
import { dryRun } from '../../api/run/dry-run.ts';
import type { PlanOptions } from '../../api/run/options.ts';
import { mayGrow } from '../../core/runs/concurrency.ts';
import { DEFAULT_SHARD_SIZE, MAX_SHARD_SIZE } from '../../core/runs/manifest.ts';
import { runIdSchema } from '../../core/schemas/run.ts';
import { type Difficulty, difficultySchema } from '../../core/schemas/task.ts';
import { usd } from '../../core/util/format.ts';
import { count } from '../../core/util/text.ts';
import { list, listOf, valueOfType, wholeNumber } from '../flags.ts';
import { type FollowFlags, runAndReport } from '../follow-run.ts';
import { print, printJson } from '../output.ts';
import { duration } from '../progress.ts';
import { addReportOptions } from '../report-output.ts';
import { addChoiceOptions, addExecutionOptions, type ChoiceFlags } from '../run-flags.ts';

interface Flags extends FollowFlags, ChoiceFlags {
  task?: string[];
  tag?: string[];
  difficulty?: Difficulty[];
  shardSize?: number;
  dryRun?: boolean;
  baseline?: string | false;
  against?: string;
  pinned?: boolean;
  failed?: string;
  runId?: string;
}

export default function run(command: Command): void {
  addChoiceOptions(command)
    .argument('<suite>', 'A suite folder, a single task file, or the name of a pushed suite')
    .option('--task <glob>', 'Only tasks whose id matches', (glob, earlier: string[] = []) => [...earlier, glob])
    .option('--tag <tag>', 'Only tasks with this tag', list)
    .option('--difficulty <level>', 'Only easy, medium or hard tasks', listOf(difficultySchema))
    .option('--failed <run>', 'Only the tasks that failed in that run')
    .option('--shard-size <n>', `Trials in a shard (default: ${DEFAULT_SHARD_SIZE})`, wholeNumber(1, MAX_SHARD_SIZE))
    .option('--baseline <file>', "A baseline other than the suite's baseline.json")
    .option('--no-baseline', "Ignore the suite's baseline")
    .option('--against <ref>', 'Also run the first version as it is at this git ref, and use that as the baseline')
    .option('--pinned', 'Run the version that the baseline was pinned from')
    .option('--run-id <id>', 'The same id joins or resumes that run', valueOfType(runIdSchema))
    .option('--dry-run', 'Show the plan, with its likely cost and time, and start nothing');
  addReportOptions(addExecutionOptions(command));
  command.action(act);
}

async function act(suite: string, flags: Flags): Promise<void> {
  const { versions, trials, sample, seed, decide, baseline, against, pinned, failed } = flags;
  const plan: PlanOptions = {
    ...{ versions, trials, sample, seed, decide, baseline, against, pinned, failed },
    models: flags.model,
    tasks: flags.task,
    tags: flags.tag,
    difficulties: flags.difficulty,
    shard_size: flags.shardSize,
    run_id: flags.runId,
  };
  if (flags.dryRun) return printPlan(suite, plan, flags);
  // A dry run has no use for Temporal's client, which is slow to load.
  const { startRun } = await import('../../api/run/start.ts');
  await runAndReport(flags, (options) => startRun(suite, { ...plan, ...options }));
}

async function printPlan(suite: string, options: PlanOptions, flags: Flags): Promise<void> {
  const execution = { concurrency: flags.concurrency, budget_usd: flags.budget, queue: flags.queue };
  const { plan, size, unknown } = await dryRun(suite, { ...options, ...execution });
  if (flags.json) return printJson(plan);
  const { estimate } = plan;
  const outlook = estimate
    ? [
        `Likely cost: ${estimate.cost_usd === null ? 'unknown, since a model has no price' : usd(estimate.cost_usd)}`,
        `Likely time: ${duration(estimate.seconds)} of the agent's own, plus sandbox starts and grading`,
        `Going by: ${estimate.from_runs.join(', ')}`,
      ]
    : [`No earlier run of this suite has results for ${unknown.join(', ')}, so cost and time are unknown.`];
  const growth = mayGrow(execution) ? ' at first, and more where memory allows' : '';
  const shape = `${count(plan.shards, 'shard')}, up to ${count(plan.concurrency, 'trial')} in flight${growth}`;
  print(`${plan.suite}: ${size}`, shape, ...outlook, 'Nothing was started.');
}
