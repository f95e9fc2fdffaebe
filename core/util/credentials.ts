const URL_CREDENTIALS = [
  String.raw`(?<=://[^\s/:@'"]{0,100}:)(?<secret>[^\s/'"]+)(?=@)`,
  // A long user name with no password is a token, as in https://TOKEN@github.com.
  String.raw`(?<=https?://)(?<secret>[\w-]{16,})(?=@)`,
  String.raw`(?<=[?&](?:[\w-]{0,40}[_-])?(?:(?:api)?key|token|secret|password|sig|signature|auth|code)=)(?<secret>[^\s&#'"]+)`,
];

const SECRET_NAME =
  '(?:(?:api|access|secret|private|auth)[_-]?key|_key|token|secret|passw(?:or)?d|_pass|_pat|[_-]auth)';
/** Quoted or bare, and long enough not to be a switch. */
const VALUE = String.raw`(?<secret>(?<=")[^"\n]{6,}(?=")|(?<=')[^'\n]{6,}(?=')|[^\s'";&|)]{6,})`;

const COMMAND_CREDENTIALS = [
  ...URL_CREDENTIALS,
  `${SECRET_NAME}=["']?${VALUE}`,
  String.raw`(?<=\s--?[\w-]{0,40})${SECRET_NAME}[ \t]+["']?(?!-)${VALUE}`,
  String.raw`(?:\bBearer|\bAuthorization: ?(?:Basic|Token)|${SECRET_NAME}"?:) *"?(?<secret>[\w.~+/=-]{8,})`,
  String.raw`\s(?:-u|--user)[ =]["']?[\w.@-]+:(?!\d+\b)(?<secret>[^\s'"]{6,})`,
  String.raw`(?<![\w-])(?<secret>(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|gsk_|xai-|AIza|AKIA)(?=[\w-]{0,200}\d|[\w-]{24})[\w-]{12,})`,
];

const compile = (patterns: string[]): RegExp[] => patterns.map((pattern) => new RegExp(pattern, 'dgi'));
const PATTERNS = { url: compile(URL_CREDENTIALS), command: compile(COMMAND_CREDENTIALS) };

export type CredentialPlace = keyof typeof PATTERNS;

/** A variable, a command's output or an earlier mask stands where the credential would. */
const NOT_A_CREDENTIAL = /^(\$[\w{(]|`|\[masked)/;

/** The passwords, tokens and keys in a shell command or a URL, in order. Each is found by a label or a known prefix. */
export function findCredentials(text: string, place: CredentialPlace): { start: number; secret: string }[] {
  const spans = PATTERNS[place]
    .flatMap((pattern) => [...text.matchAll(pattern)].map((match) => match.indices?.groups?.secret))
    .filter((span) => span !== undefined)
    .sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  let done = 0;
  return spans.flatMap(([start, end]) => {
    const secret = text.slice(start, end);
    if (start < done || NOT_A_CREDENTIAL.test(secret)) return [];
    done = end;
    return { start, secret };
  });
}

export function replaceCredentials(
  text: string,
  place: CredentialPlace,
  replace: (secret: string, start: number) => string,
): string {
  let result = '';
  let done = 0;
  for (const { start, secret } of findCredentials(text, place)) {
    result += text.slice(done, start) + replace(secret, start);
    done = start + secret.length;
  }
  return result + text.slice(done);
}

const SECRET_LABEL = new RegExp(`(${SECRET_NAME}|^authorization)$`, 'i');

/** Whether a variable or a header of this name is meant to hold a credential. */
export function isSecretName(name: string): boolean {
  return SECRET_LABEL.test(name);
}

/** A host without a dot can only be one of the trial's services. */
const AT_LOCAL_HOST = /^@(127(\.\d+){3}|0\.0\.0\.0|\[::1\]|[a-z][\w-]*)(?![\w.@$-])/i;
const STOCK_PASSWORD =
  /^(postgres|mysql|mariadb|redis|mongo|root|admin|guest|minioadmin|changeme|example|dummy|fake|test(ing)?|(my)?(secret)?)[_-]?(pass(word)?|secret|key|token)?\d{0,3}$/i;

/** For text that is used inside a trial: whether this is a password for the trial's own loopback, or a stock one. */
export function isLocalDummy(text: string, secret: string, start: number): boolean {
  const after = text.slice(start + secret.length);
  return after.startsWith('@') ? AT_LOCAL_HOST.test(after) : STOCK_PASSWORD.test(secret);
}

/** A command or a URL as it may be shown. */
export function maskCredentials(text: string): string {
  return replaceCredentials(text, 'command', () => '[masked]');
}
