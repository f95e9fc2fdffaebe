import { costOf } from '../models/prices.ts';
import { separateThinking } from '../models/think-tags.ts';
import type { Models } from '../models/types.ts';
import { type ModelReply, type ModelRequest, textOf } from '../schemas/model.ts';
import type { Suite } from '../schemas/suite.ts';
import type { Play, Task } from '../schemas/task.ts';
import { wireName } from '../schemas/tools.ts';

const CHARACTERS_PER_TOKEN = 4;

/** NAME for the model `scripted/NAME`, and undefined for any other. */
export function scriptNameOf(model: string | undefined): string | undefined {
  return model?.match(/^scripted\/(.+)$/)?.[1];
}

export function scriptNames(suite: Suite): string[] {
  return [...new Set([...Object.keys(suite.scripts), 'solution', 'nothing'])];
}

/** Answers for `scripted/*` from the suite's scripts, and passes every other model on. */
export function withScripts(models: Models, context: { suite: Suite; task: Task; trial: number }): Models {
  return {
    ...models,
    async call(call, options) {
      const script = scriptNameOf(call.model);
      if (script === undefined) return models.call(call, options);
      const reply = nextReply(playOf(script, context), call.request, context.task);
      const [input, output] = [tokensIn(call.request), tokensIn(reply.parts)];
      const usage = { input, output, cache_read: 0, cache_write: 0, reasoning: 0 };
      return { reply, usage, raw_usage: null, cost_usd: options.price ? costOf(usage, options.price) : 0 };
    },
  };
}

function tokensIn(value: unknown): number {
  const text = JSON.stringify(value, (key, part: unknown) => (key === 'base64' ? undefined : part));
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN);
}

function playOf(script: string, { suite, task, trial }: { suite: Suite; task: Task; trial: number }): Play {
  const byTask = suite.scripts[script] ?? {};
  const plays = Object.hasOwn(byTask, task.task_id) ? byTask[task.task_id] : byTask['*'];
  if (plays) return plays[trial % plays.length] ?? [];
  return script === 'nothing' ? [] : solutionOf(task);
}

export function solutionOf({ solution = [] }: Task): Play {
  return typeof solution === 'string' ? [{ tool: 'Bash', arguments: { command: solution } }] : solution;
}

/** A play that runs out answers with what its last call gave, so that `echo 42` is a solution that answers 42. */
function lastToolResult({ messages }: ModelRequest): string {
  const last = messages.at(-1)?.parts.at(-1);
  return last?.type === 'tool_result' ? textOf(last.content).trim() : '';
}

/** The conversation says how far the play has got, so a script needs no state. */
function nextReply(play: Play, request: ModelRequest, { history = [] }: Task): ModelReply {
  const given = history.filter(({ role }) => role === 'assistant');
  const turn = request.messages
    .filter(({ role }) => role === 'assistant')
    .filter(({ parts }, index) => textOf(parts) !== given[index]?.content).length;
  const move = play[turn] ?? { answer: lastToolResult(request) };
  if ('answer' in move) return { parts: separateThinking([{ type: 'text', text: move.answer }]), finish: 'stop' };
  const wire = wireName(move.tool);
  const offered = request.tools.find(({ name }) => name === wire || name.endsWith(`__${wire}`));
  const call = { id: `call_${turn + 1}`, name: offered?.name ?? wire, arguments: JSON.stringify(move.arguments) };
  return { parts: [{ type: 'tool_call', ...call }], finish: 'tool_calls' };
}
