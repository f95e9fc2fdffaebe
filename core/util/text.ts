/** Text from users, agents and tools, safe for a terminal: control and bidi characters are spelled out. */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

/** Keeps the start and the end of a long text, and says how much is left out. */
export function clip(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const half = Math.floor(maxLength / 2);
  const clipped = `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters left out …]\n${text.slice(-half)}`;
  // Providers refuse half of a surrogate pair.
  return clipped.replace(/\p{Surrogate}/gu, '\ufffd');
}

/** For whole numbers. The first call of `toLocaleString` would add over 10 ms to every command's start. */
export function count(number: number, noun: string): string {
  return `${String(number).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${number === 1 ? '' : 's'}`;
}
