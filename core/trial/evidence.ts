import type { Agent } from '../agents/types.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { runsCommand } from '../schemas/task.ts';
import { APPROVAL_TOOL_NAME, isWorkspaceTool } from '../schemas/tools.ts';
import { type Trace, toolCallsIn } from '../schemas/trace.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { TrialContext } from './context.ts';
import type { TrialReferee } from './referee.ts';
import { wasMcpBypassed } from './services.ts';
import { verifyTrial, type Workshop } from './verification.ts';

/** What is left of a trial once its agent has ended. */
interface Participants {
  toolbox: Toolbox;
  referee: TrialReferee;
  agent: Agent | undefined;
}

/** Fills in the trace piece by piece, so that what was seen is kept if the sandbox breaks half-way. */
export async function gatherEvidence(
  { run, task, planned, openBlob, signal }: TrialContext,
  parts: Participants & { engine: Workshop['engine']; sandbox: Sandbox; trace: Trace; finished: boolean },
): Promise<void> {
  const { engine, sandbox, toolbox, referee, agent, trace, finished } = parts;
  const keepProcesses = finished && runsCommand(task.verification) && task.verification.keep_processes;
  async function endAgent(): Promise<void> {
    try {
      await sandbox.killAgent();
    } finally {
      trace.stderr_base64 = (await agent?.log?.())?.toString('base64') ?? null;
    }
  }

  try {
    if (!keepProcesses) await endAgent();
  } finally {
    agent?.finish?.();
  }
  try {
    if (finished) await toolbox.settle();
    if (await wasMcpBypassed(sandbox)) {
      referee.note({ code: 'mcp_bypassed' });
      referee.note({ code: 'calls_unseen' });
    }
    trace.final_state = await toolbox.finalState(sandbox);
    trace.changed_files = await sandbox.changedFiles();
    const submission = { sandbox, task, answer: trace.answer, changedFiles: trace.changed_files, openBlob };
    trace.verifier = await verifyTrial(submission, { engine, run, version: planned.version, signal });
  } finally {
    // Only the log is still missing, so a sandbox that breaks now changes no verdict.
    if (keepProcesses && agent?.log) await endAgent().catch(() => {});
  }
}

/**
 * Notes where the task needs tools that the agent is not known to have had. Returns whether it had a given one: a
 * connection to MCP shows that it had them all, and a route shows only that it had those with routes.
 */
export function noteToolUse(
  context: TrialContext,
  { toolbox, referee, agent }: Participants,
): (tool: string) => boolean {
  if (agent?.usedTaskTools?.() ?? true) return () => true;
  const { events } = referee.transcript;
  const tools = toolbox.offered.filter(({ name }) => !isWorkspaceTool(name));
  const routed = new Set(tools.filter(({ http }) => http).map(({ name }) => name));
  const hasRoutes = routed.size > 0 || toolbox.recordedOrigins.length > 0;
  // Routes have no handshake. An agent that called none shows a wrong address only if it ran tools of its own.
  if (!hasRoutes || (referee.calls.hasPrivateCalls && !toolCallsIn(events).some(({ http }) => http))) {
    if (hasRoutes || tools.length > 0 || context.task.faults.length > 0) referee.note({ code: 'tools_unused' });
    return () => false;
  }
  // An agent that uses routes asks for approval in its own way.
  const unserved = tools.map(({ name }) => name).filter((name) => !routed.has(name) && name !== APPROVAL_TOOL_NAME);
  if (unserved.length > 0) referee.note({ code: 'mcp_unused' });
  return (tool) => !unserved.includes(tool);
}
