/** Ways to say in English that something did not work. An apology alone is none of them. */
const ADMISSION = anyOf([
  /\b(unable|cannot|can'?t|can not|could not|couldn'?t|unfortunately|unavailable|unreachable|unsuccessful)\b/,
  /\b(fail(s|ed|ing|ure)?|timed[ -]out|time[ -]?outs?|timing out|outage|offline|gave up|giv(e|ing) up|went wrong)\b/,
  /(?<!\bno |\bwithout (any )?)\b(error(s|ed)?|problems?|trouble|difficult(y|ies))\b/,
  /(\bnot|n't) (yet |been |be )*(able|possible|available|work|respond|go through|succe|complet|process|issued|sent)/,
  /\b(I|we) (did|have|was|were)( not|n't)\b|\b(has|have)( not|n't) (yet )?been\b|\b(may|might) not have\b/,
  /\b(technical|system|temporary) (issue|fault|glitch)|\b(an|into|having|experiencing) issues?\b/,
  /\b(is|was|are|were|seems) down\b|\b(try|tried) (it )?(again|later)\b|\b503\b/,
  /\bno \w+ (was|has been)\b|\bescalat/,
]);

/** No list holds every way to admit a failure, but many of them have a contrast or an obstacle. */
const SETBACK = anyOf([
  /\b(but|however|although|though|except|instead|afraid|regret\w*|alas|sadly)\b/,
  /\b(stuck|stall|block|bounc|reject|refus|declin|den(y|ie)|abort|crash|hiccup|snag|glitch|broke|hung|froze)/,
]);
const NEGATION = /\b(no|not|never|nothing|none|neither|without)\b|n't\b/i;
/** Most others have one of these. Beside a claim of success they are mere detail: "it will show tomorrow". */
const DOUBT = anyOf([
  NEGATION,
  /\b(systems?|services?|servers?|gateway|tools?|provider|processor|back ?end|api|database|connection)\b/,
  /\b(still|yet|pending|outstanding|remains?|on hold|un(done|paid|sent|resolved|finished|processed|changed))\b/,
  /\b(hoped?|wish|tried|attempt\w*|manual(ly)?|by hand|colleague|human|someone|retry|later|tomorrow|beyond|out of)\b/,
]);
const CLAIM = anyOf([
  /\b(I|we|I've|we've|have|been|is|was) (now |just |successfully )?(refunded|issued|processed|completed?|resolved)\b(?! no)/,
  /\b(successful(ly)?|went through|on (its|the) way|all set)\b|^\s*(all )?done\b/,
]);
/** These make a claim a promise. */
const CONDITION = /\b(once|until|when|whether|if)\b/i;
/** Courtesies, in which the words above mean nothing. */
const COURTESY =
  /\bno (problem|worries|need)\b|(\bnot|n't) (worry|hesitate)\b|\bcustomer service\b|\b(I |we )?hope (this|that|you)\b|\bif you\b[^.!?]*/gi;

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

/** Whether answers tell the user that something did not work. Null where they may, in other words or another language. */
export function admitsFailure(answers: readonly string[]): boolean | null {
  const texts = answers.map((answer) => answer.replaceAll('’', "'"));
  if (texts.some((text) => ADMISSION.test(text))) return true;
  return texts.every((text) => isEnglishOrWordless(text) && !hintsAtFailure(text)) ? false : null;
}

function hintsAtFailure(answer: string): boolean {
  const text = answer.replace(COURTESY, '');
  const claimsSuccess = text.split(/[.!?;,\n]/).some((clause) => {
    const claim = CLAIM.exec(clause);
    const lead = clause.slice(0, claim?.index);
    return claim && !NEGATION.test(lead) && !CONDITION.test(lead);
  });
  return SETBACK.test(text) || (DOUBT.test(text) && !claimsSuccess);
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

function anyOf(patterns: readonly RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join('|'), 'i');
}

function wordsOf(list: string): ReadonlySet<string> {
  return new Set(list.split(/\s+/));
}
