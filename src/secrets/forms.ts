// The forms that a credential takes as people paste it. Two things make one: a place that calls for a secret, such as
// `DB_PASS=` or `login -p`, and a value that is no word, name in code or placeholder. The surer the place, the less the
// value has to prove.
//
// Each run in a pattern is bounded, or cannot begin inside another run of its own characters, so matching is linear.
// `x{n}x*` stands for `x{n,}`, which takes stack for every character.
import {
  around,
  isAssignedSecret,
  isGenerated,
  isLiteral,
  isPasswordLike,
  isStandIn,
  isStock,
  isToldSecret,
} from "./values";

interface Form {
  kind: string;
  /** The secret is the last group that took part, or else the whole match. It ends where the match does. */
  pattern: RegExp;
  /** `value` is the secret's beginning. */
  isLikely: (value: string, match: RegExpExecArray) => boolean;
}

/** In quotes, or up to a space or a URL's next parameter, less the punctuation that ends a sentence or a statement. */
const VALUE = String.raw`(?:\\?(?<quote>["'\x60])(?![\s,.;)])((?:(?!\k<quote>)[^\n\\]){1,4096})(?=\\?\k<quote>)|([^\s"'\x60\\,;()[\]<>{}=|](?:(?!&\w{1,32}=)[^\s"'\x60\\,;()[\]<>{}]){0,255}[\w+/=.-]*(?<![.:?])))`;
/** What a sentence calls a secret. */
const TOLD = String.raw`(?:public |cache )?[\w.-]{0,60}?(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key)`;
const KEY_EDGE = "[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----";
const KEY_BODY = "(?:(?!\n#|-----BEGIN )[^]){0,100000}?";
const KEY_TEXT = String.raw`(?:[\s>"',]|\\[nr]){0,40}(?:[A-Za-z0-9+/=]{16}[A-Za-z0-9+/=]*|(?:Proc-Type|DEK-Info|Version|Comment): .*)`;
const LOCAL_HOST =
  /^(?:[\w-]+|127\.[\d.]+|0\.0\.0\.0|\[::1\]|.*\.(?:localhost|local|test)|host\.docker\.internal|(?:.*\.)?example\.\w+)$/;

function form(kind: string, pattern: RegExp, isLikely: Form["isLikely"] = (value) => !/x{8}/i.test(value)): Form {
  return { kind, pattern, isLikely };
}

/** These say what they are, wherever they stand. */
const TOKENS = [
  // A block without its end runs as far as key-like text does, and a bare mention of its first line is none.
  form(
    "private key",
    new RegExp(`-----BEGIN ${KEY_EDGE}(?:${KEY_BODY}-----END ${KEY_EDGE}|(?:${KEY_TEXT}){1,20000})`, "g"),
    () => true,
  ),
  form("AWS access key", /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g),
  form("GitHub token", /(?<![A-Za-z0-9])(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30})\w*/g),
  form("GitLab token", /\bgl(?:pat|dt|rt|ptt)-[\w-]{20}[\w-]*/g),
  form("Slack token", /\b(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{9}[A-Za-z0-9-]*/g),
  form("Google key", /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{20}|ya29\.[\w-]{20})[\w-]*/g),
  form("SendGrid key", /\bSG\.[\w-]{22}\.[\w-]{43}/g),
  form("JSON web token", /(?<![\w-])eyJ[\w-]{8}[\w-]*\.eyJ[\w-]+\.[\w-]*/g),
  form("API key", /(?<![\w-])(?:sk-[\w-]|[sr]k_(?:live|test)_|whsec_)[\w-]{16}[\w-]*/g, isGenerated),
  // Most vendors' form: a short prefix, then more random characters than an id has.
  form(
    "API key",
    /(?<![\w+/=.-])(?!sha\d|pk_)(?:[a-z][a-z\d]{0,9}[_-]){1,3}[A-Za-z\d]{30,200}(?![\w+/=]|\.\w)/g,
    (value) => isMixed(value.slice(-30)) || /^(?:\w*(?:pat|key|_v\d)|sk)[_-][\da-f]+$/.test(value),
  ),
];

