export interface LikelySecret {
  /** Counted from 1. */
  line: number;
  kind: string;
}

interface TokenPattern {
  kind: string;
  /** The secret is its last group, if it has one, and ends where the match does. */
  pattern: RegExp;
  /** Tells a secret from a word or a placeholder in its place. */
  isLikely?: (value: string) => boolean;
}

interface Span {
  start: number;
  end: number;
  kind: string;
}

const hasDigit = (value: string): boolean => /\d/.test(value);
const looksRandom = (value: string): boolean => (hasDigit(value) || /[a-z][A-Z]/.test(value)) && /[a-z]/i.test(value);
const isRealPassword = (value: string): boolean => !PLACEHOLDER.test(value) && !VARIABLE.test(value);

const PLACEHOLDER =
  /^(?:<.*>|\$?\{.*\}|\[.*\]|\$\(|%\(|\$[a-z_:.]*(?:pass|pwd|token)|(?:%s|%[a-z_]+%|[*x.…]+|pass(?:word)?)[).,]*$)/i;
const VARIABLE = /^\$(?:[A-Z\d_]+|[a-z_]+\d?)[).,]*$/;

// Each run is bounded, or cannot begin inside another run of its own characters, so matching is linear.
// `x{n}x*` stands for `x{n,}`, which takes stack for every character.
const TOKEN_PATTERNS: readonly TokenPattern[] = [
  { kind: "AWS access key", pattern: /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g },
  { kind: "AWS secret key", pattern: /secret_?access_?key["']?[ \t]{0,8}[=:][ \t]{0,8}["']?([a-z0-9/+]{40})/gi },
  { kind: "GitHub token", pattern: /(?<![A-Za-z0-9])(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30})\w*/g },
  { kind: "GitLab token", pattern: /\bgl(?:pat|dt|rt|ptt)-[\w-]{20}[\w-]*/g },
  { kind: "Slack token", pattern: /\b(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{9}[A-Za-z0-9-]*/g },
  { kind: "Slack webhook", pattern: /hooks\.slack\.com\/services\/(T[A-Za-z0-9/]{20}[A-Za-z0-9/]*)/g },
  { kind: "Anthropic key", pattern: /(?<![\w-])sk-ant-[\w-]{20}[\w-]*/g, isLikely: looksRandom },
  {
    kind: "OpenAI key",
    pattern: /(?<![\w-])sk-(?:(?:proj|svcacct|admin)-[\w-]{20}|[A-Za-z0-9]{20})[\w-]*/g,
    isLikely: looksRandom,
  },
  { kind: "Google key", pattern: /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{20}|ya29\.[\w-]{20})[\w-]*/g },
  { kind: "Stripe key", pattern: /\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16}[A-Za-z0-9]*/g },
  { kind: "npm token", pattern: /\bnpm_[A-Za-z0-9]{36}[A-Za-z0-9]*/g },
  { kind: "JSON web token", pattern: /(?<![\w-])eyJ[\w-]{8}[\w-]*\.eyJ[\w-]+\.[\w-]*/g },
  { kind: "bearer token", pattern: /\bbearer[ \t]{1,8}([\w.~+/-]{16}[\w.~+/=-]*)/gi, isLikely: isRealBearer },
  { kind: "basic credentials", pattern: /\bauthorization["']?: ?["']?basic ([a-z0-9+/]{12}[a-z0-9+/=]*)/gi },
  {
    kind: "assigned secret",
    pattern:
      /(?:password|passwd|secret|token|(?:api|secret|private)[_-]?key)["']?(?: ?= ?|: )["']?([\w+/!@#%^&*~-]{12}[\w+/=!@#%^&*~-]{0,200})(?![\w(]|\.\w)/gi,
    isLikely: (value) =>
      /[a-z]\d+[a-z]/i.test(value) && !/^[A-Z\d]+(?:_[A-Z\d]+)+$|^[a-z\d]+(?:[/-][a-z\d]+)*[/-][a-z]+$/.test(value),
  },
  {
    kind: "password in a URL",
    // The user may be an e-mail address.
    pattern: /:\/\/[^\s:/?#"`]{0,256}:([^\s/?#"`]{1,256})(?=@[\w[])/g,
    isLikely: isRealPassword,
  },
  {
    kind: "password in a URL",
    // One with `/`, `?` or `#` in it, as opposed to a path after a port, a drive, an IPv6 address or `git@host:`.
    pattern:
      /:\/\/(?!git@|\[|\w:\/)[^\s:/?#"`]{0,256}:(?!(?:\d{1,5}|\$?\w{0,24}port)[/?#),;'\]>])([^\s/?#@"`]{0,128}[/?#][^\s@"`]{0,128})(?=@[\w[])/gi,
    isLikely: (value) => isRealPassword(value.replace(/(?<=.)[/?#].*/, "")),
  },
  {
    kind: "password in a URL",
    pattern: /[?&;][\w.-]{0,24}(?:password|passwd|pwd)=([^\s&;"'`]{1,256})/gi,
    isLikely: (value) => isRealPassword(value) && !/^(?:true|false|yes|no|\d)[).,]*$/i.test(value),
  },
];

const KEY_BLOCK_EDGE = /-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_TEXT =
  /(?:[\s>"',]|\\[nr]){0,40}(?:[A-Za-z0-9+/=]{16}[A-Za-z0-9+/=]*|(?:Proc-Type|DEK-Info|Version|Comment): .*)/y;

/** Where the text seems to hold a secret: each kind once for a line, and never the value. */
export function findLikelySecrets(text: string): LikelySecret[] {
  const secrets: LikelySecret[] = [];
  const kindsOnLine = new Set<string>();
  let line = 1;
  let lineEnd = text.indexOf("\n");
  for (const { start, kind } of findSpans(text)) {
    for (; lineEnd >= 0 && lineEnd < start; lineEnd = text.indexOf("\n", lineEnd + 1)) line++;
    if (secrets.at(-1)?.line !== line) kindsOnLine.clear();
    if (!kindsOnLine.has(kind)) secrets.push({ line, kind });
    kindsOnLine.add(kind);
  }
  return secrets;
}

/** The text with `[masked <kind>]` in the place of each likely secret. */
export function maskLikelySecrets(text: string): string {
  let masked = "";
  let from = 0;
  for (const { start, end, kind } of findSpans(text)) {
    masked += `${text.slice(from, start)}[masked ${kind}]`;
    from = end;
  }
  return masked + text.slice(from);
}

function isRealBearer(value: string): boolean {
  return hasDigit(value) || /[a-z][A-Z].{0,8}[a-z][A-Z].{0,8}[a-z][A-Z]/.test(value);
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
  for (const { kind, pattern, isLikely } of TOKEN_PATTERNS) {
    for (const { 0: match, 1: value = match, index } of text.matchAll(pattern)) {
      const end = index + match.length;
      if (isLikely?.(value) ?? true) spans.push({ start: end - value.length, end, kind });
    }
  }
  return spans;
}

/** A block without its end runs as far as key-like text does, and a bare mention of the first line is none. */
function findKeyBlocks(text: string): Span[] {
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
