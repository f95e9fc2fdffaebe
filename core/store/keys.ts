import { shardOf } from '../schemas/plan.ts';
import type { Run } from '../schemas/run.ts';

/** What is stored of a trial beside its trace. */
export type TrialPart = 'record' | 'grade' | 'journal' | 'errored';

/** The layout of the bucket. Keys hold run ids, checked names, hashes and numbers, and no other text of a user's. */
export const keys = {
  marker: 'passk.json',
  allBlobs: 'blobs/',
  blob: (hash: string): string => `blobs/${hash}`,
  allSuites: 'suites/',
  suite: (hash: string): string => `suites/${hash}.json`,
  allImages: 'images/',
  image: (id: string): string => `images/${id.replace('sha256:', '')}.json`,
  allImageParts: 'image-parts/',
  imagePart: (hash: string): string => `image-parts/${hash}.gz`,
  allPushed: 'pushed/',
  pushed: (name: string): string => `pushed/${name}.json`,
  webhook: (schedule: string): string => `webhooks/${schedule}.json`,
  calibration: (fingerprint: string): string => `calibrations/${fingerprint}.json`,
  group: (path: string[]): string => `presence/${path.join('/')}/`,
  listings: 'listings/',
  listing: (run: Pick<Run, 'run_id' | 'created_at'>): string =>
    `listings/${run.created_at.replace(/\D/g, '')}_${run.run_id}`,
  allRegrades: 'regrades/',
  regrade: (runId: string): string => `regrades/${runId}`,
  allRuns: 'runs/',
  runFolder: (runId: string): string => `runs/${runId}/`,
  run: (runId: string): string => `runs/${runId}/run.json`,
  control: (runId: string): string => `runs/${runId}/control.json`,
  rounds: (runId: string): string => `runs/${runId}/rounds.json`,
  report: (runId: string): string => `runs/${runId}/report.json`,
  digest: (runId: string): string => `runs/${runId}/digest.json`,
  overview: (runId: string): string => `runs/${runId}/overview.json`,
  labels: (runId: string): string => `runs/${runId}/labels.json`,
  pin: (runId: string): string => `runs/${runId}/pin.json`,
  traceFolder: (runId: string): string => `runs/${runId}/traces/`,
  trace: (runId: string, index: number, attempt: string): string =>
    `${keys.traceFolder(runId)}${index}.${attempt}.json`,
  allSummaries: (runId: string): string => `runs/${runId}/summaries/`,
  summary: (runId: string, shard: number): string => `${keys.allSummaries(runId)}${shard}.json`,
  allShards: (runId: string): string => `runs/${runId}/shards/`,
  shardFolder: (runId: string, shard: number): string => `${keys.allShards(runId)}${shard}/`,
  trial: (run: Run, index: number, part: TrialPart): string =>
    `${keys.shardFolder(run.run_id, shardOf(run, index))}${index}.${part}.json`,
};
