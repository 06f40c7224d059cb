import { nearest } from "../base/nearest";
import { safeLine, shorten } from "../base/text";
import { headingText, nameKey, readHeading } from "./heading";
import { LineKind, type Lines, type Scan } from "./scan";
import { withoutMarkers } from "./sections";
import type { Vocabulary } from "./vocabulary";

const MAX_CAUSES = 10;
const MAX_QUOTED_BYTES = 60;
/** Causes are a courtesy, so each kind of search looks at no more lines than this. */
const MAX_SUSPECTS = 2000;
const MAX_TYPED_LINES = 30;
const MAX_MISSPELT_LENGTH = 80;
/** A shorter alias is two letters from many an honest heading: `State` from `Stack`. */
const MIN_MISSPELT_ALIAS = 8;
const HEADING_MARK = /^#{1,6}[ \t]/;

/** A required section that is missing or empty. */
export interface Gap {
  section: string;
  hasHeading: boolean;
  placeholderLine: number | undefined;
}

interface Cause {
  line: number;
  fact: string;
}

/** What most likely kept the sections from counting, one line each, in the note's order. */
export function explainGaps(scan: Scan, vocabulary: Vocabulary, gaps: readonly Gap[]): string[] {
  const { lines } = scan;
  const absent = new Set(gaps.filter((gap) => !gap.hasHeading).map((gap) => gap.section));
  const absentCalled = (heading: string): string | undefined =>
    vocabulary.claimsOf(heading).find(({ section, by }) => by !== "ending" && absent.has(section))?.section;
  return [
    ...unclosedFence(scan),
    ...wrappingFence(scan, absentCalled, vocabulary.sections.length),
    ...indentedHeading(lines, absentCalled),
    ...typedLineEnd(lines, absentCalled),
    ...falseHeadings(lines, absentCalled),
    ...misspeltHeadings(lines, vocabulary, absent),
    ...gaps.flatMap((gap) => placeholderLeftIn(lines, gap)),
  ]
    .slice(0, MAX_CAUSES)
    .sort((left, right) => left.line - right.line)
    .map(({ line, fact }) => `line ${line + 1}: ${fact}`);
}

/** The absent section that a heading with this text would start. */
type AbsentCalled = (heading: string) => string | undefined;

function unclosedFence({ unclosedFence: line }: Scan): Cause[] {
  return line === undefined ? [] : [{ line, fact: "this code fence is never closed, so all that follows is code" }];
}

/** A fence that opens the note and hides a section, or that hides all of them after a word of introduction. */
function wrappingFence({ lines, unclosedFence }: Scan, absentCalled: AbsentCalled, required: number): Cause[] {
  const hidden = suspects(lines, (line) => lines.kinds[line] === LineKind.FencedCode && looksLikeHeading(lines, line))
    .map((line) => ({ line, section: absentCalled(afterHashes(lines.text(line))) }))
    .filter(({ section }) => section !== undefined);
  if (hidden[0] === undefined) return [];
  const line = lines.kinds.lastIndexOf(LineKind.FenceOpen, hidden[0].line);
  const wraps = line === lines.firstShown() || new Set(hidden.map(({ section }) => section)).size === required;
  if (!wraps || line === unclosedFence) return [];
  return [{ line, fact: "the whole note is inside this code fence; remove the fence" }];
}

function indentedHeading(lines: Lines, absentCalled: AbsentCalled): Cause[] {
  const isIndented = (line: number): boolean =>
    (lines.kinds[line] === LineKind.IndentedCode || lines.kinds[line] === LineKind.Text) &&
    looksLikeHeading(lines, line) &&
    /^(?: {4}| {0,3}\t)/.test(lines.whole(line));
  const line = suspects(lines, isIndented).find((line) => absentCalled(afterHashes(lines.text(line))));
  return line === undefined ? [] : [{ line, fact: "this heading is indented as code; remove the note's indentation" }];
}

