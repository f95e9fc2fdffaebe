import type { Difficulty } from '../../core/schemas/task.ts';
import { inspectSuite } from '../../core/suite/load.ts';
import type { CommandOptions } from '../run/options.ts';
import { adviceOn, countByDifficulty } from './advice.ts';
import { checkSuite } from './check-suite.ts';
import type { Proof } from './prove.ts';

interface Validation {
  summary: {
    suite: string;
    tasks: number;
    difficulties: Record<Difficulty, number>;
    versions: string[];
    tools: string[];
    advice: string[];
  };
  /** Runs each task with its solution, and with an agent that does nothing. */
  prove(events: CommandOptions): Promise<Proof>;
}

/** Checks every file of a suite. Rejects with a SuiteError that lists all that is wrong. */
export async function validateSuite(path: string): Promise<Validation> {
  const inspection = await inspectSuite(path);
  const specs = await checkSuite(inspection);
  inspection.problems.throwIfAny();
  const { suite } = inspection.loaded;
  return {
    summary: {
      suite: suite.name,
      tasks: suite.tasks.length,
      difficulties: countByDifficulty(suite.tasks),
      versions: suite.versions.map(({ name }) => name),
      tools: specs.map(({ name }) => name),
      advice: inspection.isWhole ? [...adviceOn(suite, specs)] : [],
    },
    prove: async (events) => (await import('./prove.ts')).prove(inspection.loaded, events),
  };
}
