import { firstRounds, nextRounds } from '../report/decide.ts';
import { type Rounds, roundsSchema } from '../schemas/rounds.ts';
import type { Run } from '../schemas/run.ts';
import { keys } from '../store/keys.ts';
import type { Store } from '../store/store.ts';
import { readBaseline, readTally } from './read-report.ts';

// The writers of a run's rounds.json. A round is stored before any of its trials starts.

/** Stores the rounds that a run starts with, unless it has some. */
export async function startRounds(store: Store, run: Run, rounds: Rounds = firstRounds(run)): Promise<void> {
  await store.documents.commit(keys.rounds(run.run_id), rounds, roundsSchema);
}

/** Errored trials that run again can reopen the verdict, so the rounds must be decided afresh once they have. */
export async function reopenRounds(store: Store, run: Run): Promise<void> {
  await store.documents.update(keys.rounds(run.run_id), roundsSchema, (stored) =>
    stored.ended ? { ...stored, ended: false } : stored,
  );
}

/** Adds a round after round number `done`, or ends the rounds. A second call for the same round changes nothing. */
export async function addRound(store: Store, run: Run, done: number): Promise<void> {
  const isDue = (rounds: Rounds | null): boolean => rounds?.rounds.length === done && !rounds.ended;
  const [tally, baseline] = await Promise.all([readTally(store, run), readBaseline(store, run)]);
  if (!isDue(tally.rounds)) return;
  const next = nextRounds(tally, baseline);
  await store.documents.update(keys.rounds(run.run_id), roundsSchema, (stored) => (isDue(stored) ? next : stored));
}
