import { LineKind, type Lines } from "./lines";
import { isBracePlaceholder, isBracketed, openAngles } from "./placeholder";
import { withoutComments, withoutInvisible } from "./visible";

const MARKER = /\s*(?:>|(?:[-+*•]|\d{1,9}[.)]|\[[ xX]?\])(?=\s|$))/y;
const NOT_OF_A_RULE = /[^-=*_\s]/;
const LINK_DEFINITION = /^\[([^[\]]{1,999})\]:/;

export type Content = { kind: "found"; text: string } | { kind: "placeholder"; line: number } | { kind: "nothing" };

/** One occurrence of a required section. Lines count from 0. */
export interface Section {
  name: string;
  headingLine: number;
  /** The text after the heading's colon. */
  headingContent: string;
  /** The first line under the heading. */
  bodyStart: number;
  /** The line after the last. */
  end: number;
}

const NOTHING: Content = { kind: "nothing" };

/** Tells what a note says from what only looks like it: markers, comments and placeholders. */
export class ContentFinder {
  private readonly lines: Lines;
  private linkLabels: Set<string> | undefined;

  constructor(lines: Lines) {
    this.lines = lines;
  }

  inSection({ headingLine, headingContent, bodyStart, end }: Section): Content {
    return this.find(headingLine, headingContent, bodyStart, end);
  }

  anywhere(): Content {
    return this.find(-1, "", 0, this.lines.count);
  }

  /** The first content, or else the first placeholder. The heading's own content is read as the first line. */
  private find(headingLine: number, headingContent: string, bodyStart: number, end: number): Content {
    const { lines } = this;
    let placeholder: Content | undefined;
    let open = 0;
    // What an open `<` began is content after all, unless it closes at the end of a line.
    let opening = "";
    for (let line = bodyStart - 1; line < end; line++) {
      const inBody = line >= bodyStart;
      const kind = inBody ? lines.kinds[line] : LineKind.Text;
      if (open > 0 && kind === LineKind.Heading) break;
      if (open > 0 && kind === LineKind.Empty && this.closesAlone(line, end)) open--;
      const isCode = inBody && lines.isCode(line);
      if (kind !== LineKind.Text && !isCode) continue;
      const written = inBody ? lines.text(line) : headingContent;
      const text = isCode ? withoutInvisible(written).trim() : shownText(written);
      if (text === "") continue;
      if (open === 0) opening = isCode ? written.trim() : text;
      if (open === 0 && isCode) return found(opening);
      if (open > 0 || !this.isWholePlaceholder(text)) {
        const stillOpen = openAngles(text, open);
        if (stillOpen === undefined) return found(isCode || opening !== text ? opening : asWritten(written, text));
        open = stillOpen;
      }
      placeholder ??= { kind: "placeholder", line: inBody ? line : headingLine };
    }
    return open > 0 ? found(opening) : (placeholder ?? NOTHING);
  }

  /** A `>` on a line of its own ends a placeholder, unless it is a blank line inside a quote. */
  private closesAlone(line: number, end: number): boolean {
    const quoteGoesOn = line + 1 < end && this.lines.whole(line + 1).startsWith(">");
    return this.lines.whole(line).trim() === ">" && !quoteGoesOn;
  }

  private isWholePlaceholder(text: string): boolean {
    if (!isBracketed(text)) return isBracePlaceholder(text);
    this.linkLabels ??= findLinkLabels(this.lines);
    return !this.linkLabels.has(labelKey(text.slice(1, -1)));
  }
}

function found(text: string): Content {
  return { kind: "found", text };
}

/** What a line shows after its markers; "" for a rule. */
export function shownText(written: string): string {
  const text = withoutMarkers(withoutInvisible(withoutComments(written)));
  return NOT_OF_A_RULE.test(text) ? text : "";
}

/** Readers get a line's own characters: joiners shape emoji, and a comment in backticks is code. */
function asWritten(written: string, shown: string): string {
  const text = withoutMarkers(written.includes("`") ? written : withoutComments(written));
  return text.charAt(0) === shown.charAt(0) ? text : shown;
}

export function withoutMarkers(text: string): string {
  let start = 0;
  for (MARKER.lastIndex = 0; MARKER.test(text);) start = MARKER.lastIndex;
  return text.slice(start).trim();
}

/** The labels that have a definition, which makes `[label]` a link. */
function findLinkLabels(lines: Lines): Set<string> {
  const labels = new Set<string>();
  for (let line = 0; line < lines.count; line++) {
    const label = lines.kinds[line] === LineKind.Text ? LINK_DEFINITION.exec(lines.text(line))?.[1] : undefined;
    if (label !== undefined) labels.add(labelKey(label));
  }
  return labels;
}

function labelKey(label: string): string {
  return label.trim().replace(/\s+/g, " ").toLowerCase();
}
