/**
 * Text as a reader sees it: one form for each accented letter, plain spaces, hyphens and quotes, and no invisible
 * characters. Superscripts and fractions stay as they are, since 10² is not 102.
 */
export function normalize(text: string): string {
  return text
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/\P{No}+/gu, (run) => run.normalize('NFKC'))
    .replace(/[\u2010-\u2013\u2212]/g, '-')
    .replace(/[\u2018\u2019\u02bc]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .replaceAll('\r\n', '\n');
}

/** The form in which two texts are compared. */
export function comparable(text: string, ignoreCase = false): string {
  // Lower case alone would keep ß apart from SS, and ς apart from σ.
  return ignoreCase ? normalize(text).toLowerCase().toUpperCase() : normalize(text);
}

const DIGITS = String.raw`(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+`;
/** An identifier such as A-17 is matched first, so that its digits are not read as a number. */
const NUMBER = new RegExp(
  String.raw`[A-Za-z](?:\w|-(?=\d))*|(?:(?<![\w)%])(-)\p{Sc}?)?((?:${DIGITS})(?:[eE][-+]?\d+)?)`,
  'gu',
);

/** The last number in a text. Commas group thousands, and a point starts the decimals. */
export function lastNumberIn(text: string): number | undefined {
  const ungrouped = text.replace(/(?<=\d)(?:[\u00a0\u2009\u202f]|\{,\})(?=\d{3}(?!\d))/g, '');
  // The point that ends a sentence starts no decimals.
  const plain = normalize(ungrouped).replace(/(?<=[\p{L}.])\.(?=\d)/gu, '. ');
  const [, sign = '', digits] = [...plain.matchAll(NUMBER)].findLast((match) => match[2]) ?? [];
  return digits === undefined ? undefined : Number(sign + digits.replaceAll(',', ''));
}
