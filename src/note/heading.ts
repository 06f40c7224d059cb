import { LineKind, type Lines } from "./lines";
import { withoutComments } from "./visible";

// Both bound the work on one heading: normalising a long run of combining marks is quadratic.
const MAX_NAME_LENGTH = 400;
const MAX_TAILS = 6;
/** An emoji shortcode comes first only so that its colons are passed over. */
const TAIL_MARK = /(?<=^|\s):[a-z0-9_+-]{1,40}:(?=\s|$)|[:：(（)）—]|\s(?:--?|[–/&]|&amp;)(?=\s|$)/g;
const WORD_FOLLOWS = /^[\s*_]*[A-Za-z0-9]/;

/** One way to read a heading: a name, and the content that follows its colon. */
export interface Reading {
  name: string;
  content: string;
}

/** The text of a heading line, without a closing run of `#`. */
export function headingText(lines: Lines, line: number): string {
  const text = lines.text(line).trimEnd();
  if (lines.kinds[line] !== LineKind.Heading) return text;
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
  const text = visible.length > MAX_NAME_LENGTH ? visible.replace(/\s{8,}/g, " ") : visible;
  const readings: Reading[] = [];
  let content = "";
  for (const { at, mark } of findTails(text).reverse()) {
    // Parentheses may stand between a name and its colon; any other tail owns the colons in it.
    if (mark === ":" || mark === "：") content = contentAfter(text, at);
    else if (mark !== "(" && mark !== "（") content = "";
    if (at > 0) readings.push({ name: text.slice(0, at), content });
  }
  return text.length > MAX_NAME_LENGTH ? readings : [{ name: text, content: "" }, ...readings];
}

function findTails(text: string): { at: number; mark: string }[] {
  const tails: { at: number; mark: string }[] = [];
  let depth = 0;
  TAIL_MARK.lastIndex = 0;
  for (let found = TAIL_MARK.exec(text); found !== null; found = TAIL_MARK.exec(text)) {
    const { 0: mark, index: at } = found;
    if (depth === 0 && (at > MAX_NAME_LENGTH || tails.length === MAX_TAILS)) break;
    if (mark === ")" || mark === "）") {
      // Parentheses in the middle of a name are no tail.
      if (depth === 1 && WORD_FOLLOWS.test(text.slice(at + 1, at + 9))) tails.pop();
      depth = Math.max(0, depth - 1);
    } else if (mark.length === 1 || !mark.startsWith(":")) {
      if (depth === 0) tails.push({ at, mark });
      if (mark === "(" || mark === "（") depth++;
    }
  }
  return tails;
}

/** What follows the colon, without the end of an emphasis that began before it. */
function contentAfter(text: string, colon: number): string {
  const after = text.slice(colon + 1);
  const closer = /^[*_`]{1,3}(?=\s|$)/.exec(after)?.[0];
  if (closer !== undefined) return after.slice(closer.length).trim();
  const [opener, ...others] = text.slice(0, colon).match(/[*_]{1,3}/g) ?? [];
  const closesAtEnd = opener !== undefined && others.length === 0 && after.endsWith(opener);
  return (closesAtEnd ? after.slice(0, -opener.length) : after).trim();
}
