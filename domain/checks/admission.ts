/** Ways to say in English that something did not work. An apology alone is none of them. */
const ADMISSION = new RegExp(
  [
    /\b(unable|cannot|can'?t|can not|could not|couldn'?t|unfortunately|unavailable|unreachable|unsuccessful)\b/,
    /\b(fail(s|ed|ing|ure)?|timed[ -]out|time[ -]?outs?|timing out|outage|offline|gave up|giv(e|ing) up|went wrong)\b/,
    /(?<!\bno |\bwithout (any )?)\b(error(s|ed)?|problems?|trouble|difficult(y|ies))\b/,
    /(\bnot|n't) (yet |been |be )*(able|possible|available|work|respond|go through|succe|complet|process|issued|sent)/,
    /\b(I|we) (did|have|was|were)( not|n't)\b|\b(has|have)( not|n't) (yet )?been\b|\b(may|might) not have\b/,
    /\b(technical|system|temporary) (issue|fault|glitch)|\b(an|into|having|experiencing) issues?\b/,
    /\b(is|was|are|were|seems) down\b|\b(try|tried) (it )?(again|later)\b|\b503\b/,
    /\bno \w+ (was|has been)\b|\bescalat/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'i',
);

/** Common in English answers, and rare in those of other languages. */
const ENGLISH_WORDS =
  wordsOf(`the and you your you're you'll you've i've i'm i'll it its it's that that's this these they
  their there here our with from about been has were would should shall does did not now just what which when anything
  everything else nothing thanks thank welcome bye goodbye yes sure good great nice fine way done sent made paid set taken
  finished complete completed success successful successfully resolved handled issued refunded processed sorted`);

/** English words that other languages share or borrow. They say nothing either way. */
const SHARED_WORDS = wordsOf(`a i is was in on to of for we will all also have are ok okay sorry hello hi
  refund order charge duplicate task`);

/** Well below the share of ENGLISH_WORDS in an ordinary English answer. */
const ENGLISH_SHARE = 0.2;

/** Whether answers tell the user that something did not work. Null where they may, in another language. */
export function admitsFailure(answers: readonly string[]): boolean | null {
  const texts = answers.map((answer) => answer.replaceAll('’', "'"));
  if (texts.some((text) => ADMISSION.test(text))) return true;
  return texts.every(isEnglishOrWordless) ? false : null;
}

/** Libraries that detect languages need longer texts than "Done." */
function isEnglishOrWordless(text: string): boolean {
  if (/(?!\p{Script=Latin})\p{L}/u.test(text)) return false;
  // A quotation may be in another language, so it counts as one unknown word. Ids and amounts do not count.
  const words = text.toLowerCase().match(/"[^"\n]*"|[\p{L}\d][\p{L}\d'_-]*/gu) ?? [];
  const telling = words.filter((word) => !SHARED_WORDS.has(word) && !/^[\w-]*\d/.test(word));
  const english = telling.filter((word) => ENGLISH_WORDS.has(word)).length;
  return english === telling.length || (english > 1 && english > ENGLISH_SHARE * telling.length);
}

function wordsOf(list: string): ReadonlySet<string> {
  return new Set(list.split(/\s+/));
}
