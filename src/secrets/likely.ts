// Finds and masks what seems to be a secret. `FORMS` says what does.
import { firstNames } from "../base/text";
import type { World } from "../base/world";

export interface LikelySecret {
  /** Counted from 1. */
  line: number;
  kind: string;
}

interface Span {
  start: number;
  end: number;
  kind: string;
}

/** So much of a value tells what it is, and keeps the time linear. */
const MAX_JUDGED = 256;
const KEY_BLOCK_EDGE = /-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_TEXT =
  /(?:[\s>"',]|\\[nr]){0,40}(?:[A-Za-z0-9+/=]{16}[A-Za-z0-9+/=]*|(?:Proc-Type|DEK-Info|Version|Comment): .*)/y;

/** Where the text seems to hold a secret: each kind once for a line, and never the value. */
export function findLikelySecrets(text: string): LikelySecret[] {
  const secrets = onLines(text, findSpans(text));
  return [...new Map(secrets.map((secret) => [`${secret.line} ${secret.kind}`, secret])).values()];
}

/** The line of each place in the text. They must be in order. */
export function onLines(text: string, places: readonly { start: number; kind: string }[]): LikelySecret[] {
  let line = 1;
  let lineEnd = text.indexOf("\n");
  return places.map(({ start, kind }) => {
    for (; lineEnd >= 0 && lineEnd < start; lineEnd = text.indexOf("\n", lineEnd + 1)) line++;
    return { line, kind };
  });
}

/** The text with `(masked <kind>)` for each likely secret. Square brackets would read as a placeholder. */
export function maskLikelySecrets(text: string): string {
  let masked = "";
  let from = 0;
  for (const { start, end, kind } of findSpans(text)) {
    masked += `${text.slice(from, start)}(masked ${kind})`;
    from = end;
  }
  return masked + text.slice(from);
}

/** In order, with those that overlap made one. */
function findSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (const span of [...findKeyBlocks(text), ...findTokens(text)].sort((left, right) => left.start - right.start)) {
    const last = spans.at(-1);
    if (last !== undefined && span.start < last.end) last.end = Math.max(last.end, span.end);
    else spans.push(span);
  }
  return spans;
}

function findTokens(text: string): Span[] {
  const spans: Span[] = [];
  const lower = text.toLowerCase();
  for (const { kind, clues, pattern, isLikely } of FORMS) {
    if (!clues.some((clue) => lower.includes(clue))) continue;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const value = match.findLast((group?: string) => group !== undefined) ?? "";
      const [start, end] = [pattern.lastIndex - value.length, pattern.lastIndex];
      if (isLikely(value.slice(0, MAX_JUDGED), match)) spans.push({ start, end, kind });
      // A harmless value may hold the next place, as `auth=basic&token=…` does. Only its end is read again.
      else pattern.lastIndex = Math.max(start, end - MAX_JUDGED, match.index + 1);
    }
  }
  return spans;
}

/** A block without its end runs as far as key-like text does, and a bare mention of the first line is none. */
function findKeyBlocks(text: string): Span[] {
  if (!text.includes("PRIVATE KEY")) return [];
  const edges = [...text.matchAll(KEY_BLOCK_EDGE)];
  return edges.flatMap(({ 0: match, 1: edge, index: start }, position) => {
    if (edge !== "BEGIN") return [];
    const next = edges[position + 1];
    const bodyStart = start + match.length;
    const isClosed = next?.[1] === "END" && !text.slice(bodyStart, next.index).includes("\n#");
    const end = isClosed ? next.index + next[0].length : endOfKeyText(text, bodyStart);
    return end > bodyStart ? [{ start, end, kind: "private key" }] : [];
  });
}

function endOfKeyText(text: string, start: number): number {
  let end = start;
  for (KEY_TEXT.lastIndex = start; KEY_TEXT.test(text);) end = KEY_TEXT.lastIndex;
  return end;
}

/** Names the line and the kind, never the value. */
export function warnOfSecrets({ warn }: World, note: string, storedAs?: string): void {
  const advice =
    storedAs === undefined
      ? "take it out before you store the note"
      : `it is stored all the same, and \`majordomus forget ${storedAs}\` removes it`;
  const places = findLikelySecrets(note).map(({ line, kind }) => `line ${line} (${kind})`);
  if (places.length > 0) warn(`the note holds a likely secret on ${firstNames(places, 5)}; ${advice}`);
}

