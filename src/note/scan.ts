// The Markdown scanner: which lines of a note are headings, text, code or nothing.

export interface Line {
  /** Markers, comments and front matter are `empty` too, and a heading's underline is a `rule`. */
  kind: "empty" | "text" | "heading" | "rule" | "fence" | "code";
  /** As written, with its line end. */
  raw: string;
  /** Without the markers of its block and containers. */
  text: string;
}

/** A heading outside quotes and lists. The line of an underlined one is `text`. */
export interface Heading {
  /** Counted from 0. */
  line: number;
  level: number;
  text: string;
  /** The heading that it stands under. */
  parent?: Heading;
}

export interface Scan {
  lines: Line[];
  headings: Heading[];
  /** The fence that is still open after the last line. */
  openFence?: { line: number; marker: string };
  /** The first line that nests deeper than `MAX_DEPTH`. The markers past that depth are read as text. */
  tooDeep?: number;
}

export const MAX_DEPTH = 64;
const CODE_INDENT = 4;
/** Stands for a quote among the containers; a list item is the indent that its content needs. */
const QUOTE = 0;
const CONTAINER = /^(?:>|(?:[-+*]|\d{1,9}[.)])(?= |$))/;
const HASHES = /^#{1,6}(?=[ \t]|$)/;
const FENCE = /^(?:````*(?=[^`]*$)|~~~~*)/;
const UNDERLINE = /^(?:=+|-+)$/;
const RULE = /^(?:- *- *-[- ]*|\* *\* *\*[* ]*|_ *_ *_[_ ]*)$/;
/** The dashes may belong to the end as well: `<!-->` is a whole comment. */
const OPENING_COMMENTS = /<!(?=--)[^]*?-->[ \t]*/gy;
const YAML_KEY = /^[^\s#:*>`<-][^:]{0,200}:(?:\s|$)/;

export function scanNote(note: string, mayHaveFrontMatter = true): Scan {
  const raws = note.match(/[^\n]+\n?|\n/g) ?? [];
  return new BlockScanner(raws, mayHaveFrontMatter ? frontMatterLength(raws) : 0);
}

/** For a part of a note. */
export function scanExcerpt(text: string): Scan {
  return scanNote(text, false);
}

export function withoutClosingHashes(text: string): string {
  return text.endsWith("#") ? text.replace(/(?:^|[ \t])#+$/, "").trimEnd() : text;
}

/** The first line that shows anything, or -1. */
export function firstShown({ lines }: Scan): number {
  return lines.findIndex(({ kind }) => kind !== "empty");
}

/** A note may also open with a rule and have another further down, so what lies between must look like YAML. */
function frontMatterLength(raws: readonly string[]): number {
  if (raws[0]?.trimEnd() !== "---") return 0;
  const end = raws.findIndex((raw, line) => line > 0 && /^(?:---|\.\.\.)\s*$/.test(raw));
  const between = raws.slice(1, Math.max(1, end));
  const keyed = between.filter((raw) => !/^(?:[\s#]|- )/.test(raw)).map((raw) => YAML_KEY.test(raw));
  return YAML_KEY.test(between[0] ?? "") || (keyed.length > 0 && !keyed.includes(false)) ? end + 1 : 0;
}

/** A container may use up part of a tab, so those among a line's markers become spaces. */
function withoutTabs(line: string): string {
  const expand = (run: string): string => run.slice(0, -1) + " ".repeat(4 - ((run.length - 1) % 4));
  return line.includes("\t") ? line.replace(/[-+*_>\d.) ]*\t/gy, expand) : line;
}

/**
 * CommonMark's block rules in one linear pass; the published parsers take seconds on some inputs.
 * It differs on purpose in two ways: the only HTML block is a comment that closes,
 * and an underline makes a heading of just the one line above it.
 */
class BlockScanner implements Scan {
  readonly lines: Line[] = [];
  readonly headings: Heading[] = [];
  openFence: Scan["openFence"];
  tooDeep: number | undefined;
  private readonly containers: number[] = [];
  private readonly lastCommentEnd: number;
  /** The block, other than a fence, that the next line may continue. */
  private leaf: "paragraph" | "comment" | undefined;
  /** The innermost container is a list item with nothing in it yet, which a blank line ends. */
  private inEmptyItem = false;
  /** How many of the containers this line is inside. */
  private depth = 0;
  /** What is left of this line, and the spaces before that which no container has used up. */
  private rest = "";
  private indent = 0;

  constructor(raws: readonly string[], frontMatter: number) {
    this.lastCommentEnd = raws.findLastIndex((raw) => raw.includes("-->"));
    for (const raw of raws) {
      const last = this.lines.at(-1);
      this.rest = this.lines.length < frontMatter ? "" : withoutTabs(raw.trimEnd());
      // A second blank line changes nothing, and a million of them share one object.
      this.lines.push(raw === "\n" && last?.raw === raw ? last : { kind: this.readLine(), raw, text: this.rest });
    }
  }

  private readLine(): Line["kind"] {
    this.pass(0);
    this.continueContainers();
    const isInside = this.depth === this.containers.length;
    if (isInside && this.openFence) {
      const closes = this.indent < CODE_INDENT && this.rest.startsWith(this.openFence.marker);
      return closes && /^(?:`+|~+)$/.test(this.rest) ? this.begin("fence") : "code";
    }
    if (isInside && this.leaf === "comment") return this.passComments(`<!-- ${this.rest}`);
    while (this.rest !== "" && this.indent < CODE_INDENT) {
      const kind = this.startLeaf();
      if (kind) return kind;
      if (!this.startContainer()) break;
    }
    if (this.rest === "") return this.begin("empty");
    // A paragraph goes on even where the markers of its containers are left out.
    if (this.leaf === "paragraph") return "text";
    return this.indent >= CODE_INDENT ? this.begin("code") : this.begin("text", "paragraph");
  }

  /** Steps over a marker and the spaces after it, of which `gap` belong to the marker. */
  private pass(length: number, gap = 0): void {
    let end = length;
    while (this.rest[end] === " ") end++;
    this.indent = Math.max(0, end - length - gap);
    this.rest = this.rest.slice(end);
  }

  private continueContainers(): void {
    this.depth = 0;
    for (const needed of this.containers) {
      const isEnded = this.inEmptyItem && this.depth === this.containers.length - 1;
      if (needed === QUOTE && this.indent < CODE_INDENT && this.rest.startsWith(">")) this.pass(1, 1);
      else if (needed !== QUOTE && (this.rest === "" ? !isEnded : this.indent >= needed)) this.indent -= needed;
      else break;
      this.depth++;
    }
    this.inEmptyItem = false;
  }

  private startLeaf(): Line["kind"] | undefined {
    const { rest, lines } = this;
    const level = HASHES.exec(rest)?.[0].length;
    if (level) {
      this.rest = rest.slice(level).replace(/^[ \t]+/, "");
      this.addHeading(lines.length, level, withoutClosingHashes(this.rest));
      return this.begin(this.depth === 0 ? "heading" : "text");
    }
    if (this.isInParagraph() && UNDERLINE.test(rest)) {
      this.addHeading(lines.length - 1, rest.startsWith("=") ? 1 : 2, lines.at(-1)?.text ?? "");
      return this.begin("rule");
    }
    if (RULE.test(rest)) return this.begin("rule");
    if (this.opensComment(rest)) return this.passComments(rest);
    const marker = FENCE.exec(rest)?.[0];
    if (!marker) return undefined;
    this.begin("fence");
    this.openFence = { line: lines.length, marker };
    return "fence";
  }

  private addHeading(line: number, level: number, text: string): void {
    let parent = this.headings.at(-1);
    while (parent && parent.level >= level) parent = parent.parent;
    if (this.depth === 0) this.headings.push({ line, level, text, parent });
  }

  private opensComment(text: string): boolean {
    return text.startsWith("<!--") && (this.lines.length < this.lastCommentEnd || text.includes("-->"));
  }

  private passComments(text: string): Line["kind"] {
    this.rest = text.replace(OPENING_COMMENTS, "");
    if (this.opensComment(this.rest)) return this.begin("empty", "comment");
    return this.begin(this.rest === "" ? "empty" : "text");
  }

  private startContainer(): boolean {
    const marker = CONTAINER.exec(this.rest)?.[0];
    const isEmptyItem = marker === this.rest && marker !== ">";
    if (!marker || (this.isInParagraph() && (isEmptyItem || (marker.length > 1 && parseInt(marker) !== 1))))
      return false;
    if (this.depth >= MAX_DEPTH) {
      this.tooDeep ??= this.lines.length;
      return false;
    }
    let needed = this.indent + marker.length + 1;
    this.pass(marker.length, 1);
    // An item's content begins where its text does, unless that is indented as code.
    if (marker !== ">" && this.indent < CODE_INDENT) [needed, this.indent] = [needed + this.indent, 0];
    this.begin("empty");
    this.depth = this.containers.push(marker === ">" ? QUOTE : needed);
    this.inEmptyItem = isEmptyItem;
    return true;
  }

  private isInParagraph(): boolean {
    return this.leaf === "paragraph" && this.depth === this.containers.length;
  }

  /** Ends the last block, and the containers that this line is not inside. */
  private begin(kind: Line["kind"], leaf?: "paragraph" | "comment"): Line["kind"] {
    if (this.depth < this.containers.length) this.containers.length = this.depth;
    this.leaf = leaf;
    this.openFence = undefined;
    return kind;
  }
}
