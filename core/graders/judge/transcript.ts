import { reasoningOf, textOf } from '../../schemas/model.ts';
import { type ChangedFile, shownText, type Trace, type TraceEvent } from '../../schemas/trace.ts';
import { clip } from '../../util/text.ts';

/** About 30,000 tokens. */
export const TRANSCRIPT_CHARACTERS = 120_000;
const SHORTEST_CLIP = 400;
const MAX_FILES = 20;

type Entry = Record<string, string | number | null>;

/**
 * The trace as lines of JSON, which no text in it can break out of. It names neither the version nor the model.
 * To fit, the longest texts lose their middles first; then whole entries go from the middle of the run.
 * The final answer is always there, and may take a quarter of the room.
 */
export function transcriptOf(trace: Trace, maxCharacters: number): string {
  const files = trace.changed_files ?? [];
  const entries = [...trace.events.flatMap(eventEntries), ...files.slice(0, MAX_FILES).map(fileEntry)];
  if (files.length > MAX_FILES) entries.push({ files_left_out: files.length - MAX_FILES });
  const ending = lineOf({ ended: trace.stop_reason, final_answer: trace.answer }, maxCharacters / 4);
  const room = maxCharacters - ending.length;

  let lines: string[] = [];
  for (let longest = maxCharacters; longest >= SHORTEST_CLIP; longest = Math.floor(longest / 2)) {
    lines = entries.map((entry) => lineOf(entry, longest));
    if (lines.reduce((sum, line) => sum + line.length + 1, 0) <= room) return [...lines, ending].join('\n');
  }
  const start = fitting(lines, room / 2);
  const end = fitting(lines.toReversed(), room / 2).reverse();
  const gap = JSON.stringify({ entries_left_out: lines.length - start.length - end.length });
  return [...start, gap, ...end, ending].join('\n');
}

function fitting(lines: readonly string[], room: number): string[] {
  let used = 0;
  return lines.filter((line) => {
    used += line.length + 1;
    return used <= room;
  });
}

function lineOf(entry: Entry, longest: number): string {
  return JSON.stringify(entry, (_key, value: unknown) => (typeof value === 'string' ? clip(value, longest) : value));
}

function eventEntries(event: TraceEvent): Entry[] {
  if (event.type === 'message') {
    const answered = event.in_reply_to ? [{ from: 'agent', text: event.in_reply_to }] : [];
    return [...answered, { from: event.role, text: shownText(event) }];
  }
  if (event.type === 'history')
    return [{ from: `${event.role}, before this run and not to be graded`, text: event.text }];
  if (event.type === 'tool_call') {
    const { step, tool, result, outcome } = event;
    const status = ['ok', 'unanswered', 'not_run'].includes(outcome) ? outcome : 'error';
    return [{ step, tool, arguments: JSON.stringify(event.arguments), status, result }];
  }
  if (event.type !== 'model_call') return [];
  const reasoning = reasoningOf(event.reply.parts);
  const text = textOf(event.reply.parts);
  return text || reasoning ? [{ from: 'agent', ...(reasoning && { reasoning }), text }] : [];
}

function fileEntry({ path, change, base64 }: ChangedFile): Entry {
  const data = base64 === null ? null : Buffer.from(base64, 'base64');
  return { file: path, change, content: data === null || data.includes(0) ? null : data.toString() };
}
