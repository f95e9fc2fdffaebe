import { addAbortListener } from 'node:events';
import { createBuiltInAgent } from '../agents/built-in.ts';
import type { Agent } from '../agents/types.ts';
import { prepareAuthority } from '../sandbox/intercept/interceptor.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { AgentStop, messageOf } from '../schemas/errors.ts';
import { toolsOfTask } from '../schemas/service-tools.ts';
import { isOwnAgent } from '../schemas/suite.ts';
import type { Trace } from '../schemas/trace.ts';
import { Toolbox } from '../tools/toolbox.ts';
import { untilAborted } from '../util/deadline.ts';
import type { TrialContext } from './context.ts';
import { gatherEvidence, noteToolUse } from './evidence.ts';
import { openSandbox } from './open-sandbox.ts';
import { TrialReferee } from './referee.ts';
import { openRoutes, usesRoutes } from './routes.ts';
import { scriptNameOf } from './scripted-model.ts';
import { countOfflineAtStart, logsOfServices, wasServiceOffline, watchServices } from './services.ts';
import { createUser, type User } from './user.ts';
import type { Workshop } from './verification.ts';
import { unprepared } from './workspace.ts';

export interface Attempt {
  trace: Trace;
  /** What interrupted the attempt, where its trace has no stop reason. */
  fault?: unknown;
}

/** Runs the agent in a fresh sandbox and gathers the evidence. Rejects only where no sandbox could be opened. */
export async function attemptTrial(context: TrialContext, engine: Workshop['engine']): Promise<Attempt> {
  const { task, planned, signal } = context;
  const toolbox = await openToolbox(context);
  const opening = openSandbox(context, engine, toolbox);
  const hasRoutes = usesRoutes(context, toolbox);
  if (hasRoutes || isOwnAgent(planned.version)) prepareAuthority().catch(() => {});
  // The built-in agent makes its first model call meanwhile, unless a `setup` or a service may yet fail and waste it.
  if (isOwnAgent(planned.version) || task.sandbox.setup || task.services) await opening;

  const trace = emptyTrace(context);
  const referee = new TrialReferee(context, toolbox, opening);
  const user = createUser(context, referee);
  let agent: Agent | undefined;
  let ending: unknown;
  let offlineAtStart: Record<string, number> = {};
  try {
    using _cancelled = addAbortListener(signal, () => referee.stop(signal.reason));
    if (task.services) {
      trace.initial_service_state = await referee.offClock(async () => watchServices(task, await opening));
      offlineAtStart = await referee.offClock(async () => countOfflineAtStart(await opening));
    }
    if (hasRoutes) await referee.offClock(async () => openRoutes(context, toolbox, referee, await opening));
    agent = await createAgent(context, referee, opening);
    trace.answer = await untilAborted(referee.signal, converse(context, referee, agent, user));
  } catch (error) {
    ending = referee.signal.reason ?? error;
    // A sandbox that breaks while the agent's server starts says nothing about the agent's work.
    const broke = ending instanceof AgentStop && ['crashed', 'out_of_memory'].includes(ending.reason);
    if (broke && !agent) ending = unprepared(`The agent did not start. ${messageOf(ending)}`);
  }
  trace.time_seconds = referee.finish();
  trace.user_cost_usd = user.costUsd();

  await using sandbox = await opening;
  const participants = { toolbox, referee, agent };
  if (ending === undefined || ending instanceof AgentStop) {
    try {
      await gatherEvidence(context, { ...participants, engine, sandbox, trace, finished: ending === undefined });
    } catch (error) {
      // A limit that the agent had already reached stands, whatever broke afterwards.
      ending ??= error;
    }
  }
  if (task.services) trace.service_logs = await logsOfServices(sandbox);
  if (wasServiceOffline({ ...trace, events: referee.transcript.events }, offlineAtStart)) {
    referee.note({ code: 'service_offline' });
  }
  Object.assign(trace, referee.traced(noteToolUse(context, participants)));
  const wasRefused = trace.events.findLast((event) => event.type === 'model_call')?.reply.finish === 'refusal';
  if (ending === undefined) return { trace: { ...trace, stop_reason: wasRefused ? 'refused' : 'finished' } };
  trace.stop_message = messageOf(ending);
  return ending instanceof AgentStop ? { trace: { ...trace, stop_reason: ending.reason } } : { trace, fault: ending };
}

function openToolbox({ run, suite, task, planned, readBlob, openBlob }: TrialContext): Promise<Toolbox> {
  // A reference solution that is a shell command needs a shell, whatever tools the agents get.
  const needsShell = typeof task.solution === 'string' && scriptNameOf(planned.version.model) !== undefined;
  return Toolbox.open(
    { task, described: toolsOfTask(task, run.tools), bundle: suite.tools, readBlob, openBlob },
    needsShell ? ['Bash'] : [],
  );
}

async function createAgent(context: TrialContext, referee: TrialReferee, opening: Promise<Sandbox>): Promise<Agent> {
  const { task, planned, readBlob, openBlob } = context;
  const { version, trial } = planned;
  if (!isOwnAgent(version))
    return referee.offClock(() => createBuiltInAgent({ referee, version, task, readBlob, openBlob }));
  const parts = { referee, sandbox: await opening, version, trial, task, readBlob, openBlob };
  return referee.offClock(async () => (await import('../agents/own/agent.ts')).createOwnAgent(parts));
}

async function converse(context: TrialContext, referee: TrialReferee, agent: Agent, user: User): Promise<string> {
  const { version } = context.planned;
  // An agent of the user's own may ignore the version's prompt. Its trace gets the prompt from its requests.
  if (!isOwnAgent(version)) referee.transcript.system(version.system_prompt);
  let turn = context.task.input;
  referee.transcript.history(context.task.history ?? []);
  referee.transcript.user(turn, context.task.attachments);
  for (;;) {
    const answer = await agent.respond(turn);
    referee.clock.check();
    referee.signal.throwIfAborted();
    const reply = await user.replyTo(answer);
    if (reply === undefined) return answer;
    turn = reply;
    referee.transcript.reply(turn, answer);
  }
}

function emptyTrace({ run, task, planned }: TrialContext): Trace {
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
