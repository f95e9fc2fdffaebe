import type { TemporalConfig } from '../core/local/config.ts';
import { ensureTemporal } from '../core/local/temporal.ts';
import { readBaselineFile } from '../core/report/baseline-file.ts';
import { readGitState } from '../core/runs/git.ts';
import { newRunId } from '../core/runs/manifest.ts';
import { pushSuite } from '../core/runs/push-suite.ts';
import { UsageError } from '../core/schemas/errors.ts';
import { nameSchema } from '../core/schemas/pushed.ts';
import { loadSuite } from '../core/suite/load.ts';
import { checkToolNames } from '../core/suite/tool-names.ts';
import { connectStore } from './open-store.ts';
import { LocalWorker } from './run/local-worker.ts';
import { baselineOf } from './run/plan.ts';

export interface PushOptions {
  name?: string;
  /** The path of a baseline other than the suite's own. */
  baseline?: string;
  /** The queue that `start_url` names. */
  queue: string;
}

interface Published {
  summary: { name: string; hash: string; baseline: boolean; start_url: string | null; input: object };
  tasks: number;
  images: number;
}

/** Publishes a suite by name, for the Temporal UI, schedules and standing workers. */
export async function publishSuite(path: string, options: PushOptions): Promise<Published> {
  const loaded = await loadSuite(path);
  const { suite } = loaded;
  const { name = suite.name, queue } = options;
  const unfit = nameSchema.safeParse(name).error?.issues[0]?.message;
  if (unfit) throw new UsageError(`"${name}" cannot name a pushed suite. ${unfit}. Give one with --name.`);
  const baseline = await (options.baseline ? readBaselineFile(options.baseline) : baselineOf(loaded));

  await using worker = new LocalWorker(await connectStore());
  const [engine, temporal] = await Promise.all([worker.engine(), ensureTemporal()]);
  const pushed = await pushSuite(
    worker.store,
    { name, suite, blobs: loaded.blobs, baseline, git: await readGitState(loaded.folder) },
    { engine, checkTools: (specs) => checkToolNames(suite, specs, loaded) },
  );

  const input = { suite: name, ...(suite.versions.length === 0 && { models: ['PROVIDER/MODEL'] }) };
  const form = { workflowId: newRunId(name), taskQueue: queue, workflowType: 'runSuite' };
  const start_url = startUrl(temporal, form);
  const summary = { name, hash: pushed.suite, baseline: baseline !== undefined, start_url, input };
  return { summary, tasks: suite.tasks.length, images: new Set(Object.values(pushed.images)).size };
}

function startUrl({ ui, namespace }: TemporalConfig, form: Record<string, string>): string | null {
  if (!ui) return null;
  return `${ui}/namespaces/${encodeURIComponent(namespace)}/workflows/start-workflow?${new URLSearchParams(form)}`;
}
