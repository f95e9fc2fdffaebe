import { rubricsOf } from '../../core/graders/checks/rubrics.ts';
import { planRun } from '../../core/runs/prepare-run.ts';
import { isScored, type Result } from '../../core/schemas/result.ts';
import type { Suite } from '../../core/schemas/suite.ts';
import type { LoadedSuite } from '../../core/suite/load.ts';
import { connectStore } from '../open-store.ts';
import type { CommandOptions } from '../run/options.ts';
import { runPlan } from '../run/start.ts';

export interface Proof {
  run_id: string;
  solutions_passed: string[];
  solutions_failed: { task_id: string; evidence: string }[];
  no_solution: string[];
  passed_by_doing_nothing: string[];
  /** Trials that errored or never ran, and so prove nothing. */
  unscored: { task_id: string; version: string; error: string }[];
}

/** Runs each task once with its solution and once doing nothing, as a run that leaves no mark on the suite. */
export async function prove(loaded: LoadedSuite, events: CommandOptions): Promise<Proof> {
  const { suite } = loaded;
  const plan = planRun(withScriptedVersions(suite), { trials: 1 });
  const store = await connectStore();
  const run = await runPlan(store, loaded, plan, { ...events, listed: false });
  const results: Result[] = [];
  for await (const batch of store.entries.readRun(run)) results.push(...batch.map(({ result }) => result));
  results.sort((a, b) => a.task_id.localeCompare(b.task_id, 'en', { numeric: true }));

  const unsolved = new Set(suite.tasks.filter(({ solution }) => solution === undefined).map(({ task_id }) => task_id));
  const solved = results.filter(
    ({ agent_config, task_id }) => agent_config.version === 'solution' && !unsolved.has(task_id),
  );
  const idle = results.filter(({ agent_config }) => agent_config.version === 'nothing');
  const passedIds = (some: Result[]): string[] =>
    some.filter(({ status }) => status === 'passed').map(({ task_id }) => task_id);
  return {
    run_id: run.run_id,
    solutions_passed: passedIds(solved),
    solutions_failed: solved
      .filter(({ status }) => status === 'failed')
      .map(({ task_id, grading }) => ({ task_id, evidence: grading.evidence })),
    no_solution: [...unsolved],
    passed_by_doing_nothing: passedIds(idle),
    unscored: [...solved, ...idle]
      .filter((result) => !isScored(result))
      .map(({ task_id, agent_config, error = 'It did not run.' }) => ({
        task_id,
        version: agent_config.version,
        error,
      })),
  };
}

function withScriptedVersions(suite: Suite): Suite {
  const { judge, ...rest } = suite;
  // Without a rubric or a tool fault a judge decides nothing, so it need not be paid.
  const needsJudge = suite.tasks.some((task) => Object.keys(rubricsOf(task)).length > 0 || task.faults.length > 0);
  const versions = ['solution', 'nothing'].map((name) => ({ name, model: `scripted/${name}` }));
  return { ...rest, ...(needsJudge && { judge }), versions, thresholds: {} };
}
