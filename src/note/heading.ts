import { LineKind, type Lines } from "./lines";
import { bareName, foldName, withoutSpaces } from "./names";
import { withoutComments } from "./visible";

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
  let end = text.length;
  while (end > 0 && text[end - 1] === "#") end--;
  return end === 0 || text[end - 1] === " " || text[end - 1] === "\t" ? text.slice(0, end).trimEnd() : text;
}

/**
 * The heading whole, then without each of its tails, longest first:
 * a required name may itself hold `&`, a colon or parentheses.
 */
export function readHeading(heading: string): Reading[] {
  const visible = withoutComments(heading);
  const text = visible.length > MAX_NAME_LENGTH ? visible.replace(LONG_GAP, " ") : visible;
  const tails = findTails(text);
  const ends = tails.map(({ at }) => at);
  if (text.length <= MAX_NAME_LENGTH) ends.push(text.length);
  // Folding is the costly step, so it runs once, over all the parts.
  const marked = ends.reduce((parts, end, index) => `${parts}${text.slice(ends[index - 1] ?? 0, end)}\n`, "");
  const folded = foldName(marked);

  const readings: Reading[] = [];
  let joined = "";
  let partStart = 0;
  ends.forEach((end, index) => {
    const partEnd = folded.indexOf("\n", partStart);
    joined += folded.slice(partStart, partEnd);
    partStart = partEnd + 1;
    const bare = bareName(joined);
    const key = withoutSpaces(bare);
    const shorter = readings.at(-1);
    // `Objective: ✅` has one key with its tail and without, and only the shorter reading sees the content.
    const content = key !== "" && shorter?.key === key ? shorter.content : contentOf(text, tails, index);
    readings.push({ name: text.slice(0, end), bare, key, content });
  });
  return readings.reverse();
}

/** Parentheses may stand between a name and its colon; any other tail owns the colons in it. */
function contentOf(text: string, tails: readonly Tail[], first: number): string {
  const tail = tails.find(({ mark }, index) => index >= first && mark !== "(" && mark !== "（");
  return tail?.mark === ":" || tail?.mark === "：" ? contentAfter(text, tail.at) : "";
}

function findTails(text: string): Tail[] {
  const tails: Tail[] = [];
  let depth = 0;
  TAIL_MARK.lastIndex = 0;
  for (let found = TAIL_MARK.exec(text); found !== null; found = TAIL_MARK.exec(text)) {
    const { 0: mark, 1: passedOver, index: at } = found;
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
