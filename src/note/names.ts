import { withoutInvisible } from "./visible";

const NON_ASCII = /[^\0-\x7f]/;
const HAS_MARKUP = /[^\n\x20-\x7e]|[*_~`\\[\]<&]| {2}|(?:^|\s):\S/;
/** Most names are plain words, and every pattern that they skip is one that a run need not compile. */
const PLAIN = /^[A-Za-z ]*$/;
const SHORTCODE_OR_TAG = /(?<=^|\s):[a-z0-9_+-]{1,40}:(?=\s|$)|<\/?[a-z][^<>\n]*>/g;
const EMPHASIS_OR_APOSTROPHE = /[*_~`'\\[\]]/g;
const OTHER_APOSTROPHE = /[\xb4\u02b9\u02bb\u02bc\u2018\u2019\u201b\u2032\uff07]/g;
const NUMBERING =
  /^(?:[#(§]? ?\d+(?:\.\d+)*(?:[a-z]?[.):]|、| [-–—]|(?= ))|\(?(?:[ivx]{1,5}|[a-z])(?:\)|\.(?= ))|[一二三四五六七八九十]+、) ?/;

let emoji: RegExp | undefined;

/** Takes out case, Unicode form, emphasis, emoji and apostrophes, and evens the spaces. Line feeds stay. */
export function foldName(name: string): string {
  if (!HAS_MARKUP.test(name)) return name.toLowerCase().replaceAll("'", "");
  const visible = withoutInvisible(name);
  return (NON_ASCII.test(visible) ? foldUnicode(withoutEmoji(visible)) : visible.toLowerCase())
    .replace(SHORTCODE_OR_TAG, "")
    .replace(EMPHASIS_OR_APOSTROPHE, "")
    .replace(/&amp;/g, "&")
    .replace(/[^\S\n][^\S\n]+|[^\S\n ]/g, " ");
}

/** A folded name without its numbering and closing punctuation. */
export function bareName(folded: string): string {
  if (PLAIN.test(folded)) return folded.trim();
  const name = folded.trim().replace(NUMBERING, "");
  let end = name.length;
  while (end > 0 && "?!.: ".includes(name.charAt(end - 1))) end--;
  return name.slice(0, end);
}

export function withoutSpaces(text: string): string {
  return text.includes(" ") ? text.replaceAll(" ", "") : text;
}

/** Equal for two names that count as the same. A name of nothing but emoji goes by its literal key. */
export function nameKey(name: string): string {
  return withoutSpaces(bareName(foldName(name))) || literalKey(name);
}

/** Keeps emoji and numbers, to tell apart required names that differ in nothing else. */
export function literalKey(name: string): string {
  if (PLAIN.test(name)) return withoutSpaces(name.toLowerCase());
  return withoutInvisible(name).normalize("NFD").toLowerCase().replace(/\s+/g, "");
}

function withoutEmoji(text: string): string {
  // Built on first use, so that a note with plain headings never pays for the property tables.
  // U+FDFA and U+FDFB are ornaments that would normalise to whole sentences.
  emoji ??= new RegExp(
    String.raw`(?:\p{Extended_Pictographic}|\p{Emoji_Modifier}|\p{Regional_Indicator}|[#*]?\u20e3|` +
      String.raw`[\u2190-\u21ff\u25a0-\u2775\u2794-\u27bf\ufdfa\ufdfb])+`,
    "gu",
  );
  return text.replace(emoji, " ");
}

function foldUnicode(text: string): string {
  // The way through upper case makes one of ß and ss; the dot is what Turkish İ leaves.
  const lower = text.replace(OTHER_APOSTROPHE, "'").normalize("NFKD").toLowerCase().toUpperCase().toLowerCase();
  return lower.replace(/i\u0307/g, "i").replace(/ς/g, "σ");
}