/** For text that is stored beside a note. */
export function warnOfSecretIn({ warn }: World, what: string, text = ""): void {
  const [hit] = findLikelySecrets(text);
  if (hit) warn(`${what} holds a likely secret (${hit.kind}), and is stored all the same`);
}

// The forms that a credential takes as people paste it. Two things make one: a place that calls for a secret, such as
// `DB_PASS=` or `login -p`, and a value that is no word, name in code or placeholder. The surer the place, the less the
// value has to prove.
//
// Each run in a pattern is bounded, or cannot begin inside another run of its own characters, so matching is linear.
// `x{n}x*` stands for `x{n,}`, which takes stack for every character.

interface Form {
  kind: string;
  /** A match holds one of these, in lower case. Most texts hold few, which spares compiling the other patterns. */
  clues: readonly string[];
  /** The secret is the last group that took part, or else the whole match. It ends where the match does. */
  pattern: RegExp;
  /** `value` is the secret's beginning. */
  isLikely: (value: string, match: RegExpExecArray) => boolean;
}

// What a value is.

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

function isStandIn(value: string): boolean {
  return REFERENCE.test(value) || PLACEHOLDER.test(value);
}

/** What images and tutorials come with, such as `postgres` or `dev_password`. */
function isStock(value: string): boolean {
  return value.replace(STOCK_WORDS, "") === "";
}

/** Names in code are mostly words, however they are joined: `base64UrlEncodedHeader`. A generated value is not. */
function isGenerated(value: string, minLength: number): boolean {
  if (value.length < minLength || !/[a-z]/i.test(value) || isStandIn(value) || LOCATION.test(value)) return false;
  const pieces = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const words = pieces.filter((piece) => WORD.test(piece) && !/[^aeiouy]{5}/i.test(piece));
  const length = pieces.join("").length;
  // Short parts between separators are abbreviations, as in `aws_s3_kms_v2`.
  const hasLongRun = /[a-z\d]{8}|(?:[a-z]\d|\d[a-z]).*(?:[a-z]\d|\d[a-z]).*(?:[a-z]\d|\d[a-z])/i.test(value);
  return hasLongRun && (words.join("").length < 0.6 * length || length < 2.5 * pieces.length);
}

/** For a place that holds nothing but a password, so that a plain word is one too. */
function isLiteral(value: string): boolean {
  return value.length > 3 && !isStandIn(value) && !isStock(value) && !SETTING.test(value) && !LOCATION.test(value);
}

