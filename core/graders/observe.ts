import { Fault } from '../schemas/errors.ts';
import type { OpenBlob, ReadBlob } from '../schemas/files.ts';
import type { Run } from '../schemas/run.ts';
import type { Task } from '../schemas/task.ts';
import { type Trace, toolCallsIn } from '../schemas/trace.ts';
import { sharedFixtures } from '../util/fixtures.ts';
import { described } from './checks/calls.ts';
import { argumentOf } from './functions/argument.ts';
import type { GraderEnding, GraderEngine } from './functions/grader-sandbox.ts';
import { GraderPool } from './functions/pool.ts';
import type { Observed } from './grader.ts';
import { wasCutShort } from './run-graders.ts';

interface Trial {
  run: Run;
  task: Task;
  trace: Trace;
  readBlob: ReadBlob;
  openBlob: OpenBlob;
}

/** Whether grading the trial calls the user's functions. */
export function needsGraders({ task, trace }: Trial): boolean {
  return Boolean(task.graders?.length) && !wasCutShort(trace);
}

/** Does the reading and running that the checks need, so that they can be pure. Rejects with a Fault. */
export async function observe(trial: Trial, engine?: GraderEngine): Promise<Observed> {
  const { task, openBlob } = trial;
  return {
    ...(task.expect.no_other_changes && { fixtures: await sharedFixtures(task.fixtures, openBlob) }),
    ...(needsGraders(trial) && { endings: await callGraders(trial, engine) }),
  };
}

async function callGraders(
  { run, task, trace, readBlob }: Trial,
  engine: GraderEngine | undefined,
): Promise<Map<string, GraderEnding>> {
  if (!engine) throw new Fault('This worker has no Docker to run graders in', { source: 'worker', remedy: 'give_up' });
  const calls = toolCallsIn(trace.events).map((call) => described(call, run.tools));
  const argument = argumentOf({ task, trace, calls });
  const endings = new Map<string, GraderEnding>();
  for (const spec of task.graders ?? []) {
    endings.set(spec.name, await GraderPool.of(engine, run).use((sandbox) => sandbox.call(spec, argument, readBlob)));
  }
  return endings;
}
