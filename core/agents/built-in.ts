import { RequestRefused } from '../models/types.ts';
import { argumentsOf } from '../schemas/arguments.ts';
import { AgentStop, Fault } from '../schemas/errors.ts';
import {
  type Message,
  type ModelReply,
  type ToolResultPart,
  textOf,
  toolCallsOf,
  userMessage,
} from '../schemas/model.ts';
import { wireName } from '../schemas/tools.ts';
import type { Agent, AgentContext } from './types.ts';

/** A plain tool loop: it adds nothing to the version's prompt, and ends a turn at the first reply with no call. */
export function createBuiltInAgent({ referee, version }: Pick<AgentContext, 'referee' | 'version'>): Agent {
  const { model = '', system_prompt: system, temperature, seed, max_output_tokens } = version;
  const tools = referee.tools.map(({ name, description, parameters }) => ({
    name: wireName(name),
    description,
    parameters,
  }));
  const messages: Message[] = [];

  async function nextReply(): Promise<ModelReply> {
    try {
      const request = { system, messages, tools, temperature, seed, max_output_tokens };
      return (await referee.callModel({ model, request })).reply;
    } catch (cause) {
      if (!(cause instanceof RequestRefused)) throw cause;
      if (cause.contextTooLong) throw new AgentStop('crashed', `Outgrew the model's context: ${cause.message}`);
      if (cause.malformedCall) throw new AgentStop('crashed', `Made a malformed tool call: ${cause.message}`);
      throw new Fault(cause.message, { source: 'provider', remedy: 'give_up', cause });
    }
  }

  return {
    async respond(text) {
      messages.push(userMessage(text));
      for (;;) {
        const reply = await nextReply();
        messages.push({ role: 'assistant', parts: reply.parts });
        const calls = toolCallsOf(reply);
        if (calls.length === 0) return textOf(reply.parts);
        const results: ToolResultPart[] = [];
        for (const call of calls) {
          const answer = await referee.callTool(call.name, argumentsOf(call));
          const content = [{ type: 'text' as const, text: answer.text }];
          results.push({ type: 'tool_result', id: call.id, content, is_error: answer.isError });
        }
        messages.push({ role: 'user', parts: results });
      }
    },
  };
}
