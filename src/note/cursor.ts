const TAB_STOP = 4;

/** A place in one line. It counts columns as well as characters, because a container may use up part of a tab. */
export class Cursor {
  /** The offset of the next character that is no space or tab. */
  at = 0;
  end = 0;
  /** The columns of white space before `at` that no container has used up. */
  indent = 0;
  private column = 0;
  private readonly source: string;

  constructor(source: string) {
    this.source = source;
  }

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
