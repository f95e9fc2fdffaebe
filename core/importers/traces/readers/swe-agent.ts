import type { JsonObject } from '../../../schemas/json.ts';
import { listOf, numberOf, objectOf, stringOf } from '../loose.ts';
import { turnsOf } from '../messages/turns.ts';
import { usageIn } from '../messages/usage.ts';
import { type Observed, TraceBuilder } from '../trace-builder.ts';
import type { Reader } from './reader.ts';

/** Several commands, of which only the first gives the call its name. The lines of an edit or a quote are its text. */
const COMPOUND = /^.*([;|&`]|\$\()|^[^'"<\n]*\n(?!([\s\S]*\n)?end_of_\w+$)/;

/** SWE-agent's `.traj`. Without function calling, an action is a line of text whose first word is the tool. */
export const sweAgent: Reader<JsonObject> = {
  partsIn(value) {
    const record = objectOf(value);
    const acts = listOf(record.history).some((message) => typeof objectOf(message).action === 'string');
    return acts ? [{ showsAgent: true, value: record }] : undefined;
  },
  read: ([record = {}]) => read(record),
};

function read(record: JsonObject): Observed {
  const builder = new TraceBuilder();
  let awaitsResult = false;
  for (const message of listOf(record.history).map(objectOf)) {
    if (message.is_demo === true) continue;
    const { action: written, ...fields } = message;
    if (awaitsResult && fields.role === 'user') fields.role = 'tool';
    const [turn] = turnsOf(fields, 'user');
    if (!turn) continue;
    const action = stringOf(written)?.trim();
    if (action && turn.calls.length === 0) {
      turn.calls.push({ id: undefined, name: action.split(/\s/, 1).join(''), arguments: { command: action } });
      if (COMPOUND.test(action)) builder.noteUnseenCalls();
    }
    builder.turn(turn);
    awaitsResult = turn.calls.length > 0;
  }
  const { tokens_sent = null, tokens_received = null, instance_cost } = objectOf(objectOf(record.info).model_stats);
  const usage = usageIn({ prompt_tokens: tokens_sent, completion_tokens: tokens_received });
  builder.totals([{ usage, cost_usd: numberOf(instance_cost) }]);
  return builder.finish();
}
