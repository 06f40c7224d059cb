// How the text of a heading is compared with a name.

// Spelled out, because a Unicode property class costs a millisecond to compile on every run.
const INVISIBLE =
  // eslint-disable-next-line no-misleading-character-class
  /[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb]|[\udb40-\udb43][\udc00-\udfff]|\ud834[\udd73-\udd7a]/g;
const SPACE_ENTITY = /&(?:nbsp|ensp|emsp|thinsp|zwnj|zwj|#32|#160|#8203|#x20|#xa0|#x200b);/gi;
const EMOJI =
  /[#*]?\u20e3|[\xa9\xae\u203c\u2049\u2122\u2139\u2190-\u21ff\u2300-\u23ff\u25a0-\u2775\u2794-\u27bf\u2934\u2935\u2b00-\u2bff\u{1f000}-\u{1faff}]/gu;
const SHORTCODE_OR_TAG = /(?<=^|\s):[a-z0-9_+-]{1,40}:(?=\s|$)|<\/?[a-z][^<>]*>/g;
const EMPHASIS_OR_APOSTROPHE = /[*_~`'\\[\]\xb4\u02b9\u02bb\u02bc\u2018\u2019\u201b\u2032\uff07]/g;
const NUMBERING =
  /^(?:[#(§]? ?\d+(?:\.\d+)*(?:[a-z]?[.):]|、| [-–—]|(?= ))|\(?(?:[ivx]{1,5}|[a-z])(?:\)|\.(?= ))|[一二三四五六七八九十]+、) ?/;
/** Most names are plain words, and every pattern that they skip is one that a run need not compile. */
const PLAIN = /^[A-Za-z]+(?: [A-Za-z]{2,20}){0,9}$/;
/** Where a name may end: at a parenthesis that no word follows, a colon, a dash, `/` or `&`. */
const TAIL = /[(（](?:[^()（）]|\([^()]*\))*(?:[)）](?=([\s*_]*[A-Za-z0-9])?))?|[:：—]|\s(?:--?|[–/&]|&amp;)(?=\s|$)/g;
// Both bound the work on one heading: normalising a long run of combining marks is quadratic.
const MAX_NAME_LENGTH = 256;
const MAX_TAILS = 4;

export function withoutInvisible(text: string): string {
  const visible = text.replace(INVISIBLE, "");
  return visible.includes("&") ? visible.replace(SPACE_ENTITY, " ") : visible;
}

/** One line without the HTML comments that close on it. */
export function withoutComments(text: string): string {
  // A comment that never closes would be read to the end once for each opening.
  const end = text.lastIndexOf("-->") + 3;
  return end < 3 ? text : text.slice(0, end).replace(/<!(?=--)[^]*?-->/g, "") + text.slice(end);
}

/**
 * One form for all spellings of a text that differ in case or Unicode form. Going through both cases joins ß, ẞ and
 * ss, the two small sigmas, and ligatures with their letters. The four Turkish forms of i count as one letter.
 */
export function fold(text: string): string {
  if (!/[^\0-\x7f]/.test(text)) return text.toUpperCase();
  const upper = text.normalize("NFD").toLowerCase().toUpperCase();
  return upper.replace(/I\u0307+/g, "I").normalize("NFC");
}

/** In lower case, without emphasis, emoji, apostrophes, numbering and closing punctuation. */
export function bareName(name: string): string {
  if (PLAIN.test(name)) return name.toLowerCase();
  return fold(withoutInvisible(name).replace(EMOJI, " ").normalize("NFKC"))
    .toLowerCase()
    .replace(SHORTCODE_OR_TAG, "")
    .replace(EMPHASIS_OR_APOSTROPHE, "")
    .replaceAll("&amp;", "&")
    .replace(/\s+/g, " ")
    .trim()
    .replace(NUMBERING, "")
    .replace(/(?<![?!.: ])[?!.: ]+$/, "");
}

/** Equal for two names that count as the same. A name of nothing but emoji goes by its literal key. */
export function nameKey(name: string, bare: string = bareName(name)): string {
  return bare.replaceAll(" ", "") || literalKey(name);
}

/** Keeps emoji and numbers, to tell apart required names that differ in nothing else. */
export function literalKey(name: string): string {
  return (PLAIN.test(name) ? name : withoutInvisible(name).normalize()).toLowerCase().replace(/\s+/g, "");
}

/** One way to read a heading: a name as written, its other forms, and the content that follows its colon. */
export interface Reading {
  name: string;
  bare: string;
  key: string;
  content: string;
}

/** The heading whole, then without each of its tails: a required name may itself hold `&`, a colon or parentheses. */
export function readHeading(heading: string): Reading[] {
  const text = withoutComments(heading).replace(/\s{8}\s*/g, " ");
  const start = text.slice(0, MAX_NAME_LENGTH).replace(SHORTCODE_OR_TAG, (found) => "_".repeat(found.length));
  const tails = [...start.matchAll(TAIL)].filter(([, word]) => !word).slice(0, MAX_TAILS);
  const readings: Reading[] = [];
  for (const end of [...tails.map(({ index }) => index), text.length].filter((end) => end <= MAX_NAME_LENGTH)) {
    const name = text.slice(0, end);
    const bare = bareName(name);
    const key = nameKey(name, bare);
    // Parentheses may stand between a name and its colon; any other tail owns the colons in it.
    const tail = tails.find(({ 0: mark, index }) => index >= end && !/^[(（]/.test(mark));
    const content = tail && ":：".includes(tail[0]) ? contentAfter(text, tail.index) : "";
    // `Objective: ✅` has one key with its tail and without, and only the shorter reading sees the content.
    if (key !== readings[0]?.key) readings.unshift({ name, bare, key, content });
  }
  return readings;
}

/** What follows the colon, without the end of an emphasis that began before it. */
function contentAfter(text: string, colon: number): string {
  const after = text.slice(colon + 1).replace(/^[*_`]{1,3}(?=\s|$)/, "");
  const [opener, ...others] = text.slice(0, text.length - after.length).match(/[*_]{1,3}/g) ?? [];
  return (opener && others.length === 0 && after.endsWith(opener) ? after.slice(0, -opener.length) : after).trim();
}
