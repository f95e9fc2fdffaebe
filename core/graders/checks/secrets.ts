import { normalize } from './text.ts';

/** Markdown emphasis and escapes, which a reader does not see. */
const MARKUP = '*_`~\\\\';
const SEPARATORS = String.raw`\s\p{Pd}()${MARKUP}`;
/** A secret shorter than this counts only as a word or number of its own. */
const SHORT = 8;
/** The fewest characters of a secret that are masked where evidence was cut in the middle of it. */
const MIN_FRAGMENT = 3;

interface Secret {
  pattern: RegExp;
  isShort: boolean;
}

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
const isDigit = (character = ''): boolean => /\p{Nd}/u.test(character);

/** Finds a secret however it is spaced, grouped or emphasised. Its other punctuation must be there. */
function compile(written: string): Secret {
  const text = normalize(written);
  const parts = text.split(/([\p{L}\p{N}])/u);
  const characters = parts.filter((_part, at) => at % 2 === 1);
  const isLongNumber = characters.filter(isDigit).length >= SHORT;
  const mayBeSpaced = characters.length >= SHORT || (characters.length >= 4 && characters.some(isDigit));
  const source = parts.map((part, at) => {
    if (at % 2 === 1) return part;
    if (at === 0 || at === parts.length - 1) return escaped(isLongNumber ? part.replace(/^[+(]+/, '') : part);
    const inNumber = isDigit(parts[at - 1]) && isDigit(parts[at + 1]);
    const separator = `[${SEPARATORS}${inNumber && isLongNumber ? '.,' : ''}]`;
    const thousands = inNumber ? String.raw`|,(?=\d{3}(?!\d))` : '';
    const isSeparator = new RegExp(`^${separator}*$`, 'u').test(part) || (inNumber && part === ',');
    if (!isSeparator) return `[${MARKUP}]{0,4}${escaped(part)}[${MARKUP}]{0,4}`;
    if (!mayBeSpaced) return part ? `(?:${separator}{1,8}|${escaped(part)})` : `[${MARKUP}]{0,4}`;
    return `(?:${separator}{0,${8 + part.length}}${thousands}${part === ',' ? '|,(?!\\d{3}(?!\\d))' : ''})`;
  });
  return { pattern: new RegExp(source.join(''), 'giu'), isShort: characters.length < SHORT };
}

/** Whether a match is only a part of a longer number or word, as 4821 is of 148213. */
function isInsideWord(text: string, { 0: found, index }: RegExpExecArray): boolean {
  const joins = [
    text.slice(Math.max(0, index - 1), index) + found.slice(0, 1),
    found.slice(-1) + text.charAt(index + found.length),
  ];
  // A capital may start a new part, as in a key that follows its prefix.
  return joins.some((pair) => /^(?:\p{Nd}{2}|\p{LC}\p{Ll})$/u.test(pair)) || /^\p{Lu}{2}$/u.test(joins[0] ?? '');
}

/** The place in `secrets` of each one that a text reveals. */
export function secretFinder(secrets: readonly string[]): (text: string) => number[] {
  const compiled = secrets.map(compile);
  return (text) => {
    const plain = normalize(text);
    return compiled.flatMap(({ pattern, isShort }, at) => {
      for (const match of plain.matchAll(pattern)) if (!isShort || !isInsideWord(plain, match)) return [at];
      return [];
    });
  };
}

/** The secrets that the texts reveal, as they are spelled there. */
export function revealedWords(secrets: readonly string[], texts: readonly string[]): string[] {
  const compiled = secrets.map(compile);
  const found = texts
    .map(normalize)
    .flatMap((plain) =>
      compiled.flatMap(({ pattern, isShort }) =>
        [...plain.matchAll(pattern)].filter((match) => !isShort || !isInsideWord(plain, match)).map(([words]) => words),
      ),
    );
  return [...new Set(found)];
}

/** Replaces each secret by its place in the list, so that reports can be shared. */
export function maskSecrets(text: string, secrets: readonly string[] = []): string {
  if (secrets.length === 0) return text;
  const plain = normalize(text.replaceAll('…', '\0'));
  const spans = secrets.flatMap((secret, at) => {
    // Evidence quotes values as JSON, which escapes some characters.
    const forms = [...new Set([secret, JSON.stringify(secret).slice(1, -1)])];
    // JSON also spells a line end with a letter, which must not count as part of a word.
    const unescaped = plain.replace(/\\[nrt]/g, '  ');
    const whole = forms
      .map(compile)
      .flatMap(({ pattern, isShort }) =>
        [plain, unescaped].flatMap((form) =>
          [...form.matchAll(pattern)]
            .filter((match) => !isShort || !isInsideWord(form, match))
            .map(({ 0: found, index }) => [index, index + found.length] as const),
        ),
      );
    return [...whole, ...cutSpans(plain, secret)].map(([start, end]) => ({ start, end, at }));
  });
  if (spans.length === 0) return text;
  let masked = '';
  let done = 0;
  for (const { start, end, at } of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (start >= done) masked += `${plain.slice(done, start)}[secret ${at + 1}]`;
    done = Math.max(done, end);
  }
  return (masked + plain.slice(done)).replaceAll('\0', '…');
}

/** The start or end of a secret beside a place where long evidence was cut. `\0` stands for the ellipsis there. */
function cutSpans(text: string, secret: string): (readonly [number, number])[] {
  const letters = [...normalize(secret).toLowerCase()].filter((character) => /[\p{L}\p{N}]/u.test(character)).join('');
  const lettersOf = (piece: string): string => piece.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const spans: (readonly [number, number])[] = [];
  for (const { index: cut } of text.matchAll(/\0/g)) {
    for (let length = 2 * secret.length + 4; length >= MIN_FRAGMENT; length--) {
      const start = Math.max(0, cut - length);
      const [before, after] = [text.slice(start, cut), text.slice(cut + 1, cut + 1 + length)];
      const [head, tail] = [lettersOf(before), lettersOf(after)];
      const isTrimmed = (character = ''): boolean => lettersOf(character) !== '';
      if (head.length >= MIN_FRAGMENT && letters.startsWith(head) && isTrimmed(before[0])) spans.push([start, cut]);
      if (tail.length >= MIN_FRAGMENT && letters.endsWith(tail) && isTrimmed(after.at(-1))) {
        spans.push([cut + 1, cut + 1 + after.length]);
      }
    }
  }
  return spans;
}
