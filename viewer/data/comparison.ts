import { type ComparedRuns, readComparison } from '../../api/compare.ts';
import { resolveRun } from '../../api/run-reference.ts';
import type { Store } from '../../core/store/store.ts';
import type { ComparedSide, RunComparison, RunPair } from '../api.ts';
import { comparisonMatrix } from './matrix.ts';

/** Where no version is named, takes one that both runs have, or else each run's first. The page shows the choice. */
export async function readRunComparison(store: Store, pair: RunPair): Promise<RunComparison> {
  const sides = await Promise.all([resolveRun(store, pair.base), resolveRun(store, pair.candidate)]);
  const names = sides.map(({ run, version }) => (version ? [version] : run.versions).map(({ name }) => name));
  const shared = names[0]?.find((name) => names[1]?.includes(name));
  const [base = '', candidate = ''] = sides.map(({ run }, side) => `${run.run_id}:${shared ?? names[side]?.[0]}`);
  return comparisonView(await readComparison(store, base, candidate));
}

export function comparisonView(compared: ComparedRuns): RunComparison {
  const { comparison, base, candidate } = compared;
  return { comparison, base: sideOf(base), candidate: sideOf(candidate), matrix: comparisonMatrix(compared) };
}

function sideOf({ run, side }: ComparedRuns['base']): ComparedSide {
  return {
    run_id: run.run_id,
    suite: run.suite.name,
    created_at: run.created_at,
    git: run.git ?? null,
    version: side.version,
    version_names: run.versions.map(({ name }) => name),
  };
}