function typedLineEnd(lines: Lines, absentCalled: AbsentCalled): Cause[] {
  if (!lines.source.includes("\\n")) return [];
  const mayHoldHeading = (line: number): boolean => !lines.isCode(line) && /\\n#|^#.{1,80}\\n/.test(lines.whole(line));
  const holdsHeading = (line: number): boolean =>
    lines
      .whole(line)
      .split(/(?:\\r)?\\n/)
      .filter((part) => part.startsWith("#"))
      .slice(0, MAX_TYPED_LINES)
      .some((part) => absentCalled(afterHashes(part)));
  const line = suspects(lines, mayHoldHeading).slice(0, MAX_TYPED_LINES).find(holdsHeading);
  if (line === undefined) return [];
  return [{ line, fact: "\\n is typed as two characters; use real line ends, as printf or a here-document gives" }];
}

/** `#Objective`, a bold line or `Label:`, once for each section. */
function falseHeadings(lines: Lines, absentCalled: AbsentCalled): Cause[] {
  const causes = new Map<string, Cause>();
  const isMarked = (line: number): boolean =>
    lines.kinds[line] === LineKind.Text && /^#{1,6}[^# \t]|^[*_]|^.{1,80}[:：]/.test(lines.text(line));
  for (const line of suspects(lines, isMarked)) {
    const text = withoutMarkers(lines.text(line));
    const bold = /^(\*\*|__)(.{1,200}?)\1/.exec(text)?.[2];
    const section = HEADING_MARK.test(text) ? undefined : absentCalled(bold ?? afterHashes(text));
    if (section === undefined || causes.has(section)) continue;
    const fault = text.startsWith("#")
      ? "needs a space after the #"
      : `is ${bold === undefined ? "a label" : "a bold line"}, not a heading; write ${quoted(`# ${section}`)}`;
    causes.set(section, { line, fact: `${quoted(text)} ${fault}` });
  }
  return [...causes.values()];
}

function misspeltHeadings(lines: Lines, vocabulary: Vocabulary, absent: ReadonlySet<string>): Cause[] {
  if (absent.size === 0) return [];
  const headings = suspects(lines, (line) => lines.levels[line] !== 0)
    .map((line) => ({ line, text: headingText(lines, line).slice(0, MAX_MISSPELT_LENGTH) }))
    .filter(({ text }) => vocabulary.claimsOf(text)[0]?.by !== "name")
    .map(({ line, text }) => ({ line, text, keys: readHeading(text).map(({ key }) => key) }));
  return [...absent].slice(0, MAX_CAUSES).flatMap((section) => {
    const own = nameKey(section);
    const spellings = vocabulary.keysOf(section).filter((key) => key === own || key.length >= MIN_MISSPELT_ALIAS);
    // Every word of two letters is near every other.
    const heading = headings.find(({ keys }) => keys.some((key) => key.length > 2 && nearest(key, spellings)));
    if (heading === undefined) return [];
    return [{ line: heading.line, fact: `${quoted(heading.text)} looks like a misspelling of ${quoted(section)}` }];
  });
}

function placeholderLeftIn(lines: Lines, { section, placeholderLine: line }: Gap): Cause[] {
  if (line === undefined) return [];
  return [{ line, fact: `${quoted(section)} holds only a placeholder; replace ${quoted(lines.text(line).trim())}` }];
}

function suspects(lines: Lines, isSuspect: (line: number) => boolean): number[] {
  const found: number[] = [];
  for (let line = 0; line < lines.count && found.length < MAX_SUSPECTS; line++) {
    if (lines.kinds[line] !== LineKind.Empty && isSuspect(line)) found.push(line);
  }
  return found;
}

function looksLikeHeading(lines: Lines, line: number): boolean {
  return HEADING_MARK.test(lines.text(line));
}

function afterHashes(text: string): string {
  return text.replace(/^#{1,6}/, "");
}

export function quoted(text: string): string {
  return `"${shorten(safeLine(text.slice(0, MAX_QUOTED_BYTES + 1)), MAX_QUOTED_BYTES)}"`;
}
