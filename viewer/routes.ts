import { z } from 'zod';
import type { TemporalConfig } from '../core/local/config.ts';
import { trialLabelSchema } from '../core/schemas/labels.ts';
import type { Store } from '../core/store/store.ts';
import type { Overview } from './api.ts';
import { readRunComparison } from './data/comparison.ts';
import { createReviews } from './data/review.ts';
import { createRunReader } from './data/runs.ts';
import { createTrialReader } from './data/trials.ts';

export interface Sources {
  store: Store;
  /** Asked each time, since a local Temporal may start after the viewer. */
  findTemporal(): Promise<Pick<TemporalConfig, 'ui' | 'namespace'> | undefined>;
}

type Route = (query: unknown, body: unknown) => Promise<unknown>;

const TRIAL_FRESH_MS = 2_000;

const wholeNumber = z.string().regex(/^\d+$/, 'Expected a whole number').transform(Number);
const listQuery = z.object({ limit: wholeNumber, suite: z.string().default('') });
const runQuery = z.object({ run: z.string().min(1) });
const pairQuery = z.object({ base: z.string().min(1), candidate: z.string().min(1) });
const trialQuery = runQuery.extend({ task: z.string(), version: z.string(), trial: wholeNumber });
const runIn = (query: unknown): string => runQuery.parse(query).run;

/** By method and path. */
export function routesOf({ store, findTemporal }: Sources): Map<string, Route> {
  const runs = createRunReader(store);
  const readTrial = createTrialReader(store, TRIAL_FRESH_MS);
  const reviews = createReviews(store, readTrial);

  async function overview(query: unknown): Promise<Overview> {
    const found = (await runs.views(runIn(query))).overview;
    const temporal = found.report.status === 'complete' ? undefined : await findTemporal();
    if (!temporal?.ui) return found;
    const workflows = `${temporal.ui}/namespaces/${encodeURIComponent(temporal.namespace)}/workflows`;
    return { ...found, temporal_url: `${workflows}/${found.report.run_id}` };
  }

  return new Map<string, Route>([
    ['GET /api/runs', (query) => runs.list(listQuery.parse(query))],
    ['GET /api/overview', overview],
    ['GET /api/matrix', async (query) => (await runs.views(runIn(query))).matrix()],
    ['GET /api/reasons', async (query) => (await runs.views(runIn(query))).reasons()],
    ['GET /api/trial', (query) => readTrial(trialQuery.parse(query))],
    ['GET /api/comparison', (query) => readRunComparison(store, pairQuery.parse(query))],
    ['GET /api/review', (query) => reviews.sample(runIn(query))],
    ['GET /api/calibration', (query) => reviews.outcome(runIn(query))],
    ['POST /api/labels', (query, body) => reviews.label(runIn(query), trialLabelSchema.parse(body))],
    ['POST /api/calibration', (query) => reviews.calibrate(runIn(query))],
  ]);
}
