// Decoding and folding every note costs several times what reading it does. So a sieve goes over the raw UTF-8 first,
// at one table look-up a byte. It compares base letters, without case or marks, because those do not depend on a
// character's neighbours. It may let a line through that does not hold the text, and never stops one that does.
import { Buffer, isAscii } from "node:buffer";
import { fold, unfoldedPosition } from "./heading";

/** How much of the text is sought: the table grows with it. */
const MAX_LETTERS = 12;
const NEWLINE = 0x0a;
const ROW = 256;
const UNKNOWN = 0;
const FOUND = -1;
/** The first row stays empty, so that no state is 0. */
const START = ROW;

/** How many of the sought letters the input ends in, and the bytes of a character that is not yet whole. */
interface Progress {
  matched: number;
  pending: number[];
}

/** An automaton that works out each step when the input first takes it. A state is the offset of its row of steps. */
export class Sieve {
  private readonly sought: string;
  private readonly progress: Progress[] = [];
  private readonly states = new Map<string, number>();
  private readonly letters = new Map<string, string>();
  private steps = new Int32Array(64 * ROW);
  private state = START;

  constructor(text: string) {
    this.sought = baseLetters(text).slice(0, MAX_LETTERS);
    this.stateOf({ matched: 0, pending: [] });
  }

  /** An offset in the first line from `start` on that may hold the text, or -1. */
  next(bytes: Uint8Array, start: number): number {
    this.state = START;
    for (let at = this.follow(bytes, start); at < bytes.length; at = this.follow(bytes, at)) {
      const byte = bytes[at] ?? 0;
      if ((this.steps[this.state + byte] || this.learn(this.state, byte)) === FOUND) return at;
    }
    return -1;
  }

  /**
   * False when no line can hold the text. Each look-up waits for the one before it, so the two halves are followed
   * side by side, with no test between steps: what is found or unknown falls into the empty row and stays there.
   */
  mayHold(bytes: Uint8Array): boolean {
    const { steps } = this;
    const middle = bytes.indexOf(NEWLINE, bytes.length >> 1) + 1 || bytes.length;
    const shared = bytes.length - middle;
    let first = START;
    let second = START;
    for (let at = 0; at < shared; at++) {
      first = (steps[first + (bytes[at] as number)] as number) | 0;
      second = (steps[second + (bytes[middle + at] as number)] as number) | 0;
    }
    for (let at = shared; at < middle; at++) first = (steps[first + (bytes[at] as number)] as number) | 0;
    return first <= UNKNOWN || second <= UNKNOWN;
  }

  /** Takes known steps as far as they go. Alone in its function, the loop runs twice as fast. */
  private follow(bytes: Uint8Array, start: number): number {
    const { steps } = this;
    let { state } = this;
    let at = start;
    for (const { length } = bytes; at < length; at++) {
      const next = steps[state + (bytes[at] ?? 0)] ?? UNKNOWN;
      if (next <= UNKNOWN) break;
      state = next;
    }
    this.state = state;
    return at;
  }

  private learn(state: number, byte: number): number {
    const { matched = 0, pending = [] } = this.progress[(state - START) / ROW] ?? {};
    const [lead = byte] = pending;
    const size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const bytes = [...pending, byte];
    // What is not UTF-8 is let through, for the decoder to judge.
    const isValid = pending.length > 0 ? byte >= 0x80 && byte < 0xc0 : byte < 0x80 || byte >= 0xc0;
    const next = !isValid
      ? FOUND
      : bytes.length < size
        ? this.stateOf({ matched, pending: bytes })
        : this.after(matched, Buffer.from(bytes).toString());
    this.steps[state + byte] = next;
    return next;
  }

  private after(matched: number, character: string): number {
    const letters = this.letters.get(character) ?? baseLetters(character);
    this.letters.set(character, letters);
    const read = this.sought.slice(0, matched) + letters;
    if (read.includes(this.sought)) return FOUND;
    let longest = Math.min(read.length, this.sought.length);
    while (!read.endsWith(this.sought.slice(0, longest))) longest--;
    return this.stateOf({ matched: longest, pending: [] });
  }

  private stateOf(progress: Progress): number {
    const key = [progress.matched, ...progress.pending].join();
    const state = this.states.get(key) ?? ROW * this.progress.push(progress);
    this.states.set(key, state);
    if (state >= this.steps.length) {
      const grown = new Int32Array(2 * this.steps.length);
      grown.set(this.steps);
      this.steps = grown;
    }
    return state;
  }
}

function baseLetters(text: string): string {
  return fold(text).normalize("NFD").replace(/\p{M}/gu, "");
}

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
