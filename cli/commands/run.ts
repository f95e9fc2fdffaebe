import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { type ConcludeFlags, conclude } from '../../api/run/conclude.ts';
import { printPlan } from '../../api/run/dry-run.ts';
import { addChoiceOptions, addDriveOptions, type ChoiceFlags, settingsOf } from '../../api/run/options.ts';
import { resultsFileIn } from '../../api/run/results-file.ts';
import { baselineOf, openSource } from '../../api/run/source.ts';
import { ensureDocker, ensureTemporal } from '../../core/local/index.ts';
import { DEFAULT_SHARD_SIZE, MAX_SHARD_SIZE } from '../../core/runs/manifest.ts';
import { checkBudgetable, planRun } from '../../core/runs/prepare-run.ts';
import { DEFAULT_SETTINGS, runIdSchema } from '../../core/schemas/run.ts';
import { type Difficulty, difficultySchema } from '../../core/schemas/task.ts';
import { list, listOf, valueOfType, wholeNumber } from '../flags.ts';
import { addReportOptions } from '../report-output.ts';

interface Flags extends ConcludeFlags, ChoiceFlags {
  task?: string[];
  tag?: string[];
  difficulty?: Difficulty[];
  shardSize?: number;
  dryRun?: boolean;
  baseline?: string;
  runId?: string;
}

export default function run(command: Command): void {
  addChoiceOptions(command)
    .argument('<suite>', 'A suite folder, a single task file, or the name of a pushed suite')
    .option('--task <glob>', 'Only tasks whose id matches', (glob, earlier: string[] = []) => [...earlier, glob])
    .option('--tag <tag>', 'Only tasks with this tag', list)
    .option('--difficulty <level>', 'Only easy, medium or hard tasks', listOf(difficultySchema))
    .option('--shard-size <n>', `Trials in a shard (default: ${DEFAULT_SHARD_SIZE})`, wholeNumber(1, MAX_SHARD_SIZE))
    .option('--baseline <file>', "A baseline other than the suite's baseline.json")
    .option('--run-id <id>', 'The same id joins or resumes that run', valueOfType(runIdSchema))
    .option('--dry-run', 'Show the plan, with its likely cost and time, and start nothing');
  addReportOptions(addDriveOptions(command));
  command.action(act);
}

async function act(pathOrName: string, flags: Flags): Promise<void> {
  const source = await openSource(pathOrName);
  const baseline = await baselineOf(source, flags.baseline);
  const plan = planRun(source.suite, {
    versions: flags.versions,
    models: flags.model,
    tasks: flags.task,
    tags: flags.tag,
    difficulties: flags.difficulty,
    sample: flags.sample,
    seed: flags.seed,
    trials: flags.trials,
    shard_size: flags.shardSize,
    run_id: flags.runId,
    results_file: 'folder' in source ? resultsFileIn(source.folder) : undefined,
    baseline,
  });
  if (flags.budget) checkBudgetable(plan.suite, plan.run);

  const needsDocker = !flags.dryRun && !('pushed' in source && flags.queue);
  // Where the local services are down, they start side by side.
  const [store] = await Promise.all([connectStore(), flags.dryRun || ensureTemporal(), needsDocker && ensureDocker()]);
  const settings = settingsOf(flags);
  if (flags.dryRun) {
    const mayGrow = !flags.concurrency && !flags.budget && !flags.queue;
    return printPlan(store, plan.run, { ...DEFAULT_SETTINGS, ...settings, mayGrow, json: flags.json });
  }
  // A dry run has no use for Temporal's client, which is slow to load.
  const { launchRun } = await import('../../api/run/launch.ts');
  const launched = await launchRun(store, source, plan, { settings, queue: flags.queue, detach: flags.detach });
  await conclude(store, launched, flags);
}
