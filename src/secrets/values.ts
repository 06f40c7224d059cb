// Tells a secret from a word, a name in code or a placeholder: by the value alone, and by the name that it is given.

const REFERENCE =
  /^(?:<.*>|\$?\{.*|\[.*\]|[$%]?\(.*|%\w+%|%s|[\\#]\$?\{.*|\\?\$(?:[A-Z\d_]+|[a-z_]+\d?|env:\w+)|\$[\w:.]*(?:[Pp]ass|[Pp]wd|[Tt]oken|[Ss]ecret|[Kk]ey)\w*|!\w+)$/;
const PLACEHOLDER =
  /^(?:[*x.…•_-]*|pass(?:word)?|pwd?)$|\.{3}|…|\*{3}|x{5}|^(?:your|insert|enter|replace|change)(?:[ _-]|me|this)|[ _-]here$|placeholder|redacted/i;
const LOCATION = /^(?:~|\.\.?)\/|^\/[a-z.]+(?:\/|$)|^[A-Z]:\\|^\w+:\/\/|^arn:|^[\w./-]+\.[a-z]{2,4}(?::\d+)*$/;
const STOCK_WORDS =
  /postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|rabbit(?:mq)?|minio|root|admin|guest|user|test(?:ing)?|example|sample|dummy|fake|dev(?:elopment)?|local|docker|default|secret|pass(?:word|wd)?|app|db|[ _-]/gi;
const SETTING =
  /^(?:true|false|yes|no|on|off|null|nil|none|undefined|empty|unset|required|optional|unchanged|missing|hidden|string|include|\d{1,3})$/i;
const WORD = /^(?=.*[aeiouy])...|^(?:i[dns]|to|o[fr]|by)$/i;
const CREDENTIAL_WORD = /passw|secret|token|key|credential/i;
const PASSWORD_NAME =
  /(?:pass(?:word|wd|phrase|code)|(?:\b|db|ssh|require|admin|root|user|smtp)(?:pass|pwd?)|secret(?: key)?)$/;
const HARMLESS_NAME =
  /\b(?:(?:pub|public|publishable|site|cache|primary|foreign|idempotency|sort|partition|object|row|host|ssh|gpg|recv) ?key|(?:page|next|continuation|cancellation) token|(?:first|second|render|tests?) pass)$|(?:mon|tur|hot)key$|(?:by|com)pass$/;
/** What follows a value that is a call, an index or a generic type. */
const CALL = /^(?:[([]|<[^/])/;
const KEY_NAME = /token$|(?:api|access|secret|private|account|auth|app|master|license|encryption|signing) ?key/;

export function isStandIn(value: string): boolean {
  return REFERENCE.test(value) || PLACEHOLDER.test(value);
}

/** What images and tutorials come with, such as `postgres` or `dev_password`. */
export function isStock(value: string): boolean {
  return value.replace(STOCK_WORDS, "") === "";
}

/** Names in code are mostly words, however they are joined: `base64UrlEncodedHeader`. A generated value is not. */
export function isGenerated(value: string): boolean {
  if (!/[a-z]/i.test(value) || isStandIn(value) || LOCATION.test(value)) return false;
  const pieces = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const words = pieces.filter((piece) => WORD.test(piece) && !/[^aeiouy]{5}/i.test(piece));
  const length = pieces.join("").length;
  // Short parts between separators are abbreviations, as in `aws_s3_kms_v2`.
  const hasLongRun = /[a-z\d]{8}|(?:[a-z]\d|\d[a-z]).*(?:[a-z]\d|\d[a-z]).*(?:[a-z]\d|\d[a-z])/i.test(value);
  return hasLongRun && (words.join("").length < 0.6 * length || length < 2.5 * pieces.length);
}

/** For a place that holds nothing but a password, so that a plain word is one too. */
export function isLiteral(value: string): boolean {
  return value.length > 3 && !isStandIn(value) && !isStock(value) && !SETTING.test(value) && !LOCATION.test(value);
}

/** For a place where a word or a name may stand as well: `hunter2` and `Summer!`, but not `utf8Bytes` or `sha256`. */
export function isPasswordLike(value: string): boolean {
  if (value.length < 6 || !isLiteral(value) || !/[a-z]/i.test(value)) return false;
  if (/^[@*&!]*[a-z_$][\w$]*(?:(?:[?!]?\.|->|::)[a-z_$][\w$]*)+!?$|^[@*&][a-z_]+$/i.test(value)) return false;
  if (/^(?:sha|md|base|utf|argon|pbkdf|aes|rsa|oauth|u?int|v)-?\d[\w.-]*$|^\d+[-+]?[a-z]+$/i.test(value)) return false;
  if (/[!@#$%^&*+~]./.test(value) || /[A-Z\d].*[!#$%*]$/.test(value) || (value.length > 7 && isGenerated(value)))
    return true;
  if (/^[a-z]+(?:[A-Z_][a-z]*)*\d?$/.test(value) && CREDENTIAL_WORD.test(value)) return false;
  return /\d$|^[A-Z].*\d.*[a-z]|^[a-z]+\d+[a-z][a-z\d]*$/.test(value);
}

/** Whether `NAME = VALUE`, in any of its spellings, gives a secret. */
export function isAssignedSecret(value: string, match: RegExpExecArray): boolean {
  const { name = "", link = "", quote } = match.groups ?? {};
  const words = nameWords(name);
  const [before, after] = around(match);
  if (HARMLESS_NAME.test(words) || (!quote && CALL.test(after)) || (name === "PASS" && link !== "=")) return false;
  // As in an environment file or on a command line, where nothing is a name in code.
  const isVariable = /^[A-Z][A-Z\d_]+$/.test(name) && name !== "PASS" && (link === "=" || link.trim() === ":");
  const isOption = /^--|\.\w/.test(name) && link === "=" && !/^(?:this|self)\./.test(name);
  const isSetting = (isVariable || isOption) && (quote !== undefined || !isNameInCode(value, link));
  if (!PASSWORD_NAME.test(words)) {
    if (/\s|^[a-z_$]+(?:\??\.[\w$]{1,24})+$/i.test(value)) return false;
    const isKey = KEY_NAME.test(words);
    if (isKey && isSetting && value.length > 7 && isLiteral(value)) return true;
    return value.length >= (isKey ? 10 : 20) && isGenerated(value);
  }
  if (isSetting) return isLiteral(value);
  if (isPasswordLike(value)) return !/\s/.test(value);
  // A label or a field's name, as in `password: "Wrong password"`, is none.
  if (!isLiteral(value) || CREDENTIAL_WORD.test(value) || !/pass(?:word|wd|phrase)$/.test(words)) return false;
  if (quote) return quote !== "`" && !/^[A-Z][a-z]+(?: |$)|\b(?:is|must|not|too|cannot) |[^ -~]|^.{0,5}$/.test(value);
  const isWholeLine = /(?:^|\n)[ \t-]*$/.test(before) && /^\r?$/.test(after);
  return isWholeLine && value.length > 7 && /^(?:[a-z]+(?:-[a-z]+)*|\d+)$/.test(value);
}

/** Whether "the password for staging is VALUE", or "API key VALUE", gives a secret. */
export function isToldSecret(value: string, match: RegExpExecArray): boolean {
  const { name = "", link = "", quote = "`" } = match.groups ?? {};
  const words = nameWords(name);
  // A record's id has two dashes in a row.
  if (HARMLESS_NAME.test(words) || value.includes("--") || CALL.test(around(match)[1])) return false;
  if (!PASSWORD_NAME.test(words) || /^(?:\w+ )?pass$/.test(words)) return /^\S{16,}$/.test(value) && isGenerated(value);
  if (quote !== "`" && /\bis:?\s+$/.test(link) && /^[a-z -]{8,}$/.test(value)) return isLiteral(value);
  return !/\s|^[\da-f]{7,12}$|^#\d+$/.test(value) && isPasswordLike(value);
}

/** The text shortly before a match, and that after it on its line. */
export function around({ input, index, 0: { length } }: RegExpExecArray): [string, string] {
  const [after = ""] = input.slice(index + length, index + length + 40).split("\n");
  return [input.slice(Math.max(0, index - 80), index), after];
}

/** `dbPassword` and `DB_PASSWORD` are both "db password". */
function nameWords(name: string): string {
  return name.replace(/[_.-]+|(?<=[a-z\d])(?=[A-Z])/g, " ").toLowerCase();
}

/** `{ DB_PASSWORD: dbPassword }` and `DB_PASSWORD=config.password` pass on a value that stands elsewhere. */
function isNameInCode(value: string, link: string): boolean {
  const isCamelCase = /^[a-z]+(?:[A-Z][a-z]+)+$/.test(value) && CREDENTIAL_WORD.test(value);
  return /^[a-z]+\.[\w.]+$|^[A-Z]+(?:_[A-Z]+)+$/.test(value) || (link !== "=" && isCamelCase);
}
