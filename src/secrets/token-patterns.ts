export interface TokenPattern {
  kind: string;
  /** A match holds one of these, in lower case. Most texts hold none, which spares compiling the pattern. */
  clues: string[];
  /** The secret is its last group, if it has one, and ends where the match does. */
  pattern: RegExp;
  /** Tells a secret from a word or a placeholder in its place. */
  isLikely?: (value: string) => boolean;
}

const hasDigit = (value: string): boolean => /\d/.test(value);
const looksRandom = (value: string): boolean => (hasDigit(value) || /[a-z][A-Z]/.test(value)) && /[a-z]/i.test(value);
const isRealPassword = (value: string): boolean => !PLACEHOLDER.test(value) && !VARIABLE.test(value);

const PLACEHOLDER =
  /^(?:<.*>|\$?\{.*\}|\[.*\]|\$\(|%\(|\$[a-z_:.]*(?:pass|pwd|token)|(?:%s|%[a-z_]+%|[*x.…]+|pass(?:word)?)[).,]*$)/i;
const VARIABLE = /^\$(?:[A-Z\d_]+|[a-z_]+\d?)[).,]*$/;

// Each run is bounded, or cannot begin inside another run of its own characters, so matching is linear.
// `x{n}x*` stands for `x{n,}`, which takes stack for every character.
export const TOKEN_PATTERNS: readonly TokenPattern[] = [
  { kind: "AWS access key", clues: ["akia", "asia"], pattern: /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g },
  {
    kind: "AWS secret key",
    clues: ["secret"],
    pattern: /secret_?access_?key["']?[ \t]{0,8}[=:][ \t]{0,8}["']?([a-z0-9/+]{40})/gi,
  },
  {
    kind: "GitHub token",
    clues: ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
    pattern: /(?<![A-Za-z0-9])(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30})\w*/g,
  },
  {
    kind: "GitLab token",
    clues: ["glpat-", "gldt-", "glrt-", "glptt-"],
    pattern: /\bgl(?:pat|dt|rt|ptt)-[\w-]{20}[\w-]*/g,
  },
  { kind: "Slack token", clues: ["xox", "xapp-"], pattern: /\b(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{9}[A-Za-z0-9-]*/g },
  {
    kind: "Slack webhook",
    clues: ["hooks.slack"],
    pattern: /hooks\.slack\.com\/services\/(T[A-Za-z0-9/]{20}[A-Za-z0-9/]*)/g,
  },
  { kind: "Anthropic key", clues: ["sk-ant-"], pattern: /(?<![\w-])sk-ant-[\w-]{20}[\w-]*/g, isLikely: looksRandom },
  {
    kind: "OpenAI key",
    clues: ["sk-"],
    pattern: /(?<![\w-])sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20}|[A-Za-z0-9]{20})[\w-]*/g,
    isLikely: looksRandom,
  },
  {
    kind: "Google key",
    clues: ["aiza", "gocspx-", "ya29."],
    pattern: /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{20}|ya29\.[\w-]{20})[\w-]*/g,
  },
  {
    kind: "Stripe key",
    clues: ["k_live_", "k_test_", "whsec_"],
    pattern: /\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16}[A-Za-z0-9]*/g,
  },
  { kind: "npm token", clues: ["npm_"], pattern: /\bnpm_[A-Za-z0-9]{36}[A-Za-z0-9]*/g },
  { kind: "Hugging Face token", clues: ["hf_"], pattern: /\bhf_[A-Za-z0-9]{34}[A-Za-z0-9]*/g },
  { kind: "SendGrid key", clues: ["sg."], pattern: /\bSG\.[\w-]{22}\.[\w-]{43}/g },
  { kind: "JSON web token", clues: [".eyj"], pattern: /(?<![\w-])eyJ[\w-]{8}[\w-]*\.eyJ[\w-]+\.[\w-]*/g },
  {
    kind: "bearer token",
    clues: ["bearer"],
    pattern: /\bbearer[ \t]{1,8}([\w.~+/-]{16}[\w.~+/=-]*)/gi,
    isLikely: isRealBearer,
  },
  {
    kind: "basic credentials",
    clues: ["authorization"],
    pattern: /\bauthorization["']?: ?["']?basic ([a-z0-9+/]{12}[a-z0-9+/=]*)/gi,
  },
  {
    kind: "assigned secret",
    clues: ["passw", "secret", "token", "key"],
    pattern:
      /(?:password|passwd|secret|token|(?:api|secret|private|account)[ _-]?key)["'*`]{0,2}(?: ?= ?|:(?:\*\*)? ?)["'`]?([\w+/!@#%^&*~-]{12}[\w+/=!@#%^&*~-]{0,200})(?![\w(]|\.\w)/gi,
    isLikely: (value) =>
      /[a-z]\d+[a-z]/i.test(value) && !/^[A-Z\d]+(?:_[A-Z\d]+)+$|^[a-z\d]+(?:[/-][a-z\d]+)*[/-][a-z]+$/.test(value),
  },
  {
    kind: "assigned secret",
    clues: ["password="],
    // As in an environment file, where a short password is no less real.
    pattern: /PASSWORD=["'`]?([^\s"'`]{8,200})/g,
    isLikely: (value) => hasDigit(value) && /[a-z]/.test(value) && !value.includes("(") && isRealPassword(value),
  },
  {
    kind: "assigned secret",
    clues: ["pass", "pwd"],
    // The same in a settings file. Names in code, and paths, have dots, slashes or no digit inside.
    pattern:
      /(?<![?&;])(?:password|passwd|(?<![a-z])(?:pass|pwd))["']?(?: ?= ?|: )["'`]?([\w!@#%^&*+~-]{8,200})(?![\w!@#%^&*+~(/[-]|\.\w)/gi,
    isLikely: (value) => /[a-z]\d+[a-z!@#%^&*]/i.test(value) && /[a-z]/.test(value) && /[A-Z!@#%^&*]/.test(value),
  },
  {
    kind: "basic credentials",
    clues: ["curl "],
    pattern: /\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:]{1,64}:([^\s"']{4,200})/g,
    isLikely: isRealPassword,
  },
  {
    kind: "password in a URL",
    clues: ["@"],
    // The user may be an e-mail address.
    pattern: /:\/\/[^\s:/?#"`]{0,256}:([^\s/?#"`]{1,256})(?=@[\w[])/g,
    isLikely: isRealPassword,
  },
  {
    kind: "password in a URL",
    clues: ["@"],
    // One with `/`, `?` or `#` in it, as opposed to a path after a port, a drive, an IPv6 address or `git@host:`.
    pattern:
      /:\/\/(?!git@|\[|\w:\/)[^\s:/?#"`]{0,256}:(?!(?:\d{1,5}|\$?\w{0,24}port)[/?#),;'\]>])([^\s/?#@"`]{0,128}[/?#][^\s@"`]{0,128})(?=@[\w[])/gi,
    isLikely: (value) => isRealPassword(value.replace(/(?<=.)[/?#].*/, "")),
  },
  {
    kind: "password in a URL",
    clues: ["password=", "passwd=", "pwd="],
    pattern: /[?&;][\w.-]{0,24}(?:password|passwd|pwd)=([^\s&;"'`]{1,256})/gi,
    isLikely: (value) => isRealPassword(value) && !/^(?:true|false|yes|no|\d)[).,]*$/i.test(value),
  },
];

function isRealBearer(value: string): boolean {
  return hasDigit(value) || /[a-z][A-Z].{0,8}[a-z][A-Z].{0,8}[a-z][A-Z]/.test(value);
}
