const NAME = String.raw`([A-Za-z_$][\w$]*)`;
const QUOTE = '[`\'"*]';
/** camelCase or snake_case, which no word of prose is. */
const CODE_NAME = String.raw`([a-z][a-z\d]*[A-Z_]\w*)`;
const VERB = String.raw`\b(?:[Ww]rite|[Cc]reate|[Ii]mplement|[Dd]efine|[Cc]omplete|[Ff]ix)`;
/** As in "a recursive Python". A preposition or a participle would lead to some other function than the one asked for. */
const ARTICLE = String.raw`(?:an?|the|this) (?:(?!(?:with|without|using|that|which|like|for|of|to|in|the|an?) )[\w+#-]+ ){0,3}`;
const KIND = '(?:function|method)';
const SIGNATURE = String.raw`${QUOTE}*(?:def |function )?${NAME}(?:<[^>\n]{0,80}>)?\(`;

/** The ways in which a prompt asks for a function by name. A mere mention, as in "without reverse()", is none. */
const REQUESTS = [
  `${VERB} (?:${ARTICLE})?${KIND},? (?:named |called )?${SIGNATURE}`,
  `${VERB} (?:${ARTICLE})?${KIND},? (?:named|called) ${QUOTE}*${NAME}`,
  `${VERB} (?:${ARTICLE})?${KIND},? ${QUOTE}+(?:const )?${NAME}(?:${QUOTE}| ?=)`,
  String.raw`${VERB} ${ARTICLE}${QUOTE}+${NAME}(?:\(\))?${QUOTE}+ ${KIND}\b`,
  String.raw`${VERB} (?:${ARTICLE})?${KIND},? ${CODE_NAME}\b`,
  String.raw`${VERB} (?!O\()${SIGNATURE}(?!e?s\) [a-z])`,
].map((source) => new RegExp(source, 'g'));

/** A definition at the start of a line, or a Python method. */
const DEFINITION = new RegExp(
  [
    `^(?:export )?(?:async )?(?:def|function) ${NAME} ?[(<]`,
    String.raw`^(?:export )?const ${NAME} = (?:async )?(?:\(|function|\w+ =>)`,
    String.raw`^ +(?:async )?def (?!__)${NAME}\(self\b`,
  ].join('|'),
  'gm',
);

/** The function that a prompt asks for. Undefined unless that is beyond doubt, since a guess would fail right answers. */
export function functionNamedIn(prompt: string): string | undefined {
  const nameOf = (match: RegExpExecArray): string | undefined => match.slice(1).find(Boolean);
  const requested = new Set(REQUESTS.flatMap((request) => [...prompt.matchAll(request)].map(nameOf)));
  if (requested.size > 0) return requested.size === 1 ? [...requested][0] : undefined;

  const definitions = [...prompt.matchAll(DEFINITION)];
  const unfinished = definitions.filter(
    ({ index }, at) =>
      !/^\s+(?:return|yield)\b|[:{;] *return\b|=> *[^\s{]/m.test(
        codeOf(prompt.slice(index, definitions[at + 1]?.index)),
      ),
  );
  const asksForRepair = /\b(?:fix|complete|correct|debug)\b/i.test(prompt);
  const [only, ...others] = unfinished.length === 0 && asksForRepair ? definitions : unfinished;
  return only && others.length === 0 ? nameOf(only) : undefined;
}

/** A docstring may say "return" too. */
function codeOf(definition: string): string {
  return definition.replace(/("""|''')[\s\S]*?\1|\/\*[\s\S]*?\*\//g, '');
}
