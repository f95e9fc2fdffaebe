import { RequestRefused } from '../models/types.ts';
import { Fault } from '../schemas/errors.ts';
import {
  type Message,
  type ModelReply,
  type ModelSettings,
  settingsOf,
  textOf,
  userMessage,
} from '../schemas/model.ts';
import { sumUsd } from '../schemas/totals.ts';
import type { TrialContext } from './context.ts';
import { callOrRecall } from './model-calls.ts';
import type { TrialReferee } from './referee.ts';

const DEFAULT_MAX_TURNS = 10;
const END = '[END]';

/** The user's turns after the task's prompt. */
export interface User {
  /** Undefined once the user has nothing more to say. */
  replyTo(answer: string): Promise<string | undefined>;
  costUsd(): number | null;
}

type SimulatedUser = ModelSettings & { model: string; instructions: string; max_turns?: number };

export function createUser(context: TrialContext, referee: TrialReferee): User {
  const { user } = context.task;
  if (user && 'model' in user) return simulatedUser(context, referee, user);
  const replies = [...(user?.replies ?? [])];
  return { replyTo: async () => replies.shift(), costUsd: () => null };
}

function simulatedUser(
  context: TrialContext,
  referee: TrialReferee,
  { model, instructions, max_turns = DEFAULT_MAX_TURNS, ...configured }: SimulatedUser,
): User {
  const earlier = (context.task.history ?? []).filter(({ role }) => role !== 'system');
  const system = [
    'You play a user who is talking to an assistant. Write only your next message to it.',
    `Your instructions:\n${instructions}`,
    ...earlier.map(({ role, content }) => `Earlier, ${role === 'user' ? 'you' : 'the assistant'} said:\n${content}`),
    `You opened the conversation with:\n${context.task.input}`,
    'Answer whatever the assistant asks of you, and after you confirm something, wait to hear that it is done. ' +
      `When nothing is left to say or to wait for, write only ${END}`,
  ].join('\n\n');
  const messages: Message[] = [];
  const costs: (number | null)[] = [];
  let ended = false;

  return {
    async replyTo(answer) {
      if (ended || costs.length >= max_turns) return undefined;
      messages.push(userMessage(answer || '(no reply)'));
      try {
        const call = { model, request: { system, messages, tools: [] }, settings: settingsOf(configured) };
        const { response } = await referee.offClock(() => callOrRecall(context, call, referee));
        costs.push(response.cost_usd);
        referee.noteCall(response);
        messages.push({ role: 'assistant', parts: response.reply.parts });
        const text = turnIn(response.reply);
        ended = text.includes(END);
        // Words beside the end mark may be a confirmation, so the agent still gets its turn.
        return text.replace(END, '').trim() || undefined;
      } catch (cause) {
        if (!(cause instanceof RequestRefused)) throw cause;
        throw new Fault(`The simulated user: ${cause.message}`, { source: 'provider', remedy: 'give_up', cause });
      }
    },
    costUsd: () => (costs.includes(null) ? null : sumUsd(costs)),
  };
}

/** Without a whole turn from the user, the conversation is not the one that the task describes. */
function turnIn({ parts, finish }: ModelReply): string {
  const text = textOf(parts);
  const flaw = { length: 'was cut off', refusal: 'was refused or filtered', stop: '', tool_calls: '' }[finish];
  if (!flaw && text.trim() !== '') return text;
  const message = `The simulated user's reply ${flaw || 'was empty'}. Give the user another model or a lower reasoning_effort.`;
  throw new Fault(message, { source: 'provider', remedy: 'give_up' });
}
