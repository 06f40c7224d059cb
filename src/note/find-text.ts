import { Buffer, isAscii, isUtf8 } from "node:buffer";
import { fold, unfoldedPosition } from "./fold";
import { Sieve } from "./sieve";

const NEWLINE = 0x0a;
const MAX_PATTERN_LENGTH = 32;
const EXCERPT = { length: 240, before: 60 };

export interface FoundLine {
  /** Counted from 1. */
  line: number;
  /** The line without the white space around it; of a long one, the part around the text. */
  text: string;
}

/** Finds the lines of a note that hold a one-line text, without regard to case or Unicode form. */
export function textFinder(text: string): (note: Buffer) => Iterable<FoundLine> {
  const sought = fold(text);
  const sieve = new Sieve(text);
  // For a note in ASCII a pattern does the sieve's work, three times as fast.
  const pattern = new RegExp(sought.slice(0, MAX_PATTERN_LENGTH).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "i");

  function* linesOf(note: Buffer): Generator<FoundLine, void> {
    let [line, start] = [1, 0];
    for (let at = sieve.next(note, 0); at !== -1; at = sieve.next(note, start)) {
      let end = lineEnd(note, start);
      for (; end < at; line++) end = lineEnd(note, (start = end + 1));
      const candidate = note.toString("utf8", start, end);
      const foldedAt = fold(candidate).indexOf(sought);
      if (foldedAt !== -1) yield { line, text: excerpt(candidate, foldedAt) };
      [line, start] = [line + 1, end + 1];
    }
  }
  return (note) => {
    if (isAscii(note)) return pattern.test(note.toString("latin1")) ? linesOf(note) : [];
    return linesOf(isUtf8(note) ? note : Buffer.from(note.toString()));
  };
}

function lineEnd(note: Buffer, start: number): number {
  let end = start;
  while (end < note.length && note[end] !== NEWLINE) end++;
  return end;
}

function excerpt(line: string, foldedAt: number): string {
  if (line.length <= EXCERPT.length) return line.trim();
  const start = Math.max(0, Math.min(unfoldedPosition(line, foldedAt) - EXCERPT.before, line.length - EXCERPT.length));
  const end = start + EXCERPT.length;
  const part = line.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  // Copied, because a slice would keep the whole line in memory.
  return Buffer.from(`${start > 0 ? "…" : ""}${part.trim()}${end < line.length ? "…" : ""}`).toString();
}