/** For a place where a word or a name may stand as well: `hunter2` and `Summer!`, but not `utf8Bytes` or `sha256`. */
function isPasswordLike(value: string): boolean {
  if (value.length < 6 || !isLiteral(value) || !/[a-z]/i.test(value)) return false;
  if (/^[@*&!]*[a-z_$][\w$]*(?:(?:[?!]?\.|->|::)[a-z_$][\w$]*)+!?$|^[@*&][a-z_]+$/i.test(value)) return false;
  if (/^(?:sha|md|base|utf|argon|pbkdf|aes|rsa|oauth|u?int|v)-?\d[\w.-]*$|^\d+[-+]?[a-z]+$/i.test(value)) return false;
  if (/[!@#$%^&*+~]./.test(value) || /[A-Z\d].*[!#$%*]$/.test(value) || isGenerated(value, 8)) return true;
  if (/^[a-z]+(?:[A-Z_][a-z]*)*\d?$/.test(value) && CREDENTIAL_WORD.test(value)) return false;
  return /\d$|^[A-Z].*\d.*[a-z]|^[a-z]+\d+[a-z][a-z\d]*$/.test(value);
}

// What a name says.

const NAME_CLUES = ["pass", "pw", "secret", "token", "key", "auth", "cred", "sig", "sess", "_pat", "salt"];
const NAME_END =
  "pass(?:word|wd|phrase|code)?|pwd?|secret|token|key(?:[_-]?(?:base|data))?|auth|cred(?:ential)?s?|sig(?:nature)?|sess(?:ion)?_?id|_pat|salt";
const PASSWORD_NAME =
  /(?:pass(?:word|wd|phrase|code)|(?:\b|db|ssh|require|admin|root|user|smtp)(?:pass|pwd?)|secret(?: key)?)$/;
const HARMLESS_NAME =
  /\b(?:(?:pub|public|publishable|site|cache|primary|foreign|idempotency|sort|partition|object|row|host|ssh|gpg|recv) ?key|(?:page|next|continuation|cancellation) token|(?:first|second|render|tests?) pass)$|(?:mon|tur|hot)key$|(?:by|com)pass$/;

/** `dbPassword` and `DB_PASSWORD` are both "db password". */
function wordsOf(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .replace(/[_.-]+/g, " ")
    .toLowerCase();
}

function textAfter({ input, index, 0: { length } }: RegExpExecArray, count: number): string {
  return input.slice(index + length, index + length + count);
}

/** Whether the value goes on as a call, an index or a generic type does. */
function isCalled(match: RegExpExecArray): boolean {
  return /^(?:[([]|<[^/])/.test(textAfter(match, 2));
}

/** `{ DB_PASSWORD: dbPassword }` and `DB_PASSWORD=config.password` pass on a value that stands elsewhere. */
function isNameInCode(value: string, link: string): boolean {
  const isCamelCase = /^[a-z]+(?:[A-Z][a-z]+)+$/.test(value) && CREDENTIAL_WORD.test(value);
  return /^[a-z]+\.[\w.]+$|^[A-Z]+(?:_[A-Z]+)+$/.test(value) || (link !== "=" && isCamelCase);
}

/** Whether `NAME = VALUE`, in any of its spellings, gives a secret. */
function isAssignedSecret(value: string, match: RegExpExecArray): boolean {
  const { name = "", link = "", quote } = match.groups ?? {};
  const words = wordsOf(name);
  if (HARMLESS_NAME.test(words)) return false;
  if (!quote && isCalled(match)) return false;
  // As in an environment file or on a command line, where nothing is a name in code.
  const isVariable = /^[A-Z][A-Z\d_]+$/.test(name) && name !== "PASS" && (link === "=" || link.trim() === ":");
  const isOption = /^--|\.\w/.test(name) && link === "=" && !/^(?:this|self)\./.test(name);
  const isSetting = (isVariable || isOption) && (quote !== undefined || !isNameInCode(value, link));
  if (!PASSWORD_NAME.test(words)) {
    const isSure = /token$|(?:api|access|secret|private|account|auth|app|master|license|encryption|signing) ?key/.test(
      words,
    );
    if (/\s/.test(value) || /^[a-z_$]+(?:\??\.[\w$]{1,24})+$/i.test(value)) return false;
    return isGenerated(value, isSure ? 10 : 20) || (isSure && isSetting && value.length > 7 && isLiteral(value));
  }
  if (name === "PASS" && link !== "=") return false;
  if (isSetting) return isLiteral(value);
  if (isPasswordLike(value)) return !/\s/.test(value);
  // A label or a field's name, as in `password: "Wrong password"`, is none.
  if (!isLiteral(value) || CREDENTIAL_WORD.test(value) || !/pass(?:word|wd|phrase)$/.test(words)) return false;
  if (quote)
    return quote !== "`" && !/^[A-Z][a-z]+(?: |$)|\b(?:is|must|not|too|cannot) |[^ -~]/.test(value) && value.length > 5;
  const isWholeLine = /(?:^|\n)[ \t-]*$/.test(match.input.slice(Math.max(0, match.index - 40), match.index));
  return (
    isWholeLine &&
    /^(?:\r?\n|$)/.test(textAfter(match, 2)) &&
    /^(?:[a-z]+(?:-[a-z]+)*|\d+)$/.test(value) &&
    value.length > 7
  );
}

/** Whether "the password for staging is VALUE", or "API key VALUE", gives a secret. */
function isToldSecret(value: string, match: RegExpExecArray): boolean {
  const { name = "", link = "", quote } = match.groups ?? {};
  const words = wordsOf(name);
  // A record's id has two dashes in a row.
  if (HARMLESS_NAME.test(words) || value.includes("--") || isCalled(match)) return false;
  if (!PASSWORD_NAME.test(words) || /^(?:\w+ )?pass$/.test(words)) return !/\s/.test(value) && isGenerated(value, 16);
  if (/^[\da-f]{7,12}$|^#\d+$/.test(value)) return false;
  const isStated = quote !== undefined && /\bis:?\s+$/.test(link) && /^[a-z -]{8,}$/.test(value) && quote !== "`";
  return isStated ? isLiteral(value) : !/\s/.test(value) && isPasswordLike(value);
}

/** A stock password is a secret on a real host, and none on one's own machine or in a container beside it. */
function isUrlPassword(value: string, { groups: { user = "", host = "" } = {} }: RegExpExecArray): boolean {
  const isLocal =
    /^(?:[\w-]+|127\.[\d.]+|0\.0\.0\.0|\[::1\]|.*\.(?:localhost|local|test)|host\.docker\.internal|(?:.*\.)?example\.\w+)$/.test(
      host,
    );
  return !isStandIn(value) && !(isLocal && isStock(value.replace(user, "").replace(/123$/, "")));
}

/** Whether the line says "key", "token" or the like, shortly before or after the match. */
function isNearCredentialWord(match: RegExpExecArray): boolean {
  const { input, index } = match;
  const before =
    input
      .slice(Math.max(0, index - 80), index)
      .trimEnd()
      .split("\n")
      .at(-1) ?? "";
  const [after] = textAfter(match, 40).split("\n");
  const around = `${before} ${after}`;
  return /\b(?:key|token|secret|password|cred(?:ential)?s?)\b/i.test(around) && !/public|fingerprint/i.test(around);
}

const isMixed = (value: string): boolean => /[a-z]/.test(value) && /[A-Z]/.test(value) && isGenerated(value, 20);

// The places.

/** In quotes, or up to a space or a URL's next parameter, less the punctuation that ends a sentence or a statement. */
const VALUE = String.raw`(?:\\?(?<quote>["'\x60])(?![\s,.;)])((?:(?!\k<quote>)[^\n\\]){1,4096})(?=\\?\k<quote>)|([^\s"'\x60\\,;()[\]<>{}=|](?:(?!&\w{1,32}=)[^\s"'\x60\\,;()[\]<>{}]){0,255}[\w+/=.-]*(?<![.:?])))`;
/** Begins only where a name does, so that a long word is read once. */
const NAME = String.raw`(?<![\w.-])(?<name>[\w.-]{0,60}?(?:${NAME_END})(?:_?\d|_(?:prod|live|staging|dev))?)`;

function placed(before: string, flags = "g"): RegExp {
  return new RegExp(before + VALUE, flags);
}

function prefixed(kind: string, clues: string[], pattern: RegExp): Form {
  return { kind, clues, pattern, isLikely: (value) => !/x{8}/i.test(value) };
}

/** Where two match at one place, the earlier one names it. */
const FORMS: readonly Form[] = [
  // These say what they are, wherever they stand.
  prefixed("AWS access key", ["akia", "asia"], /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g),
  prefixed(
    "GitHub token",
    ["gh", "github_pat_"],
    /(?<![A-Za-z0-9])(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30})\w*/g,
  ),
  prefixed("GitLab token", ["glpat-", "gldt-", "glrt-", "glptt-"], /\bgl(?:pat|dt|rt|ptt)-[\w-]{20}[\w-]*/g),
  prefixed("Slack token", ["xox", "xapp-"], /\b(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{9}[A-Za-z0-9-]*/g),
  prefixed("Google key", ["aiza", "gocspx-", "ya29."], /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{20}|ya29\.[\w-]{20})[\w-]*/g),
  prefixed("SendGrid key", ["sg."], /\bSG\.[\w-]{22}\.[\w-]{43}/g),
  prefixed("JSON web token", [".eyj"], /(?<![\w-])eyJ[\w-]{8}[\w-]*\.eyJ[\w-]+\.[\w-]*/g),
  {
    kind: "API key",
    clues: ["sk-", "k_live_", "k_test_", "whsec_"],
    pattern: /(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|whsec_)[\w-]{16}[\w-]*/g,
    isLikely: (value) => isGenerated(value, 20),
  },
  {
    // Most vendors' form: a short prefix, then more random characters than an id has.
    kind: "API key",
    clues: ["_", "-"],
    pattern: /(?<![\w+/=.-])(?!sha\d|pk_)(?:[a-z][a-z\d]{0,9}[_-]){1,3}[A-Za-z\d]{30,200}(?![\w+/=]|\.\w)/g,
    isLikely: (value) => isMixed(value.slice(-30)) || /^(?:\w*(?:pat|key|_v\d)|sk)[_-][\da-f]+$/.test(value),
  },
  {
    kind: "token in a URL",
    clues: ["hook", "/bot"],
    pattern: /(?:hooks\.slack\.com\/services\/|\/webhooks?\/\d{1,24}\/|\/bot\d{6,12}:)([\w/-]{20}[\w/-]*)/g,
    isLikely: (value) => isGenerated(value, 20),
  },

  // Headers.
  {
    kind: "bearer token",
    clues: ["bearer"],
    pattern: /\bbearer[ \t]{1,8}([\w.~+/|-]{12}[\w.~+/=|-]*)/gi,
    isLikely: (value) => isGenerated(value, 12),
  },
  {
    kind: "credentials",
    clues: ["authorization"],
    pattern: /\bauthorization["']?[:=] ?["']?(?:[a-z-]{3,12} )?([\w.~+/-]{12}[\w.~+/=:-]*)/gi,
    isLikely: (value, [all]) => isGenerated(value, 12) || /basic \w+=/i.test(all),
  },
  {
    kind: "cookie",
    clues: ["cookie", "curl "],
    pattern:
      /(?:\bcookie["']?:|--cookie| -b) ?["']?([\w.-]{1,64}=[^\s"';]{0,4096}(?:; ?[\w.-]{1,64}=[^\s"';]{0,4096}){0,40})/gi,
    isLikely: (_, [, pairs = ""]) =>
      pairs.split(";").some((pair) => isGenerated(/=(.{0,64})/.exec(pair)?.[1] ?? "", 10)),
  },

  // URLs.
  {
    kind: "password in a URL",
    clues: ["@"],
    // The user may be an e-mail address.
    pattern:
      /:\/\/(?<user>[^\s:/?#"`]{0,256}):(?=[^\s/?#"`]{1,256}@(?<host>\[::1\]|[\w.[-]{1,256}))([^\s/?#"`]{1,256})(?=@[\w[])/g,
    isLikely: isUrlPassword,
  },
  {
    kind: "password in a URL",
    clues: ["@"],
    // One with `/`, `?` or `#` in it, as opposed to a path after a port, a drive, an IPv6 address or `git@host:`.
    pattern:
      /:\/\/(?!git@|\[|\w:\/)[^\s:/?#"`]{0,256}:(?!(?:\d{1,5}|\$?\w{0,24}port)[/?#),;'\]>])([^\s/?#@"`]{0,128}[/?#][^\s@"`]{0,128})(?=@[\w[])/gi,
    isLikely: (value) => !isStandIn(value.replace(/(?<=.)[/?#].*/, "")),
  },
  {
    kind: "password in a URL",
    clues: ["password=", "passwd=", "pwd="],
    pattern: /[?&;][\w.-]{0,24}(?:password|passwd|pwd)=([^\s&;"'`)]{1,256})/gi,
    isLikely: isLiteral,
  },
  {
    kind: "token in a URL",
    clues: ["@"],
    pattern: /:\/\/([\w-]{20,256})(?=@\w)/g,
    isLikely: (value) => isGenerated(value, 20),
  },

  // Commands and statements.
  ...[
    String.raw`\b(?:login|sshpass|mongo(?:sh|dump|restore)?)\b[^\n|;&]{0,200}? -p[ =]?(?!\d{2,5}\b)`,
    String.raw`\b(?:mysql|mariadb)[\w-]{0,8} (?:[^\n|;&]{0,200}? )?-p`,
    String.raw`\b(?:redis-cli\b[^\n|;&]{0,200}? -a|(?:sqlcmd|zip|unzip|mosquitto_[ps]ub)\b[^\n|;&]{0,200}? -P|ldap\w{3,6} [^\n|;&]{0,200}?-w) `,
    String.raw`(?<![\w-])--?(?:[a-z-]{0,24}password|(?:store|key)pass|passphrase) (?!-|(?:flag|option|argument|and|when|with|from|instead)\b)`,
    String.raw`\b(?:IDENTIFIED (?:WITH \w{1,32} )?BY|identified by|PASSWORD|(?:with|encrypted|login) password) (?=')`,
    String.raw`\blogin \S{1,64}\s{1,8}password (?<=\bmachine \S{1,256}\s{1,8}login \S{1,64}\s{1,8}password )`,
    String.raw`\bname: ["']?\w{0,40}(?:PASSWORD|_PASS|SECRET|TOKEN|API_KEY)["']?\s{1,40}value: `,
    String.raw`\bhtpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,64} `,
    String.raw`(?:auth=|BasicAuth|Credentials?|\.login)\((?:["'][^"'\n]{1,64}["']|\w{1,32}), ?(?=["'])`,
    String.raw`\becho (?:-n )?(?=\S{1,256} ?\|[^\n]{0,120}(?:--password-stdin|sudo -S))`,
  ].map((before): Form => ({
    kind: "password",
    clues: [" -", "pass", "identified", "value: ", "auth", "credential", ".login("],
    pattern: placed(before),
    isLikely: isLiteral,
  })),
  {
    kind: "password",
    clues: ["curl "],
    pattern: /\bcurl [^\n]{0,200}?(?:-u ?|--user[ =])["']?[^\s:]{1,64}:([^\s"']{4,200})/g,
    isLikely: (value, { input, index }) =>
      !isStandIn(value) && !(isStock(value) && /localhost|127\.0/.test(input.slice(index, index + 400))),
  },

  // A name and its value, in a file, in code or in a sentence.
  {
    kind: "assigned secret",
    clues: NAME_CLUES,
    pattern: placed(
      String.raw`${NAME}(?<link>(?:\\?["'\x60]\]?|\*\*)?(?:(?:: ?(?:str|string))?[ \t]{0,24}(?::=|=>|=(?!=))|:(?!:)(?:\*\*)?)[ \t]{0,24}|["'], ?(?=["'])(?<=\(["'][A-Z_]{1,60}["'], ?)|\((?=["'])(?<=set\w{1,30}\()|>(?=[^<\s]{1,256}</))`,
      "gi",
    ),
    isLikely: isAssignedSecret,
  },
  {
    // In an environment file, brackets and commas are part of the value.
    kind: "assigned secret",
    clues: ["password=", "pass=", "pwd=", "secret=", "secret_key="],
    pattern: /(?<!\w)[A-Z\d_]{0,60}(?:PASSWORD|_PASS|_PWD|SECRET|SECRET_KEY)=([^\s"'`\\]{6,256})(?=\r?$)/gm,
    isLikely: (value) =>
      isLiteral(value) && /[,;()[\]<>{}]/.test(value) && !/^[\w.]+[([].*[)\]],?$|[,;).]$/.test(value),
  },
  ...[
    String.raw`(?: [\w'@.-]{1,40}){0,6}?(?: (?:is|was|to|as)(?: now| still)?:?|:| ->| =)\s{1,8}`,
    String.raw`[ \t]{1,8}(?:[|–—-] {1,8})?`,
  ].map((link): Form => ({
    kind: "assigned secret",
    clues: NAME_CLUES,
    pattern: placed(
      String.raw`(?<![\w.-])(?<name>(?:public |cache )?[\w.-]{0,60}?(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key))(?<link>${link})`,
      "gi",
    ),
    isLikely: isToldSecret,
  })),
  {
    kind: "password",
    clues: ["login", "log in", "sign in", "cred"],
    pattern: placed(
      String.raw`\b(?:log ?in|sign in|cred(?:ential)?s)\b[^\n/]{0,60}? [\w@.-]{1,64}(?: / |[:/](?![/\s]))`,
      "gi",
    ),
    isLikely: (value) => isPasswordLike(value) && /[A-Z!@#$%*]|^[a-z]+\d+$/.test(value) && !value.includes("/"),
  },
  {
    kind: "API key",
    clues: ["key", "token", "secret", "password", "cred"],
    pattern: /(?<![^\s"'`(])[A-Za-z\d][\w+/-]{23,200}={0,2}(?![^\s"'`),.]|\.\w)/g,
    isLikely: (value, match) => isNearCredentialWord(match) && isMixed(value) && !/--|^sha\d|^pk_|^AAAA/.test(value),
  },
];
