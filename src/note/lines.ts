export const LineKind = {
  /** Blank, or nothing but container markers or an HTML comment. */
  Empty: 0,
  Text: 1,
  /** A `#` heading outside quotes and lists. */
  Heading: 2,
  /** A thematic break, or the line under an underlined heading. */
  Rule: 3,
  FenceOpen: 4,
  FenceClose: 5,
  FencedCode: 6,
  IndentedCode: 7,
  FrontMatter: 8,
} as const;

/**
 * A note's lines, counted from 0, and what the scanner found on each.
 * Typed arrays keep a note of a million lines within a few megabytes.
 */
export class Lines {
  readonly source: string;
  readonly count: number;
  readonly kinds: Uint8Array;
  /** The level of a heading outside quotes and lists, else 0. On a `Text` line it means that the line is underlined. */
  readonly levels: Uint8Array;
  /** Where each line's own text begins in `source`, after the markers of its block and containers. */
  readonly textStarts: Uint32Array;
  private readonly starts: Uint32Array;

  constructor(source: string) {
    let count = 0;
    for (let at = 0; at < source.length; at = nextLineStart(source, at)) count++;
    this.source = source;
    this.count = count;
    this.kinds = new Uint8Array(count);
    this.levels = new Uint8Array(count);
    this.textStarts = new Uint32Array(count);
    this.starts = new Uint32Array(count);
    for (let line = 0, at = 0; line < count; line++, at = nextLineStart(source, at)) this.starts[line] = at;
  }

  start(line: number): number {
    return this.starts[line] ?? this.source.length;
  }

  /** Where the line ends, before its LF or CRLF. */
  end(line: number): number {
    const start = this.start(line);
    let end = this.start(line + 1);
    if (end > start && this.source[end - 1] === "\n") end--;
    if (end > start && this.source[end - 1] === "\r") end--;
    return end;
  }

  whole(line: number): string {
    return this.source.slice(this.start(line), this.end(line));
  }

  text(line: number): string {
    return this.source.slice(this.textStarts[line], this.end(line));
  }

  isBlank(line: number): boolean {
    return this.whole(line).trim() === "";
  }

  isCode(line: number): boolean {
    return this.kinds[line] === LineKind.FencedCode || this.kinds[line] === LineKind.IndentedCode;
  }

  /** The first line that shows anything, or -1. */
  firstShown(): number {
    return this.kinds.findIndex((kind) => kind !== LineKind.Empty && kind !== LineKind.FrontMatter);
  }
}

function nextLineStart(source: string, from: number): number {
  return source.indexOf("\n", from) + 1 || source.length;
}
