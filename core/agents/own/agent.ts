import { maskRestored, restoreEnv } from '../../local/credentials.ts';
import { DEFAULT_ADDRESSES, splitModelName } from '../../models/providers.ts';
import { splitThinking } from '../../models/think-tags.ts';
import { intercept } from '../../sandbox/intercept/interceptor.ts';
import { AgentStop, Fault } from '../../schemas/errors.ts';
import { textOf } from '../../schemas/model.ts';
import { isWorkspaceTool } from '../../schemas/tools.ts';
import type { Agent, AgentContext } from '../types.ts';
import { createCommandDriver } from './command.ts';
import { runsInAgentFolder, type TurnFailure } from './driver.ts';
import { Gateway } from './gateway/gateway.ts';
import { createHttpDriver } from './http/http-driver.ts';
import { putAttachments } from './inputs.ts';
import { fixedModelOf } from './models.ts';
import { filesSentToAgent } from './presets.ts';

/** Agents read Google's key by three names. Its clients log a warning where several are set, and go on. */
const KEY_PREFIXES = [...Object.keys(DEFAULT_ADDRESSES), 'google', 'google_generative_ai'];
const PLACEHOLDER_KEY = 'passk-placeholder';

/** Runs a version's `command`, preset or server in the sandbox, with the gateway as its only way out. */
export async function createOwnAgent(context: AgentContext): Promise<Agent> {
  const { referee, sandbox, version, task, openBlob } = context;
  const gateway = new Gateway(referee, version);
  const files = filesSentToAgent(version);
  if (files || runsInAgentFolder(version)) await sandbox.putFolder('agent', files ?? { text: {} }, openBlob);
  const [port] = await Promise.all([
    sandbox.listen((connection) => gateway.accept(connection)),
    // The presets follow the base URLs, so port 443 is left to their tasks.
    version.agent ?? intercept(sandbox, gateway.providerSite),
  ]);
  const env = environmentOf(context, port);
  const attachments = await putAttachments(context);
  if (attachments.length > 0) env.PASSK_ATTACHMENTS = JSON.stringify(attachments);
  const { serve } = version;
  const request = version.request && { ...version.request, headers: restoreEnv(version.request.headers) };
  const conversation = [...(task.history ?? [])];
  const frozenTexts = [version.command, serve?.command, JSON.stringify([version.env, version.request?.headers])];
  // Latin-1 keeps each byte as it is, in output that need not be UTF-8.
  const masked = (output: Buffer): Buffer =>
    Buffer.from(maskRestored(output.toString('latin1'), frozenTexts), 'latin1');
  const parts = { ...context, gateway, env, attachments, masked };
  const driver = serve && request ? createHttpDriver(parts, serve, request) : createCommandDriver(parts);
  const notStarted = await driver.start?.();
  if (notStarted) throw blameFor(notStarted);

  async function respond(text: string): Promise<string> {
    const replyBefore = gateway.lastReply;
    const ended = await driver.takeTurn(text, conversation);
    const reply = gateway.lastReply === replyBefore ? undefined : gateway.lastReply;
    const excuse = await referee.offClock(() => gateway.excuseFor('answer' in ended ? 'answer' : 'crash'));
    if (excuse) throw new Fault(excuse, { source: 'provider', remedy: 'give_up' });
    if ('failure' in ended) throw blameFor(ended);

    const fromModel = version.answer_from === 'model';
    if (fromModel && !reply)
      referee.note('The answer is empty: it comes from the model, which gave no reply in this turn.');
    const said = fromModel ? textOf(reply?.parts ?? []) : ended.answer;
    const answer = splitThinking(said)?.answer ?? said.trim();
    conversation.push({ role: 'user', content: text }, { role: 'assistant', content: answer });
    return answer;
  }

  function blameFor({ failure, advice }: TurnFailure): AgentStop | Fault {
    const setup = { source: 'setup', remedy: 'give_up' } as const;
    if (gateway.unserved)
      return new Fault(`The agent needs what passk does not serve. ${gateway.unserved} It ${failure}`, setup);
    if (advice) return new Fault(`${advice} It ${failure}`, setup);
    if (referee.sawFreeze) {
      const message = `The worker or the engine was frozen, so the agent's own time-outs may have fired. It ${failure}`;
      return new Fault(message, { source: 'worker', remedy: 'give_up' });
    }
    return new AgentStop('crashed', `The agent ${failure}`);
  }

  function finish(): void {
    gateway.close();
    if (gateway.unserved) referee.note({ code: 'not_served' });
    if (gateway.causedRefusal) referee.note({ code: 'request_refused' });
  }

  return { respond, finish, log: driver.log, usedTaskTools: () => gateway.mcpWasUsed };
}

function hasSuiteTools({ referee }: AgentContext): boolean {
  return referee.tools.some((tool) => !isWorkspaceTool(tool.name));
}

function environmentOf(context: AgentContext, port: number): Record<string, string> {
  const { sandbox, version, task, trial } = context;
  const gateway = `http://127.0.0.1:${port}`;
  const model = fixedModelOf(version);
  return {
    ...Object.fromEntries(KEY_PREFIXES.map((prefix) => [`${prefix.toUpperCase()}_API_KEY`, PLACEHOLDER_KEY])),
    // That SDK would otherwise spend the agent's time on trying to upload its traces.
    OPENAI_AGENTS_DISABLE_TRACING: '1',
    ...restoreEnv(version.env),
    OPENAI_BASE_URL: `${gateway}/v1`,
    OPENAI_API_BASE: `${gateway}/v1`,
    ANTHROPIC_BASE_URL: gateway,
    GOOGLE_GEMINI_BASE_URL: gateway,
    PASSK_MCP_URL: `${gateway}/mcp`,
    PASSK_AGENT_DIR: sandbox.paths.agent,
    PASSK_WORKSPACE: sandbox.paths.workspace,
    PASSK_TASK_ID: task.task_id,
    PASSK_TRIAL: String(trial),
    ...(model && { PASSK_MODEL: splitModelName(model).id }),
    ...(version.system_prompt && { PASSK_SYSTEM_PROMPT: version.system_prompt }),
    ...(hasSuiteTools(context) && { PASSK_HAS_SUITE_TOOLS: '1' }),
  };
}
