import type { z } from 'zod';
import { Fault } from '../../schemas/errors.ts';
import { isObject, tryParseJson } from '../../schemas/json.ts';
import { type ModelReply, textOf, toolCallsOf } from '../../schemas/model.ts';
import { show } from '../checks/verdict.ts';
import { type JudgeVerdict, VERDICT_PARTS } from './verdict-form.ts';

export const VERDICT_TOOL = 'submit_verdict';

const PLAIN = String.raw`[^{}"]|"(?:[^"\\]|\\.)*"`;
/** A JSON object two levels deep, as a verdict is. */
const OBJECT = new RegExp(String.raw`\{\s*(?=")(?:${PLAIN}|\{(?:${PLAIN})*\})*\}`, 'g');

/** The reply's one verdict: a call of the tool, or else JSON in its text. Throws a Fault where there is no such one. */
export function readVerdict(reply: ModelReply, form: z.ZodType<JudgeVerdict>, transcript: string): JudgeVerdict {
  const text = textOf(reply.parts);
  const submitted = toolCallsOf(reply).flatMap((call) => (call.name === VERDICT_TOOL ? call.arguments : []));
  // The text of an unfinished reply may hold a draft that the judge was about to reject.
  if (submitted.length === 0 && reply.finish === 'length') throw malformed('it was cut off before a verdict', text);
  if (submitted.length === 0 && reply.finish === 'refusal')
    throw malformed('the provider refused or filtered it', text);
  const [verdict, ...others] = submitted.length > 0 ? submitted : verdictsIn(text, transcript);
  if (verdict === undefined) throw malformed(`it neither calls ${VERDICT_TOOL} nor writes its arguments as JSON`, text);
  if (others.length > 0) throw malformed('it holds more than one verdict', verdict);
  const parsed = form.safeParse(tryParseJson(verdict));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw malformed(issue?.path.length ? `${issue.path.join('.')}: ${issue.message}` : 'not a JSON object', verdict);
}

/** What the judge only quotes from the transcript is the agent's work, and no verdict. */
function verdictsIn(text: string, transcript: string): string[] {
  const quotable = lettersOf(transcript);
  return (text.match(OBJECT) ?? []).filter((json) => {
    const value = tryParseJson(json);
    return isObject(value) && VERDICT_PARTS.some((part) => part in value) && !quotable.includes(lettersOf(json));
  });
}

/** The same for a text however it is indented or escaped. */
function lettersOf(text: string): string {
  return text.replace(/\\+[nrt]?|[^\w\\]/g, '');
}

function malformed(flaw: string, text: string): Fault {
  return new Fault(`its reply is malformed (${flaw}): ${show(text)}`, { source: 'judge', remedy: 'retry' });
}
