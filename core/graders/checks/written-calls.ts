import { textOf } from '../../schemas/model.ts';
import { hasNote } from '../../schemas/notes.ts';
import { isWorkspaceTool } from '../../schemas/tools.ts';
import type { Evidence } from '../grader.ts';
import { isNamed } from './calls.ts';
import { appliesTo } from './tool-names.ts';
import { type Undecided, undecided } from './verdict.ts';

// An agent without function calling writes its calls into its replies, in a form that its prompt made up. Whatever the
// form, it has the tool's name in it.

/** What stands before a name in a call and not in prose: a bracket or a sigil, a label, or a keyword in capitals. */
const BEFORE_CALL = [
  /(?:[<[{«⟦【]|(?<![\p{L}\p{N}:/.])[@/!$%])["']?$|(?:>>|::|=>|->|\|>)\s*$/u,
  // An answer in HTML has these tags before any word.
  /\w(?<!<\/?(?:p|b|i|u|em|strong|li|td|th|h\d|br|div|span))>\s*$/i,
  /(?<![a-z])(?:tool|func|function)?(?:tool|action|call|function|fn|command|cmd|name|skill|run|use|exec\w*|invoke)["'*]*\s*[:=][\s"'`*]*$/i,
  /\b(?:CALL|TOOL|ACTION|RUN|USE|EXEC\w*|INVOKE|DO)[\s"'`]+$/,
];
/** Arguments. A word in brackets that stands for a plural, as in "refund(s)", is none. */
const AFTER_CALL = /^(?:\((?!s\))|\[|["'`]?:?\s*\{|:?\s+(?:[\w-]+=|--\w))/;
const CONTEXT_LENGTH = 40;
/** A shell's commands in an answer are more often advice to the user. */
const SHELL_BLOCK = /```(?:ba|z)?sh\n[^`]*```/g;

/** Set where a reply that calls no tool may be a call of one of these, and the trace has no call of that tool. */
export function writtenCall(names: readonly string[], evidence: Evidence): Undecided | undefined {
  const { trace, calls } = evidence;
  const uncalled = names.filter(
    (name) => couldRunUnseen(name, evidence) && !calls.some((call) => appliesTo(name, call)),
  );
  if (uncalled.length === 0) return undefined;
  const replies = trace.events.flatMap((event) =>
    event.type === 'model_call' && event.step !== null ? textOf(event.reply.parts).replace(SHELL_BLOCK, '') : [],
  );
  // An agent whose calls show in the trace has other reasons to speak of its tools.
  const showsNoCalls = trace.origin === 'production' && calls.length === 0;
  const name = uncalled.find((each) => replies.some((reply) => isWrittenIn(reply, each, showsNoCalls)));
  if (name === undefined) return undefined;
  return undecided(`A reply may call ${name} in text that passk cannot read. Have the agent record its tool calls.`);
}

/** In a sandbox, passk sees the calls that reach its own tools, and those of a model that is offered tools. */
function couldRunUnseen(name: string, { trace, tools }: Evidence): boolean {
  if (trace.origin === 'production') return true;
  const isOwnAgent = trace.events.some((event) => event.type === 'model_call' && event.asked_model !== undefined);
  if (!isOwnAgent || trace.agent_tools) return false;
  const isServed = isWorkspaceTool(name) || tools.some((tool) => isNamed({ tool: tool.name }, name));
  return !isServed || hasNote(trace, 'tools_unused') || hasNote(trace, 'mcp_unused');
}

function isWrittenIn(reply: string, name: string, mentionCounts: boolean): boolean {
  // An agent may know `payments.refund` as `refund`.
  return [...new Set([name, name.slice(name.lastIndexOf('.') + 1)])].some((form) => {
    const words = form.match(/\p{Lu}?[\p{Ll}\p{N}]+|[\p{L}\p{N}]+/gu) ?? [];
    if (words.length === 0) return false;
    const pattern = new RegExp(`(?<![\\p{L}\\p{N}])${words.join('[._-]{0,2}')}(?![\\p{L}\\p{N}_-])`, 'giu');
    return [...reply.matchAll(pattern)].some(({ 0: found, index }) => {
      // No sentence has `refund_order` by chance, though many have "refund" or "check-in".
      const isIdentifier = words.length > 1 && /[_.]|\p{Ll}\p{Lu}/u.test(found);
      if (isIdentifier && mentionCounts) return true;
      const before = reply.slice(Math.max(0, index - CONTEXT_LENGTH), index);
      const after = reply.slice(index + found.length, index + found.length + CONTEXT_LENGTH);
      // A sentence starts with a capital, and a command does not.
      const opensLine = mentionCounts && /^\p{Ll}/u.test(found) && /(^|\n)[\t ]*$/.test(before);
      // `nextAction:` is a label, and "Transaction:" is none.
      const lead = before.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ');
      const isLinkText = /^[^\]\n]*\]\(/.test(after);
      return opensLine || AFTER_CALL.test(after) || (!isLinkText && BEFORE_CALL.some((each) => each.test(lead)));
    });
  });
}