const HEADERS = [
  form("bearer token", /\bbearer[ \t]{1,8}([\w.~+/|-]{12}[\w.~+/=|-]*)/gi, isGenerated),
  form(
    "credentials",
    /\bauthorization["']?[:=] ?["']?(?:[a-z-]{3,12} )?([\w.~+/-]{12}[\w.~+/=:-]*)/gi,
    (value, [all]) => isGenerated(value) || /basic \w+=/i.test(all),
  ),
  form(
    "cookie",
    /(?:\bcookie["']?:|--cookie| -b) ?["']?([\w.-]{1,64}=[^\s"';]{0,4096}(?:; ?[\w.-]{1,64}=[^\s"';]{0,4096}){0,40})/gi,
    (_, [, pairs = ""]) => pairs.split(";").some((pair) => isGenerated(/=(.{10,64})/.exec(pair)?.[1] ?? "")),
  ),
  form(
    "password",
    /\bcurl [^\n]{0,200}?(?:-u ?|--user[ =])["']?[^\s:]{1,64}:([^\s"']{4,200})/g,
    (value, { input, index }) =>
      !isStandIn(value) && !(isStock(value) && /localhost|127\.0/.test(input.slice(index, index + 400))),
  ),
];

const URLS = [
  // The user may be an e-mail address. A stock password is none on one's own machine, or in a container beside it.
  form(
    "password in a URL",
    /:\/\/(?<user>[^\s:/?#"`]{0,256}):(?=[^\s/?#"`]{1,256}@(?<host>\[::1\]|[\w.[-]{1,256}))([^\s/?#"`]{1,256})(?=@[\w[])/g,
    (value, { groups: { user = "", host = "" } = {} }) =>
      !isStandIn(value) && !(LOCAL_HOST.test(host) && isStock(value.replace(user, "").replace(/123$/, ""))),
  ),
  // One with `/`, `?` or `#` in it, as opposed to a path after a port, a drive, an IPv6 address or `git@host:`.
  form(
    "password in a URL",
    /:\/\/(?!git@|\[|\w:\/)[^\s:/?#"`]{0,256}:(?!(?:\d{1,5}|\$?\w{0,24}port)[/?#),;'\]>])([^\s/?#@"`]{0,128}[/?#][^\s@"`]{0,128})(?=@[\w[])/gi,
    (value) => !isStandIn(value.replace(/(?<=.)[/?#].*/, "")),
  ),
  form(
    "token in a URL",
    /(?::\/\/(?=[\w-]{20,256}@\w)|hooks\.slack\.com\/services\/|\/webhooks?\/\d{1,24}\/|\/bot\d{6,12}:)([\w/-]{20}[\w/-]*)/g,
    isGenerated,
  ),
];

/** What comes before a password in a command or a statement. */
const COMMANDS = [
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
].map((before) => form("password", new RegExp(before + VALUE, "g"), isLiteral));

/** A name and its value, in a file, in code or in a sentence. A name is read from its start, so a long word once. */
const NAMED = [
  form("password in a URL", /[?&;][\w.-]{0,24}(?:password|passwd|pwd)=([^\s&;"'`)]{1,256})/gi, isLiteral),
  named(
    String.raw`[\w.-]{0,60}?(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key(?:[_-]?(?:base|data))?|auth|cred(?:ential)?s?|sig(?:nature)?|sess(?:ion)?_?id|_pat|salt)(?:_?\d|_(?:prod|live|staging|dev))?`,
    String.raw`(?:\\?["'\x60]\]?|\*\*)?(?:(?:: ?(?:str|string))?[ \t]{0,24}(?::=|=>|=(?!=))|:(?!:)(?:\*\*)?)[ \t]{0,24}|["'], ?(?=["'])(?<=\(["'][A-Z_]{1,60}["'], ?)|\((?=["'])(?<=set\w{1,30}\()|>(?=[^<\s]{1,256}</)`,
    isAssignedSecret,
  ),
  // In an environment file, brackets and commas are part of the value.
  form(
    "assigned secret",
    /(?<!\w)[A-Z\d_]{0,60}(?:PASSWORD|_PASS|_PWD|SECRET|SECRET_KEY)=([^\s"'`\\]{6,256})(?=\r?$)/gm,
    (value) => isLiteral(value) && /[,;()[\]<>{}]/.test(value) && !/^[\w.]+[([].*[)\]],?$|[,;).]$/.test(value),
  ),
  named(
    TOLD,
    String.raw`(?: [\w'@.-]{1,40}){0,6}?(?: (?:is|was|to|as)(?: now| still)?:?|:| ->| =)\s{1,8}`,
    isToldSecret,
  ),
  named(TOLD, String.raw`[ \t]{1,8}(?:[|–—-] {1,8})?`, isToldSecret),
  form("API key", /(?<![^\s"'`(])[A-Za-z\d][\w+/-]{23,200}={0,2}(?![^\s"'`),.]|\.\w)/g, isLooseKey),
];

const LOGIN = form(
  "password",
  new RegExp(
    String.raw`\b(?:log ?in|sign in|cred(?:ential)?s)\b[^\n/]{0,60}? [\w@.-]{1,64}(?: / |[:/](?![/\s]))${VALUE}`,
    "gi",
  ),
  (value) => isPasswordLike(value) && /[A-Z!@#$%*]|^[a-z]+\d+$/.test(value) && !value.includes("/"),
);

/** Each group with a clue that all its matches hold. Most texts hold few, which spares compiling the other patterns. */
const GROUPS: [clue: RegExp, forms: Form[]][] = [
  [/[\w-]{15}|-----/, TOKENS],
  [/bearer|authorization|cookie|curl /i, HEADERS],
  [/:\/\/|hook|\/bot/, URLS],
  [/ -[-\w]|pass(?:w|phrase| )|identified|value: |auth|credential|\.login\(/i, COMMANDS],
  [/pass|pw|secret|token|key|auth|cred|sig|sess|_pat|salt/i, NAMED],
  [/log ?in|sign in|cred/i, [LOGIN]],
];

/** Where two match at one place, the earlier one names it. */
export function formsFor(text: string): Form[] {
  return GROUPS.flatMap(([clue, forms]) => (clue.test(text) ? forms : []));
}

function named(name: string, link: string, isLikely: Form["isLikely"]): Form {
  return form("assigned secret", new RegExp(`(?<![\\w.-])(?<name>${name})(?<link>${link})${VALUE}`, "gi"), isLikely);
}

function isMixed(value: string): boolean {
  return /[a-z]/.test(value) && /[A-Z]/.test(value) && isGenerated(value);
}

/** A generated value with "key", "token" or the like shortly before or after it. */
function isLooseKey(value: string, match: RegExpExecArray): boolean {
  const [before, after] = around(match);
  const near = `${before.trimEnd().split("\n").at(-1) ?? ""} ${after}`;
  const isNear = /\b(?:key|token|secret|password|cred(?:ential)?s?)\b/i.test(near) && !/public|fingerprint/i.test(near);
  return isNear && isMixed(value) && !/--|^sha\d|^pk_|^AAAA/.test(value);
}
