// A note's headings, and how their text is compared with a name.
import { LineKind, type Lines } from "./scan";

// Spelled out, because a Unicode property class costs a millisecond to compile on every run.
const INVISIBLE =
  // eslint-disable-next-line no-misleading-character-class
  /[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb]|[\udb40-\udb43][\udc00-\udfff]|\ud834[\udd73-\udd7a]/g;
const SPACE_ENTITY = /&(?:nbsp|ensp|emsp|thinsp|zwnj|zwj|#32|#160|#8203|#x20|#xa0|#x200b);/gi;

export function withoutInvisible(text: string): string {
  const visible = text.replace(INVISIBLE, "");
  return visible.includes("&") ? visible.replace(SPACE_ENTITY, " ") : visible;
}

/** One line without the HTML comments that close on it. */
export function withoutComments(text: string): string {
  let kept = "";
  let from = 0;
  for (let open = text.indexOf("<!--"); open >= 0; open = text.indexOf("<!--", from)) {
    const close = text.indexOf("-->", open + 2);
    if (close < 0) break;
    kept += text.slice(from, open);
    from = close + 3;
  }
  return kept + text.slice(from);
}

const NON_ASCII = /[^\0-\x7f]/;

/**
 * One form for all spellings of a text that differ in case or Unicode form. Going through both cases joins ß, ẞ and
 * ss, the two small sigmas, and ligatures with their letters. The four Turkish forms of i count as one letter.
 */
export function fold(text: string): string {
  if (!NON_ASCII.test(text)) return text.toUpperCase();
  const upper = text.normalize("NFD").toLowerCase().toUpperCase();
  return upper.replace(/I\u0307+/g, "I").normalize("NFC");
}

const HAS_MARKUP = /[^\x20-\x7e]|[*_~`\\[\]<&]| {2}|(?:^|\s):\S/;
/** Most names are plain words, and every pattern that they skip is one that a run need not compile. */
const PLAIN = /^[A-Za-z ]*$/;
const SHORTCODE_OR_TAG = /(?<=^|\s):[a-z0-9_+-]{1,40}:(?=\s|$)|<\/?[a-z][^<>\n]*>/g;
const EMPHASIS_OR_APOSTROPHE = /[*_~`'\\[\]]/g;
const OTHER_APOSTROPHE = /[\xb4\u02b9\u02bb\u02bc\u2018\u2019\u201b\u2032\uff07]/g;
const NUMBERING =
  /^(?:[#(§]? ?\d+(?:\.\d+)*(?:[a-z]?[.):]|、| [-–—]|(?= ))|\(?(?:[ivx]{1,5}|[a-z])(?:\)|\.(?= ))|[一二三四五六七八九十]+、) ?/;

let emoji: RegExp | undefined;

/** Takes out case, Unicode form, emphasis, emoji and apostrophes, and evens the spaces. */
export function foldName(name: string): string {
  if (!HAS_MARKUP.test(name)) return name.toLowerCase().replaceAll("'", "");
  const visible = withoutInvisible(name);
  return (NON_ASCII.test(visible) ? foldUnicode(visible) : visible.toLowerCase())
    .replace(SHORTCODE_OR_TAG, "")
    .replace(EMPHASIS_OR_APOSTROPHE, "")
    .replace(/&amp;/g, "&")
    .replace(/\s\s+|[^\S ]/g, " ");
}

/** A folded name without its numbering and closing punctuation. */
export function bareName(folded: string): string {
  if (PLAIN.test(folded)) return folded.trim();
  const name = folded.trim().replace(NUMBERING, "");
  return name.replace(/(?<![?!.: ])[?!.: ]+$/, "");
}

/** Equal for two names that count as the same. A name of nothing but emoji goes by its literal key. */
export function nameKey(name: string): string {
  return bareName(foldName(name)).replaceAll(" ", "") || literalKey(name);
}

/** Keeps emoji and numbers, to tell apart required names that differ in nothing else. */
export function literalKey(name: string): string {
  if (PLAIN.test(name)) return name.toLowerCase().replaceAll(" ", "");
  return withoutInvisible(name).normalize("NFD").toLowerCase().replace(/\s+/g, "");
}

function foldUnicode(text: string): string {
  // Built on first use, so that a note with plain headings never pays for the property tables.
  // U+FDFA and U+FDFB are ornaments that would normalise to whole sentences.
  emoji ??= new RegExp(
    String.raw`(?:\p{Extended_Pictographic}|\p{Emoji_Modifier}|\p{Regional_Indicator}|[#*]?\u20e3|` +
      String.raw`[\u2190-\u21ff\u25a0-\u2775\u2794-\u27bf\ufdfa\ufdfb])+`,
    "gu",
  );
  const plain = text.replace(emoji, " ").replace(OTHER_APOSTROPHE, "'").normalize("NFKD");
  // The way through upper case makes one of ß and ss; the dot is what Turkish İ leaves.
  return plain.toLowerCase().toUpperCase().toLowerCase().replaceAll("i\u0307", "i").replaceAll("ς", "σ");
}

// Both bound the work on one heading: normalising a long run of combining marks is quadratic.
const MAX_NAME_LENGTH = 256;
const MAX_TAILS = 4;
/** Emoji shortcodes and tags come first only so that the marks in them are passed over. */
const TAIL_MARK = /((?<=^|\s):[a-z0-9_+-]{1,40}:(?=\s|$)|<\/?[a-z][^<>]*>)|[:：(（)）—]|\s(?:--?|[–/&]|&amp;)(?=\s|$)/g;
/** Not `{8,}`, which takes stack for every character. */
const LONG_GAP = /\s{8}\s*/g;
const WORD_FOLLOWS = /^[\s*_]*[A-Za-z0-9]/;

/** One way to read a heading: a name, and the content that follows its colon. */
export interface Reading {
  /** As it is written. */
  name: string;
  /** Folded, and without numbering. */
  bare: string;
  /** The bare name without spaces. */
  key: string;
  content: string;
}

interface Tail {
  at: number;
  mark: string;
}

/** The text of a heading line, without a closing run of `#`. */
export function headingText(lines: Lines, line: number): string {
  const text = lines.text(line).trimEnd();
  return lines.kinds[line] === LineKind.Heading ? withoutClosingHashes(text) : text;
}

export interface Heading {
  line: number;
  level: number;
  text: string;
  /** The heading that it stands under. */
  parent?: Heading;
}

/** A note's headings by their lines, in order. */
export function findHeadings(lines: Lines): Map<number, Heading> {
  const headings = new Map<number, Heading>();
  let parent: Heading | undefined;
  lines.levels.forEach((level, line) => {
    if (level === 0) return;
    while (parent && parent.level >= level) parent = parent.parent;
    parent = { line, level, text: headingText(lines, line), parent };
    headings.set(line, parent);
  });
  return headings;
}

export function withoutClosingHashes(text: string): string {
  return text.endsWith("#") ? text.replace(/(?:^|[ \t])#+$/, "").trimEnd() : text;
}

/** The heading whole, then without each of its tails: a required name may itself hold `&`, a colon or parentheses. */
export function readHeading(heading: string): Reading[] {
  const visible = withoutComments(heading);
  const text = visible.length > MAX_NAME_LENGTH ? visible.replace(LONG_GAP, " ") : visible;
  const tails = findTails(text);
  const ends = tails.map(({ at }) => at);
  if (text.length <= MAX_NAME_LENGTH) ends.push(text.length);
  const readings: Reading[] = [];
  for (const [index, end] of ends.entries()) {
    const [name, shorter] = [text.slice(0, end), readings[0]];
    const bare = bareName(foldName(name));
    const key = bare.replaceAll(" ", "");
    // `Objective: ✅` has one key with its tail and without, and only the shorter reading sees the content.
    const content = key !== "" && shorter?.key === key ? shorter.content : contentOf(text, tails, index);
    readings.unshift({ name, bare, key, content });
  }
  return readings;
}

/** Parentheses may stand between a name and its colon; any other tail owns the colons in it. */
function contentOf(text: string, tails: readonly Tail[], first: number): string {
  const tail = tails.find(({ mark }, index) => index >= first && mark !== "(" && mark !== "（");
  return tail?.mark === ":" || tail?.mark === "：" ? contentAfter(text, tail.at) : "";
}

function findTails(text: string): Tail[] {
  const tails: Tail[] = [];
  let depth = 0;
  for (const { 0: mark, 1: passedOver, index: at } of text.matchAll(TAIL_MARK)) {
    if (depth === 0 && (at > MAX_NAME_LENGTH || tails.length === MAX_TAILS)) break;
    if (mark === ")" || mark === "）") {
      // Parentheses in the middle of a name are no tail.
      if (depth === 1 && WORD_FOLLOWS.test(text.slice(at + 1, at + 9))) tails.pop();
      depth = Math.max(0, depth - 1);
    } else if (passedOver === undefined) {
      if (depth === 0) tails.push({ at, mark });
      if (mark === "(" || mark === "（") depth++;
    }
  }
  return tails;
}

/** What follows the colon, without the end of an emphasis that began before it. */
function contentAfter(text: string, colon: number): string {
  const after = text.slice(colon + 1);
  if (!/[*_`]/.test(after)) return after.trim();
  const closer = /^[*_`]{1,3}(?=\s|$)/.exec(after)?.[0];
  if (closer !== undefined) return after.slice(closer.length).trim();
  const [opener, ...others] = text.slice(0, colon).match(/[*_]{1,3}/g) ?? [];
  const closesAtEnd = opener !== undefined && others.length === 0 && after.endsWith(opener);
  return (closesAtEnd ? after.slice(0, -opener.length) : after).trim();
}
