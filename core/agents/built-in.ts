import { readAttachments } from '../models/attachments.ts';
import { RequestRefused } from '../models/types.ts';
import { argumentsOf } from '../schemas/arguments.ts';
import { AgentStop, Fault } from '../schemas/errors.ts';
import {
  type Message,
  type ModelReply,
  settingsOf,
  type ToolResultPart,
  textOf,
  toolCallsOf,
} from '../schemas/model.ts';
import { wireName } from '../schemas/tools.ts';
import type { Agent, AgentContext } from './types.ts';

/** A plain tool loop: it adds nothing to the version's prompt, and ends a turn at the first reply with no call. */
export async function createBuiltInAgent(context: Omit<AgentContext, 'sandbox' | 'trial'>): Promise<Agent> {
  const { referee, version, task, readBlob } = context;
  const { model = '', system_prompt } = version;
  const { history = [], attachments = [] } = task;
  const instructions = history.flatMap(({ role, content }) => (role === 'system' ? content : []));
  const system = instructions.length > 0 ? [system_prompt ?? [], instructions].flat().join('\n\n') : system_prompt;
  const settings = settingsOf(version);
  const tools = referee.tools.map(({ name, description, parameters }) => ({
    name: wireName(name),
    description,
    parameters,
  }));
  const messages = history.flatMap(({ role, content: text }): Message[] =>
    role === 'system' ? [] : [{ role, parts: [{ type: 'text', text }] }],
  );
  const unsent = await readAttachments(attachments, readBlob);

  async function nextReply(): Promise<ModelReply> {
    try {
      return (await referee.callModel({ model, request: { system, messages, tools }, settings })).reply;
    } catch (cause) {
      if (!(cause instanceof RequestRefused)) throw cause;
      if (cause.contextTooLong) throw new AgentStop('crashed', `Outgrew the model's context: ${cause.message}`);
      if (cause.malformedCall) throw new AgentStop('crashed', `Made a malformed tool call: ${cause.message}`);
      throw new Fault(cause.message, { source: 'provider', remedy: 'give_up', cause });
    }
  }

  return {
    async respond(text) {
      messages.push({ role: 'user', parts: [...unsent.splice(0), { type: 'text', text }] });
      for (;;) {
        const reply = await nextReply();
        messages.push({ role: 'assistant', parts: reply.parts });
        const calls = toolCallsOf(reply);
        // A cut-off tool call is answered with a tool error, so the model can still recover from that.
        if (calls.length === 0 && reply.finish === 'length') throw cutOff(version);
        if (calls.length === 0) return textOf(reply.parts);
        const results: ToolResultPart[] = [];
        for (const call of calls) {
          const answer = await referee.callTool(call.name, argumentsOf(call));
          const content = [{ type: 'text' as const, text: answer.text }, ...(answer.image ? [answer.image] : [])];
          results.push({ type: 'tool_result', id: call.id, content, is_error: answer.isError });
        }
        messages.push({ role: 'user', parts: results });
      }
    },
  };
}

function cutOff({ max_output_tokens: limit }: AgentContext['version']): AgentStop {
  const where = limit ? `max_output_tokens (${limit}) or the end of its context` : "the model's own limit";
  return new AgentStop('max_output_tokens', `The model's reply was cut off at ${where}`);
}
