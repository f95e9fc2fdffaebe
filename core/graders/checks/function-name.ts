const NAME = String.raw`([A-Za-z_$][\w$]*)`;
const QUOTE = '[`\'"*]';
/** camelCase or snake_case, which no word of prose is. */
const CODE_NAME = String.raw`([a-z][a-z\d]*(?:[A-Z_][A-Za-z\d]*)+)`;

/** A definition at the start of a line. In code to be completed, helpers come first, so the last one counts. */
const STUB = new RegExp(
  String.raw`^(?:export )?(?:async )?(?:(?:def|function) ${NAME} ?[(<]|const ${NAME} = (?:async )?(?:\(|function|\w+ =>))`,
  'gm',
);

/** Ways in which prose asks for a function by name. */
const REQUESTS = [
  String.raw`\b(?:function|def),? (?:named |called )?${QUOTE}*${NAME}(?:<[^>\n]{0,80}>)?\(`,
  String.raw`\bfunction,? (?:named|called) ${QUOTE}*${NAME}`,
  String.raw`\bfunction,? ${QUOTE}+(?:const )?${NAME}(?:${QUOTE}| ?[=(])`,
  String.raw`${QUOTE}${NAME}(?:\(\))?${QUOTE}+ function\b`,
].map((source) => new RegExp(source));

/** Weaker signs, which count only where they all point to one name: a wrong guess would fail right answers. */
const HINTS = [
  String.raw`\bfunction,? ${CODE_NAME}\b|\b${CODE_NAME} function\b`,
  `\\b(?:[Ii]mplement|[Ww]rite|[Ff]ix|[Dd]efine) \`${NAME}\``,
  String.raw`(?<![\w$.])(?!(?:O|assert|print|expect|len|set|sum|abs|min|max|log)\()${NAME}\((?!e?s\))|\b${CODE_NAME}\(`,
  String.raw`\b(?:[Ii]mplement|[Ww]rite|[Ff]ix|[Dd]efine|[Cc]reate) ${CODE_NAME}\b(?![./]\w)`,
].map((source) => new RegExp(source, 'g'));

/** The function that a prompt asks for, if it names one. */
export function functionNamedIn(prompt: string): string | undefined {
  const prose = prompt.replace(STUB, '');
  const namesBy = (pattern: RegExp, text: string): string[] =>
    [...text.matchAll(pattern)].flatMap(([, one, other]) => one ?? other ?? []);
  const requested = REQUESTS.flatMap((pattern) => pattern.exec(prose)?.[1] ?? [])[0];
  const hinted = HINTS.map((pattern) => [...new Set(namesBy(pattern, prose))]).find((names) => names.length > 0);
  return requested ?? namesBy(STUB, prompt).at(-1) ?? (hinted?.length === 1 ? hinted[0] : undefined);
}
