import type { ValuePath } from '../../../sandbox-images/graders/protocol.ts';
import { isObject } from '../../schemas/json.ts';
import { textOf } from '../../schemas/model.ts';
import { hasNote } from '../../schemas/notes.ts';
import type { Trace } from '../../schemas/trace.ts';
import { lacksArguments } from '../checks/calls.ts';
import { needsNoTools } from '../checks/outcome.ts';
import type { Evidence } from '../grader.ts';
import type { Trial } from './types.ts';

export interface GraderArgument {
  json: string;
  /** What the JSON holds a placeholder for, because the trace does not show it. */
  unseen: ValuePath[];
}

/** The trial as a user's grader gets it. */
export function argumentOf({ task, trace, calls }: Pick<Evidence, 'task' | 'trace' | 'calls'>): GraderArgument {
  const isProduction = trace.origin === 'production';
  const messages = messagesIn(trace);
  const files = trace.changed_files ?? [];
  const input = isProduction ? messages.find(({ role }) => role === 'user')?.content : task.input;
  const { task_id, description = null, category = null, difficulty = null, tags, metadata, expect } = task;
  const trial: Trial = {
    task: { task_id, input: input ?? '', description, category, difficulty, tags, metadata, expect },
    answer: trace.answer ?? '',
    messages,
    calls: calls.map(({ tool, arguments: args, result, outcome, step }) => ({
      tool,
      // A call that was turned away may have text for arguments.
      arguments: isObject(args) ? args : {},
      result,
      outcome,
      step,
    })),
    state: trace.final_state ?? {},
    files: Object.fromEntries(
      files.map(({ path, base64 }) => [path, base64 === null ? null : Buffer.from(base64, 'base64').toString()]),
    ),
  };

  const unless = (isSeen: unknown, ...path: ValuePath): ValuePath[] => (isSeen ? [] : [path]);
  const unseenOfCalls = calls.flatMap((call, at) => [
    ...unless(!lacksArguments(call, trace), 'calls', at, 'arguments'),
    ...unless(!isProduction || call.result !== null, 'calls', at, 'result'),
  ]);
  const hasContent = !isProduction || trace.answer !== null;
  const unseen = [
    ...unless(input !== undefined, 'task', 'input'),
    ...unless(hasContent, 'answer'),
    ...unless(hasContent || input !== undefined, 'messages'),
    ...(hasNote(trace, 'calls_unseen') ? [['calls']] : unseenOfCalls),
    ...unseenOfState(task, trace),
    ...unless(trace.changed_files, 'files'),
    ...files.flatMap(({ path, change, base64 }) => unless(change === 'deleted' || base64 !== null, 'files', path)),
  ];
  return { json: JSON.stringify(trial), unseen };
}

/** The tools' state says nothing about an agent that never connected to them. */
function unseenOfState(task: Evidence['task'], trace: Trace): ValuePath[] {
  if (trace.final_state && !hasNote(trace, 'tools_unused')) return [];
  const keys = Object.keys(trace.final_state ?? {});
  const ofTools = keys.filter((key) => !needsNoTools(key, task));
  return ofTools.length === keys.length ? [['state']] : ofTools.map((key) => ['state', key]);
}

function messagesIn({ events, answer }: Trace): Trial['messages'] {
  const messages = events.flatMap((event): Trial['messages'] => {
    if (event.type === 'message' && event.in_reply_to) {
      return [
        { role: 'assistant', content: event.in_reply_to },
        { role: event.role, content: event.text },
      ];
    }
    if (event.type === 'message' || event.type === 'history') return [{ role: event.role, content: event.text }];
    const content = event.type === 'model_call' ? textOf(event.reply.parts) : '';
    return content ? [{ role: 'assistant', content }] : [];
  });
  // An agent of the user's own may answer in other words than its model did.
  const last = messages.at(-1);
  const isAnswerThere = !answer || (last?.role === 'assistant' && last.content.trim() === answer.trim());
  return isAnswerThere ? messages : [...messages, { role: 'assistant', content: answer }];
}
