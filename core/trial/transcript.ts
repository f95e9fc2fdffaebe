import type { Attachment, HistoryMessage } from '../schemas/conversation.ts';
import { textOf } from '../schemas/model.ts';
import { NOTES, type NoteCode } from '../schemas/notes.ts';
import type { TraceEvent } from '../schemas/trace.ts';
import { MAX_RESULT_LENGTH } from '../tools/toolbox.ts';
import { clip } from '../util/text.ts';
import type { AgentClock } from './clock.ts';

/** A trial's events as they happen, and the count of its steps. */
export class Transcript {
  readonly events: TraceEvent[] = [];
  readonly #clock: AgentClock;
  readonly #systemPrompts = new Set<string>();
  #steps = 0;

  constructor(clock: AgentClock) {
    this.#clock = clock;
  }

  get steps(): number {
    return this.#steps;
  }

  nextStep(): number {
    return ++this.#steps;
  }

  system(text: string | undefined): void {
    if (!text || this.#systemPrompts.has(text)) return;
    this.#systemPrompts.add(text);
    this.events.push({ type: 'message', role: 'system', text: clip(text, MAX_RESULT_LENGTH), at: this.#clock.seconds });
  }

  history(messages: readonly HistoryMessage[]): void {
    for (const { role, content } of messages) this.events.push({ type: 'history', role, text: content, at: 0 });
  }

  user(text: string, attachments?: Attachment[]): void {
    const attached = attachments && { attachments };
    this.events.push({ type: 'message', role: 'user', text, ...attached, at: this.#clock.seconds });
  }

  /** The user's reply to the agent's answer. */
  reply(text: string, answer: string): void {
    const said = textOf(this.events.findLast((event) => event.type === 'model_call')?.reply.parts ?? []);
    const isOwnWords = said.trim() !== answer.trim();
    const answered = isOwnWords && { in_reply_to: clip(answer, MAX_RESULT_LENGTH) };
    this.events.push({ type: 'message', role: 'user', text, ...answered, at: this.#clock.seconds });
  }

  note(note: string | { code: NoteCode }): void {
    const content = typeof note === 'string' ? { text: note } : { ...note, text: NOTES[note.code] };
    this.events.push({ type: 'note', ...content, at: this.#clock.seconds });
  }

  /** The events from this one on. */
  since(event: TraceEvent): TraceEvent[] {
    return this.events.slice(this.events.lastIndexOf(event));
  }

  /** Numbers the steps afresh, except for those of requests, which share their parent's. */
  moveToEnd(moved: TraceEvent): void {
    this.events.push(...this.events.splice(this.events.indexOf(moved), 1));
    let step = 0;
    for (const event of this.events) {
      if ('step' in event && event.step !== null && !('parent_id' in event)) event.step = ++step;
    }
  }
}
