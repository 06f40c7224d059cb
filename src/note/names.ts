import { withoutInvisible } from "./visible";

const NON_ASCII = /[^\0-\x7f]/;
const PLAIN_WORDS = /^[A-Za-z]+(?: [A-Za-z]+)*$/;
const SHORTCODE = /(?<=^|\s):[a-z0-9_+-]{1,40}:(?=\s|$)/g;
const TAG = /<\/?[a-z][^<>]*>/g;
const EMPHASIS_OR_APOSTROPHE = /[*_~`'\\[\]]/g;
const OTHER_APOSTROPHE = /[\xb4\u02b9\u02bb\u02bc\u2018\u2019\u201b\u2032\uff07]/g;
const NUMBERING =
  /^(?:[#(§]? ?\d+(?:\.\d+)*(?:[a-z]?[.):]|、| [-–—]|(?= ))|\(?(?:[ivx]{1,5}|[a-z])(?:\)|\.(?= ))|[一二三四五六七八九十]+、) ?/;

let emoji: RegExp | undefined;

/** The words of a section's name, without what does not count when names are compared. */
export function nameWords(name: string): string[] {
  const trimmed = name.trim();
  if (PLAIN_WORDS.test(trimmed)) return trimmed.toLowerCase().split(" ");
  const visible = withoutInvisible(trimmed);
  const folded = NON_ASCII.test(visible) ? foldUnicode(withoutEmoji(visible)) : visible.toLowerCase();
  const bare = folded
    .replace(SHORTCODE, " ")
    .replace(TAG, "")
    .replace(EMPHASIS_OR_APOSTROPHE, "")
    .replaceAll("&amp;", "&")
    .replace(/\s+/g, " ")
    .trim()
    .replace(NUMBERING, "")
    .replace(/ ?[?!.:]{1,3}$/, "");
  return bare === "" ? [] : bare.split(" ");
}

/** Equal for two names that count as the same. */
export function nameKey(name: string): string {
  return nameWords(name).join("");
}

/** Keeps emoji and numbers, to tell apart required names that differ in nothing else. */
export function literalKey(name: string): string {
  return withoutInvisible(name).normalize("NFC").toLowerCase().replace(/\s+/g, "");
}

function withoutEmoji(text: string): string {
  // Built on first use, so that a note with plain headings never pays for the property tables.
  emoji ??= new RegExp(
    String.raw`\p{Extended_Pictographic}|[\u2190-\u21ff\u25a0-\u2775\u2794-\u27bf\u{1f1e6}-\u{1f1ff}\u{1f3fb}-\u{1f3ff}]|[#*]?\u20e3`,
    "gu",
  );
  return text.replace(emoji, " ");
}

function foldUnicode(text: string): string {
  // The way through upper case makes one of ß and ss, and of the Greek sigmas; the dot is what Turkish İ leaves.
  const lower = text.replace(OTHER_APOSTROPHE, "'").normalize("NFKD").toLowerCase().toUpperCase().toLowerCase();
  return lower.replaceAll("i\u0307", "i").normalize("NFC");
}
