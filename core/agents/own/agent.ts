import { maskRestored, restoreCredentials } from '../../local/credentials.ts';
import { splitModelName } from '../../models/providers.ts';
import type { ExecResult } from '../../sandbox/types.ts';
import { AgentStop, Fault } from '../../schemas/errors.ts';
import { isWorkspaceTool } from '../../schemas/tools.ts';
import { unpackFiles } from '../../util/archive.ts';
import { clip } from '../../util/text.ts';
import type { Agent, AgentContext } from '../types.ts';
import { Gateway } from './gateway/gateway.ts';
import { openingForPreset, putAttachments } from './inputs.ts';
import { fixedModelOf } from './models.ts';
import { commandOf } from './presets.ts';

/** For the answer and for standard error alike. */
const MAX_OUTPUT_BYTES = 256 * 1024;
const MESSAGES_FILE = '.passk-messages.json';
const PLACEHOLDER_KEY = 'passk-placeholder';
/** How Python, Node, npm and the shell report a program that they cannot load. The shell also exits with 126 or 127. */
const LOAD_ERROR =
  /^(ModuleNotFound|Import|Indentation)Error\b|^SyntaxError(?!.*JSON)|No module named|can't open file|cannot open \S+: No such file|Cannot find (module|package)|ERR_UNKNOWN_FILE_EXTENSION|^npm (error|ERR!) (Missing script|enoent)/m;

/** Runs a version's `command` or preset in the sandbox, with the gateway as its only way out. */
export async function createOwnAgent(context: AgentContext): Promise<Agent> {
  const { referee, sandbox, version, task, readBlob } = context;
  const gateway = new Gateway(referee, version);
  if (version.files && !version.install) await sandbox.putFiles('agent', await unpackFiles(version.files, readBlob));
  const env = environmentOf(context, await sandbox.listen((connection) => gateway.accept(connection)));
  const attachments = await putAttachments(context);
  if (attachments.length > 0) env.PASSK_ATTACHMENTS = JSON.stringify(attachments);
  const { history = [] } = task;
  const conversation = version.agent ? [] : [...history];
  const frozenTexts = [version.command, ...Object.values(version.env ?? {})];
  // Latin-1 keeps each byte as it is, in output that need not be UTF-8.
  const masked = (output: Buffer): Buffer =>
    Buffer.from(maskRestored(output.toString('latin1'), frozenTexts), 'latin1');
  const runs: Promise<ExecResult>[] = [];

  async function respond(text: string): Promise<string> {
    conversation.push({ role: 'user', content: text });
    if (conversation.length > 1) {
      const data = Buffer.from(JSON.stringify(conversation));
      await sandbox.putFiles('agent', [{ type: 'file', path: MESSAGES_FILE, data, executable: false }]);
      env.PASSK_MESSAGES = `${sandbox.paths.agent}/${MESSAGES_FILE}`;
    }
    const stdin = version.agent && runs.length === 0 ? openingForPreset(text, history, attachments) : text;
    const run = sandbox.exec({ command: commandOf(version), stdin, env, maxOutputBytes: MAX_OUTPUT_BYTES });
    runs.push(run);
    const result = await run;
    const excuse = await referee.offClock(() => gateway.excuseFor(result.exitCode === 0 ? 'answer' : 'crash'));
    if (excuse) throw new Fault(excuse, { source: 'provider', remedy: 'give_up' });
    if (result.exitCode !== 0) throw blameForExit(result);

    const answer = result.stdout.toString().trim();
    conversation.push({ role: 'assistant', content: answer });
    return answer;
  }

  function blameForExit({ exitCode, stdout, stderr }: ExecResult): AgentStop | Fault {
    const said = clip(`${masked(stderr)}`.trim() || `${masked(stdout)}`.trim(), 600);
    const exit = `exited with status ${exitCode}${said && `: ${said}`}`;
    const setup = { source: 'setup', remedy: 'give_up' } as const;
    if (
      runs.length === 1 &&
      !gateway.wasContacted &&
      (exitCode === 126 || exitCode === 127 || LOAD_ERROR.test(`${stderr}`))
    ) {
      return new Fault(`The agent could not start. Check the version's command, files and install. It ${exit}`, setup);
    }
    if (gateway.unserved)
      return new Fault(`The agent needs what passk does not serve. ${gateway.unserved} It ${exit}`, setup);
    if (referee.sawFreeze) {
      const message = `The worker or the engine was frozen, so the agent's own time-outs may have fired. It ${exit}`;
      return new Fault(message, { source: 'worker', remedy: 'give_up' });
    }
    return new AgentStop('crashed', `The agent ${exit}`);
  }

  async function finish(): Promise<{ stderr: Buffer }> {
    gateway.close();
    if (gateway.unserved) referee.note({ code: 'not_served' });
    if (gateway.causedRefusal) referee.note({ code: 'request_refused' });
    const ended = await Promise.allSettled(runs);
    const outputs = ended.flatMap((run) => (run.status === 'fulfilled' ? [run.value.stderr] : []));
    const stderr = masked(Buffer.concat(outputs));
    // One turn's is capped already, with its start kept.
    return { stderr: outputs.length > 1 ? stderr.subarray(-MAX_OUTPUT_BYTES) : stderr };
  }

  return { respond, finish, usedTaskTools: () => gateway.mcpWasUsed };
}

function hasSuiteTools({ referee }: AgentContext): boolean {
  return referee.tools.some((tool) => !isWorkspaceTool(tool.name));
}

function environmentOf(context: AgentContext, port: number): Record<string, string> {
  const { sandbox, version, task, trial } = context;
  const gateway = `http://127.0.0.1:${port}`;
  const model = fixedModelOf(version);
  return {
    OPENAI_API_KEY: PLACEHOLDER_KEY,
    ANTHROPIC_API_KEY: PLACEHOLDER_KEY,
    // Agents read either name. Google's clients log a warning where both are set, and go on.
    GOOGLE_API_KEY: PLACEHOLDER_KEY,
    GEMINI_API_KEY: PLACEHOLDER_KEY,
    // That SDK would otherwise spend the agent's time on trying to upload its traces.
    OPENAI_AGENTS_DISABLE_TRACING: '1',
    ...Object.fromEntries(Object.entries(version.env ?? {}).map(([name, value]) => [name, restoreCredentials(value)])),
    OPENAI_BASE_URL: `${gateway}/v1`,
    OPENAI_API_BASE: `${gateway}/v1`,
    ANTHROPIC_BASE_URL: gateway,
    GOOGLE_GEMINI_BASE_URL: gateway,
    PASSK_MCP_URL: `${gateway}/mcp`,
    PASSK_AGENT_DIR: sandbox.paths.agent,
    PASSK_TASK_ID: task.task_id,
    PASSK_TRIAL: String(trial),
    ...(model && { PASSK_MODEL: splitModelName(model).id }),
    ...(version.system_prompt && { PASSK_SYSTEM_PROMPT: version.system_prompt }),
    ...(hasSuiteTools(context) && { PASSK_HAS_SUITE_TOOLS: '1' }),
  };
}
