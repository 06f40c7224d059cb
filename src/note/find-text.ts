import { Buffer } from "node:buffer";
import { fold } from "./heading";

const MAX_PATTERN_LETTERS = 32;
/** Letters that `fold` joins with others and the `i` flag does not: the Turkish forms of i, and ligatures. */
const IRREGULAR = String.raw`ıİŉǰΐΰև\u0307\u0345\u1e96-\u1e9b\u1f50-\u1fbc\u1fc2-\u1ffc\ufb00-\ufb17`;
const EXCERPT = { length: 240, before: 60 };

export interface FoundLine {
  /** Counted from 1. */
  line: number;
  /** The line without the white space around it; of a long one, the part around the text. */
  text: string;
}

/** Finds the lines of a note that hold a one-line text, without regard to case or Unicode form. */
export function textFinder(text: string): (note: string) => Iterable<FoundLine> {
  const sought = fold(text);
  // Folding every note would cost several times what reading it does, so a pattern picks the lines to fold.
  const start = Array.from(sought).slice(0, MAX_PATTERN_LETTERS).join("");
  const irregular = IRREGULAR + (sought.includes("S") ? "ß" : "");
  const mayHold = new RegExp(`${start.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}|[${irregular}]`, "iu");
  return function* (note) {
    for (const [index, line] of mayHold.test(note.normalize()) ? note.split("\n").entries() : []) {
      const foldedAt = mayHold.test(line.normalize()) ? fold(line).indexOf(sought) : -1;
      if (foldedAt !== -1) yield { line: index + 1, text: excerpt(line, foldedAt) };
    }
  };
}

/** The result is a copy, because a slice would keep the whole note in memory. */
function excerpt(line: string, foldedAt: number): string {
  const at = line.length > EXCERPT.length ? unfoldedPosition(line, foldedAt) : 0;
  const start = Math.max(0, Math.min(at - EXCERPT.before, line.length - EXCERPT.length));
  const end = start + EXCERPT.length;
  const part = line.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return Buffer.from(`${start > 0 ? "…" : ""}${part.trim()}${end < line.length ? "…" : ""}`).toString();
}

/** About where `line` has the letter that `fold(line)` has at `foldedAt`. Marks and Hangul vowels join their letter. */
function unfoldedPosition(line: string, foldedAt: number): number {
  let left = foldedAt;
  for (const { 0: piece, index } of line.matchAll(/[^]{1,32}[\p{M}\u1160-\u11ff]*/gu)) {
    if (fold(piece).length > left) return index + left;
    left -= fold(piece).length;
  }
  return line.length;
}
