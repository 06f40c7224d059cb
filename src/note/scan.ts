// The Markdown scanner: which lines of a note are headings, text, code or nothing.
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
  readonly count: number;
  readonly kinds: Uint8Array;
  /** The level of a heading outside quotes and lists, else 0. On a `Text` line it means that the line is underlined. */
  readonly levels: Uint8Array;
  /** Where each line's own text begins in `source`, after the markers of its block and containers. */
  readonly textStarts: Uint32Array;
  private readonly starts: Uint32Array;

  constructor(readonly source: string) {
    const starts: number[] = [];
    for (let at = 0; at < source.length; at = source.indexOf("\n", at) + 1 || source.length) starts.push(at);
    this.count = starts.length;
    this.kinds = new Uint8Array(starts.length);
    this.levels = new Uint8Array(starts.length);
    this.textStarts = new Uint32Array(starts.length);
    this.starts = new Uint32Array(starts);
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

const TAB_STOP = 4;

/** A place in one line. It counts columns as well as characters, because a container may use up part of a tab. */
class Cursor {
  /** The offset of the next character that is no space or tab. */
  at = 0;
  end = 0;
  /** The columns of white space before `at` that no container has used up. */
  indent = 0;
  private column = 0;

  constructor(private readonly source: string) {}

  enterLine(start: number, end: number): void {
    this.at = start;
    this.end = end;
    this.column = 0;
    this.pass(0);
  }

  /** Steps over a marker and the white space after it. */
  pass(markerLength: number): void {
    this.at += markerLength;
    this.column += markerLength;
    const afterMarker = this.column;
    for (; this.at < this.end; this.at++) {
      const character = this.source[this.at];
      if (character === " ") this.column++;
      else if (character === "\t") this.column += TAB_STOP - (this.column % TAB_STOP);
      else break;
    }
    this.indent = this.column - afterMarker;
  }

  atEnd(): boolean {
    return this.at >= this.end;
  }

  /** The character so far ahead, or "" past the end of the line. */
  peek(ahead = 0): string {
    return this.at + ahead < this.end ? this.source.charAt(this.at + ahead) : "";
  }

  /** How many times the next character stands in a row. */
  runLength(): number {
    const character = this.peek();
    let length = 0;
    while (character !== "" && this.peek(length) === character) length++;
    return length;
  }

  isGap(ahead: number): boolean {
    const character = this.peek(ahead);
    return character === "" || character === " " || character === "\t";
  }

  isBlankFrom(ahead: number): boolean {
    for (let next = ahead; this.at + next < this.end; next++) if (!this.isGap(next)) return false;
    return true;
  }

  rest(ahead = 0): string {
    return this.source.slice(this.at + ahead, this.end);
  }
}

const KEY = /^[^\s#:*>`<-][^:]{0,200}:(?:\s|$)/;
const COMMENT_OR_CONTINUATION = /^(?:[\s#]|- |$)/;

/**
 * How many lines the note's own front matter takes.
 * A note may also open with a rule and have another further down, so what lies between must look like YAML.
 */
function frontMatterLength(lines: Lines): number {
  if (lines.whole(0).trimEnd() !== "---") return 0;
  const opensWithKey = KEY.test(lines.whole(1));
  let hasKey = false;
  for (let line = 1; line < lines.count; line++) {
    const text = lines.whole(line).trimEnd();
    if (text === "---" || text === "...") return hasKey ? line + 1 : 0;
    if (KEY.test(text)) hasKey = true;
    else if (!opensWithKey && !COMMENT_OR_CONTINUATION.test(text)) return 0;
  }
  return 0;
}

export const MAX_DEPTH = 64;

const CODE_INDENT = 4;
/** Stands for a quote among the containers; a list item is the indent that its content needs. */
const QUOTE = 0;
/** The length of `<!`. The dashes may belong to the end as well: `<!-->` is a whole comment. */
const COMMENT_OPENER = 2;
const LIST_MARKER = /[-+*]|\d{1,9}[.)]/y;

export interface Scan {
  lines: Lines;
  /** The line that opens a fence which is still open at the end. */
  unclosedFence: number | undefined;
  /** The first line that nests deeper than `MAX_DEPTH`. The markers past that depth are read as text. */
  tooDeep: number | undefined;
}

/** The block that the next line may continue; an object is an open fence. */
type Leaf = "none" | "paragraph" | "comment" | { marker: string; length: number; line: number };

/** Finds the block structure of a whole note. */
export function scanNote(note: string): Scan {
  const lines = new Lines(note);
  return new BlockScanner(lines).scanFrom(frontMatterLength(lines));
}

/** The same for a part of a note, which has no front matter. */
export function scanExcerpt(text: string): Scan {
  return new BlockScanner(new Lines(text)).scanFrom(0);
}

/**
 * CommonMark's block rules in one linear pass; the published parsers take seconds on some inputs.
 * It differs on purpose in two ways: the only HTML block is a comment that closes,
 * and an underline makes a heading of just the one line above it.
 */
class BlockScanner {
  private readonly cursor: Cursor;
  private readonly containers: number[] = [];
  private readonly lastCommentEnd: number;
  private leaf: Leaf = "none";
  private line = 0;
  /** How many of the containers this line is inside. */
  private depth = 0;
  /** The innermost container is a list item with nothing in it yet, which a blank line ends. */
  private inEmptyItem = false;
  /** No rule starts before this offset. It keeps `- - - … x` from being read once for each marker. */
  private noRuleBefore = 0;
  private tooDeep: number | undefined;

  constructor(private readonly lines: Lines) {
    this.cursor = new Cursor(lines.source);
    this.lastCommentEnd = lines.source.lastIndexOf("-->");
  }

  scanFrom(first: number): Scan {
    const { lines, cursor } = this;
    lines.kinds.fill(LineKind.FrontMatter, 0, first);
    for (this.line = first; this.line < lines.count; this.line++) {
      cursor.enterLine(lines.start(this.line), lines.end(this.line));
      this.continueContainers();
      const inside = this.depth === this.containers.length;
      if (inside && typeof this.leaf === "object") this.continueFence(this.leaf.marker, this.leaf.length);
      else if (inside && this.leaf === "comment") this.continueComment(0);
      else this.startBlocks();
    }
    return { lines, unclosedFence: typeof this.leaf === "object" ? this.leaf.line : undefined, tooDeep: this.tooDeep };
  }

  private continueContainers(): void {
    const { cursor, containers } = this;
    for (this.depth = 0; this.depth < containers.length; this.depth++) {
      if (cursor.atEnd()) {
        const quote = containers.indexOf(QUOTE, this.depth);
        this.depth = quote >= 0 ? quote : containers.length - (this.inEmptyItem ? 1 : 0);
        break;
      }
      const needed = containers[this.depth] ?? QUOTE;
      if (needed === QUOTE && cursor.indent < CODE_INDENT && cursor.peek() === ">") this.passQuoteMarker();
      else if (needed !== QUOTE && cursor.indent >= needed) cursor.indent -= needed;
      else break;
    }
    this.inEmptyItem = false;
  }

  private continueFence(marker: string, length: number): void {
    const { cursor } = this;
    const run = cursor.indent < CODE_INDENT && cursor.peek() === marker ? cursor.runLength() : 0;
    if (run >= length && cursor.isBlankFrom(run)) this.begin(LineKind.FenceClose, "none");
    else this.mark(LineKind.FencedCode);
  }

  private continueComment(ahead: number): void {
    const { cursor } = this;
    let end = cursor.rest().indexOf("-->", ahead);
    while (end >= 0) {
      cursor.pass(end + 3);
      if (!this.opensComment()) break;
      end = cursor.rest().indexOf("-->", COMMENT_OPENER);
    }
    if (end < 0) this.begin(LineKind.Empty, "comment");
    else this.begin(cursor.atEnd() ? LineKind.Empty : LineKind.Text, "none");
  }

  private startBlocks(): void {
    const { cursor } = this;
    while (!cursor.atEnd() && cursor.indent < CODE_INDENT) {
      if (this.startLeaf()) return;
      if (!this.startQuote() && !this.startItem()) break;
    }
    if (cursor.atEnd()) this.begin(LineKind.Empty, "none");
    // A paragraph goes on even where the markers of its containers are left out.
    else if (this.leaf === "paragraph") this.mark(LineKind.Text);
    else if (cursor.indent >= CODE_INDENT) this.begin(LineKind.IndentedCode, "none");
    else this.begin(LineKind.Text, "paragraph");
  }

  private startLeaf(): boolean {
    const mark = this.cursor.peek();
    if (mark === "#") return this.startHeading();
    if (mark === "`" || mark === "~") return this.startFence();
    if ((mark === "=" || mark === "-") && this.startUnderline(mark === "=" ? 1 : 2)) return true;
    if (mark === "-" || mark === "*" || mark === "_") return this.startRule();
    if (!this.opensComment()) return false;
    this.continueComment(COMMENT_OPENER);
    return true;
  }

  private startHeading(): boolean {
    const level = this.cursor.runLength();
    if (level > 6 || !this.cursor.isGap(level)) return false;
    this.cursor.pass(level);
    if (this.depth === 0) this.lines.levels[this.line] = level;
    this.begin(this.depth === 0 ? LineKind.Heading : LineKind.Text, "none");
    return true;
  }

  private startFence(): boolean {
    const marker = this.cursor.peek();
    const length = this.cursor.runLength();
    if (length < 3 || (marker === "`" && this.cursor.rest(length).includes("`"))) return false;
    this.begin(LineKind.FenceOpen, { marker, length, line: this.line });
    return true;
  }

  private opensComment(): boolean {
    return this.lastCommentEnd > this.cursor.at && this.lines.source.startsWith("<!--", this.cursor.at);
  }

  private startUnderline(level: number): boolean {
    if (!this.inParagraph() || !this.cursor.isBlankFrom(this.cursor.runLength())) return false;
    if (this.depth === 0) this.lines.levels[this.line - 1] = level;
    this.begin(LineKind.Rule, "none");
    return true;
  }

  private startRule(): boolean {
    const { cursor } = this;
    if (cursor.at < this.noRuleBefore) return false;
    const marker = cursor.peek();
    let markers = 0;
    for (let ahead = 0; cursor.at + ahead < cursor.end; ahead++) {
      if (cursor.peek(ahead) === marker) markers++;
      else if (!cursor.isGap(ahead)) {
        this.noRuleBefore = cursor.at + ahead;
        return false;
      }
    }
    if (markers >= 3) this.begin(LineKind.Rule, "none");
    return markers >= 3;
  }

  private startQuote(): boolean {
    if (this.cursor.peek() !== ">" || !this.hasRoom()) return false;
    this.passQuoteMarker();
    this.enter(QUOTE);
    return true;
  }

  private passQuoteMarker(): void {
    this.cursor.pass(1);
    if (this.cursor.indent > 0) this.cursor.indent--;
  }

  private startItem(): boolean {
    const { cursor } = this;
    LIST_MARKER.lastIndex = cursor.at;
    const marker = LIST_MARKER.exec(this.lines.source)?.[0];
    if (marker === undefined || !cursor.isGap(marker.length)) return false;
    const empty = cursor.isBlankFrom(marker.length);
    const mayInterrupt = !empty && (marker.length === 1 || parseInt(marker, 10) === 1);
    if ((this.inParagraph() && !mayInterrupt) || !this.hasRoom()) return false;
    const markerEnd = cursor.indent + marker.length;
    cursor.pass(marker.length);
    const gap = empty || cursor.indent > CODE_INDENT ? 1 : cursor.indent;
    cursor.indent -= gap;
    this.enter(markerEnd + gap);
    this.inEmptyItem = empty;
    return true;
  }

  private inParagraph(): boolean {
    return this.leaf === "paragraph" && this.depth === this.containers.length;
  }

  private hasRoom(): boolean {
    if (this.depth >= MAX_DEPTH) this.tooDeep ??= this.line;
    return this.depth < MAX_DEPTH;
  }

  private enter(container: number): void {
    this.containers.length = this.depth;
    this.depth = this.containers.push(container);
    this.leaf = "none";
  }

  private begin(kind: number, leaf: Leaf): void {
    this.containers.length = this.depth;
    this.leaf = leaf;
    this.mark(kind);
  }

  private mark(kind: number): void {
    this.lines.kinds[this.line] = kind;
    this.lines.textStarts[this.line] = this.cursor.at;
  }
}
