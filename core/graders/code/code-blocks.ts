import MarkdownIt from 'markdown-it';

const MAX_REPAIRS = 20;
/** Models often open a fence at the end of a sentence, where Markdown sees none. */
const FENCE_AFTER_PROSE = /^(.*[^`\s])[ \t]?(`{3,}[\w+#-]*)[ \t]*$/;

/** They also indent a whole block, as inside an XML tag. */
const INDENTED_FENCE = /^([ \t]+)`{3,}[\w+#-]*[ \t]*$/;

const markdown = new MarkdownIt('commonmark', { html: false }).disable(['inline', 'code']);

/** The content of each fenced code block, in order. */
export function codeBlocksIn(text: string): string[] {
  const lines = text.split(/\r\n?|\n/);
  for (let repairs = 0; ; repairs++) {
    const tokens = markdown.parse(lines.join('\n'), {});
    const stray = tokens
      .flatMap(({ type, map }) =>
        type === 'inline' && map ? Array.from({ length: map[1] - map[0] }, (_, at) => map[0] + at) : [],
      )
      .find((at) => isStrayFence(lines[at] ?? ''));
    if (stray === undefined || repairs === MAX_REPAIRS) {
      return tokens
        .filter(({ type }) => type === 'fence')
        .map(({ content, map, markup }) => {
          const isClosed = lines[(map?.[1] ?? 0) - 1]?.replace(/^[\s>]+/, '').startsWith(markup);
          // They also close a fence at the end of the last line of code.
          return isClosed ? content : (content.split(/```[ \t]*$/m)[0] ?? '');
        });
    }
    repair(lines, stray);
  }
}

function isStrayFence(line: string): boolean {
  return line.match(/`{3,}/g)?.length === 1 && (INDENTED_FENCE.test(line) || FENCE_AFTER_PROSE.test(line));
}

/** Moves the fence that opens at a line to where Markdown sees it. */
function repair(lines: string[], start: number): void {
  const indent = INDENTED_FENCE.exec(lines[start] ?? '')?.[1];
  if (indent === undefined) {
    lines.splice(start, 1, ...(FENCE_AFTER_PROSE.exec(lines[start] ?? '')?.slice(1) ?? []));
    return;
  }
  for (let at = start; at < lines.length; at++) {
    const line = lines[at] ?? '';
    if (line.startsWith(indent)) lines[at] = line.slice(indent.length);
    if (at > start && line.trim().startsWith('```')) return;
  }
}
