import { isObject, type Json } from '../../schemas/json.ts';

/** The start of a word, also after an escape such as \n in JSON that is held as text. */
const START = String.raw`(?<=^|[^\w\\]|\\[nrt])`;

const KEY = [
  String.raw`(?:sk|pk|rk)[-_](?=[\w-]{0,200}\d|[\w-]{24})[\w-]{12,}`,
  String.raw`(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|gsk_|xai-|whsec_|AIza|ya29\.)[\w-]{16,}`,
  '(?:AKIA|ASIA)[A-Z0-9]{16}',
  String.raw`eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*`,
  String.raw`-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]{0,8000}?-----END [A-Z ]{0,30}PRIVATE KEY-----`,
].join('|');
const EMAIL = String.raw`[\w][\w.%+-]{0,63}@(?:[A-Za-z\d-]{1,63}\.){1,8}[A-Za-z]{2,24}`;
const CARD = String.raw`(?:[2-6]\d{12,18}|[2-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{4,5})(?!\w)`;

/** A secret of no known shape, which its label gives away. */
const LABELLED =
  /(?:\bBearer |(?:api[-_ ]?key|(?:secret|access)[-_ ]?key|secret|token|password|passwd)\\*["']?(?: is| ?[:=]) ?\\*["']?)((?=[\w+/=~.!@#$%^&*-]{0,200}\d)[\w+/=~.!@#$%^&*-]{7,}[\w=!])/gi;

type SecretKind = 'key' | 'card' | 'email';

export interface Masked<T> {
  value: T;
  /** How many distinct secrets of each kind were replaced. */
  counts: Record<SecretKind, number>;
}

/** Gives each secret in the value one stand-in, the same wherever it appears, so that what was equal stays equal. */
export function mask<T>(value: T): Masked<T> {
  const counts = { key: 0, card: 0, email: 0 };
  const standIns = new Map<string, string>();
  const labelled = [...new Set([...JSON.stringify(value).matchAll(LABELLED)].map(([, secret = '']) => secret))];
  const literals = labelled.sort((a, b) => b.length - a.length).map((secret) => secret.replace(/\W/g, '\\$&'));
  const pattern = new RegExp(`${START}(?:(${EMAIL})|(${[KEY, ...literals].join('|')})|(${CARD}))`, 'g');

  function standIn(kind: SecretKind, secret: string): string {
    const known = standIns.get(secret) ?? `masked-${kind}-${++counts[kind]}${kind === 'email' ? '@example.com' : ''}`;
    standIns.set(secret, known);
    return known;
  }

  const maskText = (text: string): string =>
    text.replace(pattern, (found, email: string | undefined, key: string | undefined) => {
      if (email) return standIn('email', email.toLowerCase());
      if (key) return standIn('key', key);
      const digits = found.replace(/\D/g, '');
      return passesLuhn(digits) ? standIn('card', digits) : found;
    });

  function maskValue(item: Json): Json {
    if (Array.isArray(item)) return item.map(maskValue);
    if (isObject(item)) {
      return Object.fromEntries(Object.entries(item).map(([key, inner]) => [maskText(key), maskValue(inner)]));
    }
    if (item === null || typeof item === 'boolean') return item;
    const masked = maskText(String(item));
    return masked === String(item) ? item : masked;
  }

  return { value: maskValue(value as Json) as T, counts };
}

function passesLuhn(digits: string): boolean {
  const weighted = [...digits].reverse().map((digit, index) => Number(digit) * (index % 2 === 1 ? 2 : 1));
  return weighted.reduce((sum, number) => sum + (number > 9 ? number - 9 : number), 0) % 10 === 0;
}
