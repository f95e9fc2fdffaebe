import { addAbortListener } from 'node:events';
import { createBuiltInAgent } from '../agents/built-in.ts';
import type { Agent } from '../agents/types.ts';
import { verify } from '../graders/verify.ts';
import type { Engine, Sandbox } from '../sandbox/types.ts';
import { AgentStop, messageOf } from '../schemas/errors.ts';
import { isOwnAgent } from '../schemas/suite.ts';
import type { Trace } from '../schemas/trace.ts';
import { openSandbox } from './open-sandbox.ts';
import { TrialReferee } from './referee.ts';
import type { Scene } from './scene.ts';
import { Toolbox } from './toolbox.ts';
import { createUser, type User } from './user.ts';

export interface Attempt {
  trace: Trace;
  /** What cut the attempt short, where its trace has no stop reason. */
  fault?: unknown;
}

/** Runs the agent in a fresh sandbox and gathers the evidence. Rejects only where no sandbox could be opened. */
export async function attemptTrial(scene: Scene, engine: Pick<Engine, 'start'>): Promise<Attempt> {
  const { task, planned, signal } = scene;
  const toolbox = await Toolbox.open(scene);
  const opening = openSandbox(scene, engine, toolbox);
  // The built-in agent makes its first model call meanwhile, unless a `setup` may yet fail and waste it.
  if (isOwnAgent(planned.version) || task.sandbox.setup) await opening;
  // A reply that only waits for its sandbox is like a call still under way, and most such trials end within seconds.
  scene.memory.postponeFor(opening);

  const trace = emptyTrace(scene);
  const referee = new TrialReferee(scene, toolbox, opening);
  const user = createUser(scene, referee);
  let agent: Agent | undefined;
  let ending: unknown;
  try {
    using _cancelled = addAbortListener(signal, () => referee.stop(signal.reason));
    agent = await createAgent(scene, referee, opening);
    trace.answer = await untilStopped(referee.signal, converse(scene, referee, agent, user));
  } catch (error) {
    ending = referee.signal.reason ?? error;
  }
  referee.clock.pause();
  referee.stop(new Error('The agent has finished'));
  trace.time_seconds = referee.clock.seconds;
  trace.user_cost_usd = user.costUsd();

  await using sandbox = await opening;
  if (ending === undefined || ending instanceof AgentStop) {
    try {
      await gatherEvidence(scene, { sandbox, toolbox, agent, trace, finished: ending === undefined });
    } catch (error) {
      // A limit that the agent had already reached stands, whatever broke afterwards.
      ending ??= error;
    }
  }
  // A copy, since a call that ends later still would change its event between grading and storing.
  trace.events = referee.transcript.events.map((event) => ({ ...event }));
  if (ending === undefined) return { trace: { ...trace, stop_reason: 'finished' } };
  trace.stop_message = messageOf(ending);
  return ending instanceof AgentStop ? { trace: { ...trace, stop_reason: ending.reason } } : { trace, fault: ending };
}

async function createAgent(scene: Scene, referee: TrialReferee, opening: Promise<Sandbox>): Promise<Agent> {
  const { task, planned, readBlob } = scene;
  const { version, trial } = planned;
  if (!isOwnAgent(version)) return createBuiltInAgent({ referee, version });
  const context = { referee, sandbox: await opening, version, trial, taskId: task.task_id, readBlob };
  // Loading the gateway is none of the agent's time.
  const resume = referee.clock.pause();
  const { createOwnAgent } = await import('../agents/own/agent.ts');
  return createOwnAgent(context).finally(resume);
}

async function converse(scene: Scene, referee: TrialReferee, agent: Agent, user: User): Promise<string> {
  referee.transcript.system(scene.planned.version.system_prompt);
  let turn = scene.task.input;
  for (;;) {
    referee.transcript.user(turn);
    const answer = await agent.respond(turn);
    referee.clock.check();
    referee.signal.throwIfAborted();
    const reply = await user.replyTo(answer);
    if (reply === undefined) return answer;
    turn = reply;
  }
}

function untilStopped<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return Promise.race([work, new Promise<never>((_, reject) => addAbortListener(signal, () => reject(signal.reason)))]);
}

/** Fills in the trace piece by piece, so that what was seen is kept if the sandbox breaks half-way. */
async function gatherEvidence(
  { task, readBlob }: Scene,
  parts: { sandbox: Sandbox; toolbox: Toolbox; agent: Agent | undefined; trace: Trace; finished: boolean },
): Promise<void> {
  const { sandbox, toolbox, agent, trace, finished } = parts;
  const keepProcesses = finished && task.verification?.type === 'command' && task.verification.keep_processes;
  try {
    if (!keepProcesses) await sandbox.killAgent();
  } finally {
    trace.stderr_base64 = (await agent?.finish?.())?.stderr.toString('base64') ?? null;
  }
  if (finished) await toolbox.settle();
  trace.final_state = await toolbox.finalState(sandbox);
  trace.changed_files = await sandbox.changedFiles();
  trace.verifier = await verify({ sandbox, task, answer: trace.answer, changedFiles: trace.changed_files, readBlob });
}

function emptyTrace({ run, task, planned }: Scene): Trace {
  return {
    format: 1,
    run_id: run.run_id,
    task_id: task.task_id,
    version: planned.version.name,
    trial: planned.trial,
    origin: 'sandbox',
    started_at: new Date().toISOString(),
    time_seconds: null,
    events: [],
    answer: null,
    stop_reason: null,
    stop_message: null,
    final_state: null,
    changed_files: null,
    stderr_base64: null,
    verifier: null,
    user_cost_usd: null,
  };
}
