import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../core/schemas/errors.ts';
import type { ToolSpec } from '../../core/schemas/tools.ts';
import type { Inspection } from '../../core/suite/load.ts';
import { type Problems, SuiteError } from '../../core/suite/problems.ts';
import { checkToolNames } from '../../core/suite/tool-names.ts';
import { readWhole } from '../../core/util/blobs.ts';

/** Adds what loading cannot see: the baseline, whether the tools load, and the names of tools in tasks. */
export async function checkSuite({ loaded, problems, knowsTools }: Inspection): Promise<ToolSpec[]> {
  const { suite, blobs, folder } = loaded;
  const baseline = join(folder, 'baseline.json');
  if (existsSync(baseline)) {
    const { parseBaseline } = await import('../../core/report/baseline.ts');
    await gather(problems, baseline, () => parseBaseline(readFileSync(baseline), 'The file'));
  }
  if (!knowsTools) return [];
  const bundle = suite.tools && blobs.get(suite.tools);
  const specs = bundle
    ? await gather(problems, join(folder, 'tools.ts'), async () => describeTools(await readWhole(bundle)))
    : [];
  if (specs) await gather(problems, folder, () => checkToolNames(suite, specs, loaded));
  return specs ?? [];
}

async function gather<T>(problems: Problems, file: string, check: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    problems.addAll(error instanceof SuiteError ? error.problems : [{ file, message: error.message }]);
    return undefined;
  }
}

/** The only step of `validate` that needs Docker, since a suite's code never runs on the host. */
async function describeTools(bundle: Buffer): Promise<ToolSpec[]> {
  const [{ createEngine }, { ensureDocker }] = await Promise.all([
    import('../../core/sandbox/engine.ts'),
    import('../../core/local/docker.ts'),
  ]);
  const engine = await createEngine({ dockerHost: await ensureDocker() });
  try {
    return await engine.describeTools(bundle);
  } finally {
    await engine.close();
  }
}
