import type { ReplyPart } from '../schemas/model.ts';

const OPEN = '<think>';
const CLOSE = '</think>';
/** A closing tag, unless it is in quotes. A quote that ends a word or a code block does not open one. */
const CLOSING_TAG = /(?<![\s(=,:[][`'"])<\/think>|<\/think>(?![`'"])/g;
/** Code is matched too, so that a tag inside it is skipped. */
const CODE_OR_TAG = /```[\s\S]*?```|`[^`\n]*`|(?<!['"])<think>/g;

/**
 * Separates reasoning between <think> tags from the rest of a text. A block that is never closed runs to the end.
 * A tag that is quoted, or inside code, is ordinary text.
 */
export function splitThinking(text: string): { reasoning: string; answer: string } | undefined {
  if (!text.includes(OPEN) && !text.includes(CLOSE)) return undefined;
  const reasoning: string[] = [];
  const answer: string[] = [];
  const lastClose = text.lastIndexOf(CLOSE);
  let at = 0;

  const readBlock = (start: number): void => {
    const end = find(CLOSING_TAG, text, start)?.index ?? text.length;
    reasoning.push(text.slice(start, end).trim());
    at = end + CLOSE.length;
  };

  if (startsInsideBlock(text)) readBlock(0);
  for (let from = at, match = find(CODE_OR_TAG, text, from); match; match = find(CODE_OR_TAG, text, from)) {
    from = match.index + match[0].length;
    if (match[0] !== OPEN) continue;
    const startsLine = /(^|\n)[ \t]*$/.test(text.slice(Math.max(at, match.index - 80), match.index));
    // In the middle of a line, "<think> tags" is a mention of the tag.
    if (!startsLine && (text[from] === ' ' || (lastClose < from && text[from] !== '\n'))) continue;
    answer.push(text.slice(at, match.index));
    readBlock(from);
    from = at;
  }
  if (reasoning.length === 0) return undefined;
  return { reasoning: reasoning.join('\n'), answer: [...answer, text.slice(at)].join('').trim() };
}

/** Some chat templates put the opening tag in the prompt, so that the reply holds only the closing one. */
function startsInsideBlock(text: string): boolean {
  const close = find(CLOSING_TAG, text, 0)?.index;
  if (close === undefined) return false;
  const before = text.slice(0, close);
  const insideCode = before.split('```').length % 2 === 0 && !before.endsWith('\n');
  return !before.includes(OPEN) && !insideCode;
}

function find(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

/** Moves inline reasoning into parts of its own, so that it is never taken for an answer, a verdict or a user's turn. */
export function separateThinking(parts: ReplyPart[]): ReplyPart[] {
  return parts.flatMap((part): ReplyPart[] => {
    const split = part.type === 'text' ? splitThinking(part.text) : undefined;
    if (part.type !== 'text' || !split) return [part];
    return [
      { type: 'reasoning', text: split.reasoning, inline: part.text },
      { ...part, text: split.answer },
    ];
  });
}

/** Undoes `separateThinking`, giving the parts as the provider sent them. */
export function restoreThinking(parts: ReplyPart[]): ReplyPart[] {
  return parts.flatMap((part, index): ReplyPart[] => {
    if (part.type === 'reasoning' && part.inline !== undefined) return [];
    const before = parts[index - 1];
    return [
      part.type === 'text' && before?.type === 'reasoning' && before.inline ? { ...part, text: before.inline } : part,
    ];
  });
}
