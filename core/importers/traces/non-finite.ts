const [QUOTE, BACKSLASH, CAPITAL_N, CAPITAL_I] = Buffer.from('"\\NI');
/** A minus sign may come before `Infinity`, so its stand-in is a number. */
const STAND_INS = new Map([
  ['NaN', 'null'],
  ['Infinity', '1e308'],
]);

/**
 * Python writes `NaN` and `Infinity`, as for a score that Inspect could not compute, and JSON has neither. This gives a
 * function that takes one text chunk by chunk, and returns each chunk with stand-ins for them.
 */
export function nonFiniteReplacer(): (chunk: Buffer) => Buffer {
  let inString = false;
  let isEscaped = false;
  let word = '';
  return (chunk) => {
    const pieces: Buffer[] = [];
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      if (inString) {
        inString = isEscaped || byte !== QUOTE;
        isEscaped = !isEscaped && byte === BACKSLASH;
      } else if (word || byte === CAPITAL_N || byte === CAPITAL_I) {
        if (!word) pieces.push(chunk.subarray(start, at));
        word += String.fromCharCode(byte);
        start = at + 1;
        if (!STAND_INS.has(word) && [...STAND_INS.keys()].some((name) => name.startsWith(word))) continue;
        pieces.push(Buffer.from(STAND_INS.get(word) ?? word, 'latin1'));
        word = '';
      } else inString = byte === QUOTE;
    }
    return start === 0 ? chunk : Buffer.concat([...pieces, chunk.subarray(start)]);
  };
}
