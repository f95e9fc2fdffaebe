const ONE_LINE = 72;
const MAX_DEPTH = 32;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

/**
 * A long JSON text, indented, with each small object or list on one line. Any other text comes back as it is. Only white
 * space is changed, where parsing and printing would round large numbers, reorder keys and drop repeated ones.
 */
export function formattedJson(text: string): string {
  if (text.length <= ONE_LINE || !/^\s*[{[]/.test(text)) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  const parts: string[] = [];
  const opened: number[] = [];
  const newLine = (): string => `\n${'  '.repeat(Math.min(opened.length, MAX_DEPTH))}`;
  for (const [token] of text.matchAll(TOKEN)) {
    if (token === '{' || token === '[') {
      opened.push(parts.length);
      parts.push(token + newLine());
    } else if (token === '}' || token === ']') {
      const start = opened.pop() ?? 0;
      parts.push(newLine() + token);
      // A string holds no raw line end, so each one here is the layout's.
      const joined = parts.length - start <= ONE_LINE && parts.slice(start).join('').replace(/\n */g, ' ');
      if (joined && joined.length <= ONE_LINE) parts.splice(start, parts.length, joined);
    } else parts.push(token === ',' ? `,${newLine()}` : token === ':' ? ': ' : token);
  }
  return parts.join('');
}
