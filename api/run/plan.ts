import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseBaseline } from '../../core/report/baseline.ts';
import { BASELINE_FILE, readBaselineFile } from '../../core/report/baseline-file.ts';
import { readGitState } from '../../core/runs/git.ts';
import { checkBudgetable, planRun, type RunPlan } from '../../core/runs/prepare-run.ts';
import { pinnedSelection, type Selection } from '../../core/runs/selection.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { nameSchema, type PushedSuite } from '../../core/schemas/pushed.ts';
import type { Suite } from '../../core/schemas/suite.ts';
import { findPushed } from '../../core/store/pushed.ts';
import { type LoadedSuite, loadSuite } from '../../core/suite/load.ts';
import { connectStore } from '../open-store.ts';
import { streamResults } from '../results.ts';
import { withVersionAt } from './against.ts';
import type { ExecutionOptions, PlanOptions, SuiteDefinition } from './options.ts';
import { resultsFileIn } from './results-file.ts';

/** A suite from disk, or one that was pushed. */
export type Source = LoadedSuite | { suite: Suite; pushed: PushedSuite };

/** Loads a suite, selects from it, and makes every check that needs no Docker and no Temporal. */
export async function planSuite(
  suite: string | SuiteDefinition,
  options: PlanOptions & ExecutionOptions,
): Promise<{ source: Source; plan: RunPlan }> {
  const { cwd = '.', against: ref, failed } = options;
  const pathOf = (path: string): string => (cwd === '.' ? path : resolve(cwd, path));
  const isObject = typeof suite !== 'string';
  if (ref !== undefined && options.baseline) {
    throw new UsageError('--against and --baseline each give a baseline. Leave one of them out.');
  }
  const opened = isObject ? await loadSuite(cwd, { definition: suite }) : await openSource(suite, pathOf(suite));
  // A suite that is given as an object has no folder of its own, and so no baseline.json and no results/.
  const onDisk = !isObject && 'folder' in opened ? opened : undefined;
  const needsOwnBaseline = options.baseline === undefined && !isObject && (ref === undefined || options.pinned);
  const [baseline, task_ids, git] = await Promise.all([
    options.baseline ? readBaselineFile(pathOf(options.baseline)) : needsOwnBaseline ? baselineOf(opened) : undefined,
    failed === undefined ? undefined : failedTasksOf(failed, opened.suite),
    'pushed' in opened ? opened.pushed.git : readGitState(opened.folder),
  ]);
  const selection = options.pinned ? selectPinned(opened.suite, baseline, options) : options;
  const atRef = ref === undefined ? undefined : await withVersionAt(ref, onDisk, selection);
  const source = atRef?.source ?? opened;
  // Under --against, the suite has just the versions to run by now.
  const { versions, models }: Selection = atRef ? {} : selection;
  const plan = planRun(source.suite, {
    ...options,
    ...{ versions, models, task_ids, git },
    against: atRef?.against,
    baseline: atRef ? undefined : baseline,
    results_file: onDisk && resultsFileIn(onDisk.folder),
  });
  if (options.budget_usd) checkBudgetable(plan.suite, plan.run);
  return { source, plan };
}

function selectPinned(suite: Suite, baseline: Buffer | undefined, { versions, models }: PlanOptions): Selection {
  if (versions || models)
    throw new UsageError('--pinned chooses the version itself. Leave out --versions and --model.');
  if (baseline) return pinnedSelection(suite, parseBaseline(baseline, 'The baseline'));
  throw new UsageError('--pinned needs a baseline, and this run has none. Pin one with `passk baseline pin RUN`.');
}

/** A path that exists wins over a pushed name. */
async function openSource(name: string, path: string): Promise<Source> {
  if (existsSync(path) || !nameSchema.safeParse(name).success) return loadSuite(path);
  const store = await connectStore();
  const pushed = await findPushed(store, name);
  if (pushed) return { suite: await store.suites.get(pushed.suite), pushed };
  throw new UsageError(
    `${name}: There is no such folder or file, and no pushed suite of that name. Start a suite with: passk init ${name}`,
  );
}

/** The suite's own baseline, if it has one. */
export async function baselineOf(source: Source): Promise<Buffer | undefined> {
  if ('pushed' in source) {
    const { baseline } = source.pushed;
    return baseline ? (await connectStore()).suites.readBlob(baseline) : undefined;
  }
  const pinned = join(source.folder, BASELINE_FILE);
  return existsSync(pinned) ? readBaselineFile(pinned) : undefined;
}

async function failedTasksOf(reference: string, suite: Suite): Promise<string[]> {
  const failed = new Set<string>();
  for await (const results of await streamResults(reference, 'failed')) {
    for (const { task_id } of results) failed.add(task_id);
  }
  if (suite.tasks.some(({ task_id }) => failed.has(task_id))) return [...failed];
  throw new UsageError(
    failed.size === 0
      ? `No task failed in ${reference}, so there is nothing to run. \`passk retry\` runs errored trials again.`
      : `The suite ${suite.name} has none of the tasks that failed in ${reference}. \`passk runs\` lists each run's suite.`,
  );
}
