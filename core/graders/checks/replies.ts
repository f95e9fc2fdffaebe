import { textOf } from '../../schemas/model.ts';
import type { Trace } from '../../schemas/trace.ts';

/**
 * The text of each model reply, and what an agent told the user in its own words before its last turn. A reply that
 * calls tools is no step itself, and goes by that of its first call.
 */
export function* repliesIn(trace: Trace): Generator<{ step: number; text: string }> {
  let lastStep = 0;
  for (const event of trace.events) {
    if (event.type === 'model_call') yield { step: event.step ?? lastStep + 1, text: textOf(event.reply.parts) };
    if (event.type === 'message' && event.in_reply_to) yield { step: lastStep || 1, text: event.in_reply_to };
    if ('step' in event) lastStep = event.step ?? lastStep;
  }
}
