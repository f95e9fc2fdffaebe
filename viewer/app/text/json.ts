const ONE_LINE = 72;
const MAX_DEPTH = 32;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

/**
 * A long JSON text with a line for each value. Any other text comes back as it is. Only white space is changed, where
 * parsing and printing would round large numbers, reorder keys and drop repeated ones.
 */
export function formattedJson(text: string): string {
  if (text.length <= ONE_LINE || !/^\s*[{[]/.test(text)) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = (by: number): string => {
    depth += by;
    return `\n${'  '.repeat(Math.min(depth, MAX_DEPTH))}`;
  };
  const laidOut = Array.from(text.matchAll(TOKEN), ([token]) => {
    if (token === '{' || token === '[') return token + newLine(1);
    if (token === '}' || token === ']') return newLine(-1) + token;
    return token === ',' ? `,${newLine(0)}` : token === ':' ? ': ' : token;
  });
  return laidOut.join('');
}
