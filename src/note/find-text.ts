import { Buffer, isAscii } from "node:buffer";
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
  const pattern = new RegExp(sought.slice(0, MAX_PATTERN_LENGTH).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "gi");

  function* linesOf(note: Buffer, next: (start: number) => number): Generator<FoundLine, void> {
    let [line, start] = [1, 0];
    for (let at = next(0); at !== -1; at = next(start)) {
      let end = lineEnd(note, start);
      for (; end < at; line++) end = lineEnd(note, (start = end + 1));
      const candidate = note.toString("utf8", start, end);
      const foldedAt = fold(candidate).indexOf(sought);
      if (foldedAt !== -1) yield { line, text: excerpt(candidate, foldedAt) };
      [line, start] = [line + 1, end + 1];
    }
  }
  return (note) => {
    if (!isAscii(note)) return sieve.mayHold(note) ? linesOf(note, (start) => sieve.next(note, start)) : [];
    const plain = note.toString("latin1");
    return linesOf(note, (start) => {
      pattern.lastIndex = start;
      return pattern.exec(plain)?.index ?? -1;
    });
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
